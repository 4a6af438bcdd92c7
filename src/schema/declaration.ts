import { describe } from '../base/index.js';
import type { FieldCoder, Fields } from './field.js';

/** One thing that peers must agree on, such as `['field text', 'string(200)']`. */
export type Term = readonly [subject: string, value: string];

/** A message, a call or an entity type: something that both peers must declare alike. */
export interface Declaration {
  /** Which of the three it is. */
  readonly kind: 'message' | 'rpc' | 'entity';
  /** The name that it was declared with. */
  readonly name: string;
  /** Everything about it that the peer must share, in wire order. */
  readonly terms: readonly Term[];
}

/** Returns `name` if it can name a declaration. */
export function checkName(name: unknown): string {
  if (typeof name === 'string' && name.length >= 1 && name.length <= 64) return name;
  throw new RangeError(`name must be a string of 1 to 64 characters, got ${describe(name)}`);
}

/** One term for each innermost field of a struct, its subject being `prefix` and the field's path. */
export function fieldTerms(prefix: string, coder: FieldCoder): Term[] {
  return (coder.members ?? []).flatMap(([key, member]): Term[] =>
    member.members ? fieldTerms(`${prefix}${key}.`, member) : [[prefix + key, member.type]],
  );
}

/** The fields of `base` and then those of `more`, which may not repeat a name. */
export function extendFields<A extends Fields, B extends Fields>(baseName: string, base: A, more: B): A & B {
  if (typeof more !== 'object' || more === null) {
    throw new TypeError(`fields must be an object of fields, got ${describe(more)}`);
  }
  const repeated = Object.keys(more).find((key) => Object.hasOwn(base, key));
  if (repeated !== undefined) throw new RangeError(`fields.${repeated} is already a field of ${describe(baseName)}`);
  return { ...base, ...more };
}
