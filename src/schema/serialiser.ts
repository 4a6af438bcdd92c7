import { describe } from '../base/index.js';
import { BitReader, BitWriter } from '../bits/index.js';
import { maxCellBits, PaddedReader, PaddedWriter, readCells, writeCells } from './cell.js';
import { type Field, type FieldCoder, quantise } from './field.js';

/** A value, or the reason that the bytes held none. */
export type Decoded<T> = { readonly ok: true; readonly value: T } | { readonly ok: false; readonly code: 'malformed' };

/** Turns values into bytes and back. */
export interface Serialiser<T> extends Field<T> {
  /** The most bytes that `encode` can give. */
  readonly maxBytes: number;
  /** Throws a RangeError that names the field if a value does not fit it. */
  encode(value: T): Uint8Array<ArrayBuffer>;
  /** Refuses bytes that are short, long or out of range, and never throws for them. Keeps no part of `bytes`. */
  decode(bytes: Uint8Array): Decoded<T>;
}

/** The serialiser of a field, which is still that field. `padded` rounds each cell up to bytes, for deflate. */
export function createSerialiser<T>(name: string, coder: FieldCoder<T>, padded: boolean): Serialiser<T> {
  const { cells } = coder;
  return {
    ...coder,
    maxBytes: Math.ceil(maxCellBits(cells, padded) / 8),
    encode(value) {
      const values = quantise(coder, name, value);
      // A writer for each call: a shared one would keep the buffer of the largest message for ever.
      const out = padded ? new PaddedWriter() : new BitWriter();
      writeCells(out, cells, values);
      return out.take();
    },
    decode(bytes) {
      if (!(bytes instanceof Uint8Array)) throw new TypeError(`bytes must be a Uint8Array, got ${describe(bytes)}`);
      const reader = padded ? new PaddedReader(bytes) : new BitReader(bytes);
      const values = readCells(reader, cells);
      return reader.finished ? { ok: true, value: coder.restore({ values, at: 0 }) } : { ok: false, code: 'malformed' };
    },
  };
}
