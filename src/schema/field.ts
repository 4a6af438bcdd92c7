import { describe } from '../base/index.js';
import type { Cell, CellValue } from './cell.js';

declare const valueType: unique symbol;

/** One declared value of type `T`. Make one with `field`. */
export interface Field<T = unknown> {
  /** The field in words, as errors and the handshake show it. */
  readonly type: string;
  /** Carries `T` for inference. It does not exist at run time. */
  readonly [valueType]?: { value: T };
}

/** Fields by name. Their order is their order on the wire. */
export type Fields = Readonly<Record<string, Field>>;

/** The type of the values of a field, a message or an entity type. */
export type Infer<F extends Field> = F extends Field<infer T> ? T : never;

type OptionalKeys<F extends Fields> = { [K in keyof F]: undefined extends Infer<F[K]> ? K : never }[keyof F];
type Flat<T> = { [K in keyof T]: T[K] } & {};

/** The object that a set of fields describes. The keys of optional fields may be left out. */
export type Values<F extends Fields> = Flat<
  { -readonly [K in Exclude<keyof F, OptionalKeys<F>>]: Infer<F[K]> } & {
    -readonly [K in OptionalKeys<F>]?: Infer<F[K]>;
  }
>;

/** A place in a run of cell values. */
export interface Cursor {
  readonly values: readonly CellValue[];
  at: number;
}

/** What every field really is. Users see only `Field`. */
export interface FieldCoder<T = unknown> extends Field<T> {
  readonly cells: readonly Cell[];
  /** For a struct: its fields, so that a difference can be traced to one of them. */
  readonly members?: readonly (readonly [name: string, coder: FieldCoder])[];
  /** Appends one value for each cell, or throws `BadValue`. */
  quantise(value: unknown, out: CellValue[]): void;
  /** Builds a new value from the next cells. */
  restore(cursor: Cursor): T;
  /** The value `share` of the way from `from` to `to`. Without this, a field holds `from` until `to` is due. */
  blend?(from: T, to: T, share: number): T;
}

/** A value that does not fit its field. The fields around it fill in the path as it passes them. */
export class BadValue extends Error {
  path = '';

  constructor(expected: string, value: unknown, got = describe(value)) {
    super(`must be ${expected}, got ${got}`);
  }
}

/** Quantises a member or an item, and adds its key to the path of a value that does not fit. */
export function quantisePart(coder: FieldCoder, key: string | number, value: unknown, out: CellValue[]): void {
  try {
    coder.quantise(value, out);
  } catch (error) {
    if (error instanceof BadValue) error.path = (typeof key === 'number' ? `[${key}]` : `.${key}`) + error.path;
    throw error;
  }
}

/** The cell values of `value`. Throws a RangeError that names the field, starting from `name`. */
export function quantise(coder: FieldCoder, name: string, value: unknown): CellValue[] {
  const out: CellValue[] = [];
  try {
    coder.quantise(value, out);
  } catch (error) {
    throw error instanceof BadValue ? new RangeError(`${name}${error.path} ${error.message}`) : error;
  }
  return out;
}

/** Takes the next cell value, which is a number. */
export function nextNumber(cursor: Cursor): number {
  return cursor.values[cursor.at++] as number;
}

/** The coder behind a field. Throws an error that names the argument if it is not a field. */
export function coderOf<T>(name: string, candidate: Field<T>): FieldCoder<T> {
  if (Array.isArray((candidate as Partial<FieldCoder> | undefined)?.cells)) return candidate as FieldCoder<T>;
  throw new TypeError(`${name} must be a field, such as field.boolean(), got ${describe(candidate)}`);
}
