import { parseArgs, type ParseArgsConfig } from 'node:util';
import { describe } from '../base/index.js';

/** Wrong arguments, as opposed to a bad file. */
export class UsageError extends Error {}

type Flags = NonNullable<ParseArgsConfig['options']>;
type Value<Flag> = Flag extends { multiple: true } ? string[] : Flag extends { type: 'string' } ? string : boolean;
type Values<Given extends Flags> = { [Name in keyof Given]?: Value<Given[Name]> };

/** A command's flags and file names. Every command takes `--help`. */
export function readArguments<const Given extends Flags>(
  args: string[],
  flags: Given,
): { values: Values<Given> & { help?: boolean }; files: string[] } {
  try {
    const options: Flags = { ...flags, help: { type: 'boolean', short: 'h' } };
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    return { values: values as Values<Given>, files: positionals };
  } catch (cause) {
    throw new UsageError((cause as Error).message.split(/\. |\n/)[0], { cause });
  }
}

/** The only file of a command that takes one. */
export function oneFile(files: readonly string[]): string {
  if (files.length === 1) return files[0]!;
  throw new UsageError(files.length === 0 ? 'give a file to read' : `give one file, not ${files.length}`);
}

/** A flag's value as a number from `min` to `max`; undefined when it was not given. */
export function numberFlag(flag: string, text: string | undefined, min: number, max: number): number | undefined {
  if (text === undefined) return undefined;
  const value = text.trim() === '' ? NaN : Number(text);
  if (value >= min && value <= max) return value;
  throw new UsageError(`--${flag} must be a number from ${min} to ${max}, got ${describe(text)}`);
}

/** A flag's value as one of `choices`; undefined when it was not given. */
export function choiceFlag<T extends string>(
  flag: string,
  text: string | undefined,
  choices: readonly T[],
): T | undefined {
  if (text === undefined || choices.includes(text as T)) return text as T | undefined;
  throw new UsageError(`--${flag} must be one of ${choices.join(', ')}, got ${describe(text)}`);
}

const METRES = new Map([
  ['m', 1],
  ['cm', 0.01],
  ['mm', 0.001],
  ['in', 0.0254],
  ['ft', 0.3048],
]);

/** A length in metres, from a number of metres, a unit such as `cm`, or both, as in `2mm`. */
export function lengthFlag(flag: string, text: string | undefined, min: number, max: number): number | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit] = /^(.*?)\s*(mm|cm|m|in|ft)?$/is.exec(text.trim())!;
  const product = Number(amount || (unit ? 1 : NaN)) * METRES.get(unit?.toLowerCase() ?? 'm')!;
  const metres = Number(product.toPrecision(12));
  if (metres >= min && metres <= max) return metres;
  throw new UsageError(
    `--${flag} must be a length from ${min} to ${max} m, as a number of metres or with m, cm, mm, in or ft; got ${describe(text)}`,
  );
}
