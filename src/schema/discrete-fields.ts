import { checkInteger, describe } from '../base/index.js';
import { encodeText } from '../bits/index.js';
import { bytesCell, codeCell, textCell } from './cell.js';
import { BadValue, type Field, type FieldCoder, nextNumber } from './field.js';

/** The longest string, byte array or array that can be declared: the size of the largest message. */
export const MAX_LENGTH = 8 * 1024 * 1024;

/** True or false, in one bit. */
export function boolean(): Field<boolean> {
  const coder: FieldCoder<boolean> = {
    type: 'boolean',
    cells: [codeCell(1)],
    quantise(value, out) {
      if (typeof value !== 'boolean') throw new BadValue('true or false', value);
      out.push(value ? 1 : 0);
    },
    restore: (cursor) => nextNumber(cursor) === 1,
  };
  return coder;
}

/** One of a list of strings, sent as its index. */
export function enumeration<const T extends string>(choices: readonly T[]): Field<T> {
  const list: T[] = Array.isArray(choices) ? [...choices] : [];
  const codes = new Map<unknown, number>(list.map((choice, code) => [choice, code]));
  if (list.length === 0 || codes.size < list.length || list.some((choice) => typeof choice !== 'string')) {
    throw new TypeError(`choices must be a list of one or more different strings, got ${describe(choices)}`);
  }
  const listed = list.map((choice) => JSON.stringify(choice)).join(', ');
  const coder: FieldCoder<T> = {
    type: `enum(${listed})`,
    cells: [codeCell(list.length - 1)],
    quantise(value, out) {
      const code = codes.get(value);
      if (code === undefined) throw new BadValue(`one of ${listed}`, value);
      out.push(code);
    },
    restore: (cursor) => list[nextNumber(cursor)]!,
  };
  return coder;
}

/** Text of up to `maxBytes` bytes of UTF-8. A character takes one to four. */
export function string(maxBytes: number): Field<string> {
  checkInteger('maxBytes', maxBytes, 1, MAX_LENGTH);
  const expected = `a string of at most ${maxBytes} bytes of UTF-8`;
  const coder: FieldCoder<string> = {
    type: `string(${maxBytes})`,
    cells: [textCell(maxBytes)],
    quantise(value, out) {
      if (typeof value !== 'string') throw new BadValue(expected, value);
      // A UTF-16 unit is three bytes at most, so a short string needs no counting.
      const size = 3 * value.length > maxBytes ? encodeText(value).length : 0;
      if (size > maxBytes) throw new BadValue(expected, value, `${size} bytes`);
      out.push(value);
    },
    restore: (cursor) => cursor.values[cursor.at++] as string,
  };
  return coder;
}

/** A `Uint8Array` of up to `maxBytes` bytes. */
export function bytes(maxBytes: number): Field<Uint8Array> {
  checkInteger('maxBytes', maxBytes, 1, MAX_LENGTH);
  const expected = `a Uint8Array of at most ${maxBytes} bytes`;
  const coder: FieldCoder<Uint8Array> = {
    type: `bytes(${maxBytes})`,
    cells: [bytesCell(maxBytes)],
    quantise(value, out) {
      if (!(value instanceof Uint8Array)) throw new BadValue(expected, value);
      if (value.length > maxBytes) throw new BadValue(expected, value, `${value.length} bytes`);
      // Copied both ways: cell values are kept as baselines, and the game may write to its own array.
      out.push(new Uint8Array(value));
    },
    restore: (cursor) => (cursor.values[cursor.at++] as Uint8Array).slice(),
  };
  return coder;
}
