import { describe } from './argument-checks.js';

/** Every name in `Options`, so that the compiler keeps the list and the type in step. */
export type OptionNames<Options> = Readonly<Record<keyof Options, true>>;

/** Returns `options` if it has no names but `known`, and throws an error that names the stray one otherwise. */
export function checkOptionNames<Options extends object>(
  owner: string,
  options: Options,
  known: Readonly<Record<keyof NoInfer<Options>, unknown>>,
): Options {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    // What came in its place may be a secret, so it stays out of the message.
    throw new TypeError(`${owner} needs an object of options`);
  }
  const stray = Object.keys(options).find((name) => !Object.hasOwn(known, name));
  if (stray === undefined) return options;
  throw new TypeError(`${owner} has no option ${describe(stray)}; there are ${Object.keys(known).join(', ')}`);
}
