import { BitReader, BitWriter, decodeText, encodeText } from '../bits/index.js';

/** One quantised value: a whole number, text, bytes, or the cells of an array's items. */
export type CellValue = number | string | Uint8Array | readonly CellValue[];

/** The smallest piece of a field on the wire, and the unit in which snapshots find what changed. */
export interface Cell {
  /** Set when the value measures something from 0 to this, so that a snapshot can send it as a small difference. */
  readonly quantityMax?: number;
  /** The most bits that a value can take. With `padded`, that is in the layout of a `PaddedWriter`. */
  maxBits(padded: boolean): number;
  /** The bits that `write` takes for `value`, without padding. */
  bits(value: CellValue): number;
  write(out: BitWriter, value: CellValue): void;
  /** Fails the reader on anything that `write` would not have written. */
  read(reader: BitReader): CellValue;
}

const WORD = 2 ** 32;
const MAX_QUANTITY = 2 ** 30 - 1;

const paddedWidth = (width: number): number => (width + 7) & ~7;

/** Rounds every write up to whole bytes. Deflate matches bytes, and finds little in packed bits. */
export class PaddedWriter extends BitWriter {
  override bits(value: number, width: number): this {
    return super.bits(value, paddedWidth(width));
  }
}

/** Reads what `PaddedWriter` writes. */
export class PaddedReader extends BitReader {
  override bits(width: number): number {
    const value = super.bits(paddedWidth(width));
    return value < 2 ** width ? value : this.fail();
  }
}

/** The bits needed for every whole number from 0 to `max`. */
export function bitWidth(max: number): number {
  return max < WORD ? 32 - Math.clz32(max) : 32 + bitWidth(Math.floor(max / WORD));
}

/** A whole number from 0 to `max`, which is at most 2^53 - 1, that names something: a choice, or a bit pattern. */
export function codeCell(max: number, isValid: (code: number) => boolean = () => true): Cell {
  const width = bitWidth(max);
  const lowWidth = Math.min(width, 32);
  return {
    maxBits: (padded) => (padded ? paddedWidth(width) : width),
    bits: () => width,
    write(out, value) {
      out.bits(value as number, lowWidth);
      if (width > 32) out.bits(Math.floor((value as number) / WORD), width - 32);
    },
    read(reader) {
      const code = reader.bits(lowWidth) + (width > 32 ? WORD * reader.bits(width - 32) : 0);
      return code <= max && isValid(code) ? code : reader.fail();
    },
  };
}

/** A whole number from 0 to `max` that measures something. */
export function quantityCell(max: number): Cell {
  return max > 1 && max <= MAX_QUANTITY ? { ...codeCell(max), quantityMax: max } : codeCell(max);
}

/** A length, then that many bytes. */
export function bytesCell(maxBytes: number): Cell {
  const length = codeCell(maxBytes);
  return {
    maxBits: (padded) => length.maxBits(padded) + 8 * maxBytes,
    bits: (value) => length.maxBits(false) + 8 * (value as Uint8Array).length,
    write(out, value) {
      const bytes = value as Uint8Array;
      length.write(out, bytes.length);
      for (let i = 0; i < bytes.length; i++) out.bits(bytes[i]!, 8);
    },
    read(reader) {
      const count = length.read(reader) as number;
      const bytes = new Uint8Array(8 * count <= reader.remainingBits ? count : reader.fail());
      for (let i = 0; i < bytes.length; i++) bytes[i] = reader.bits(8);
      return bytes;
    },
  };
}

/** As `bytesCell`, holding UTF-8. */
export function textCell(maxBytes: number): Cell {
  const bytes = bytesCell(maxBytes);
  return {
    maxBits: (padded) => bytes.maxBits(padded),
    bits: (value) => bytes.bits(encodeText(value as string)),
    write: (out, value) => bytes.write(out, encodeText(value as string)),
    read: (reader) => decodeText(bytes.read(reader) as Uint8Array) ?? reader.fail(),
  };
}

/**
 * A count, and then the `item` cells that many times. Reading stops where the input does, so a false count costs
 * little, provided that an item takes at least one bit.
 */
export function listCell(item: readonly Cell[], maxCount: number): Cell {
  const count = codeCell(maxCount);
  return {
    maxBits: (padded) => count.maxBits(padded) + maxCount * maxCellBits(item, padded),
    bits: (value) => count.maxBits(false) + cellBits(item, value as readonly CellValue[]),
    write(out, value) {
      const values = value as readonly CellValue[];
      count.write(out, values.length / item.length);
      writeCells(out, item, values);
    },
    read(reader) {
      const values: CellValue[] = [];
      for (let left = count.read(reader) as number; left > 0 && !reader.failed; left--) {
        for (const cell of item) values.push(cell.read(reader));
      }
      return values;
    },
  };
}

/** The most bits that a run of cells can take. */
export function maxCellBits(cells: readonly Cell[], padded: boolean): number {
  return cells.reduce((sum, cell) => sum + cell.maxBits(padded), 0);
}

/** The bits that `writeCells` takes, unpadded. */
export function cellBits(cells: readonly Cell[], values: readonly CellValue[]): number {
  return values.reduce<number>((sum, value, i) => sum + cells[i % cells.length]!.bits(value), 0);
}

/** Writes one value for each cell, going round the cells again while there are more values. */
export function writeCells(out: BitWriter, cells: readonly Cell[], values: readonly CellValue[]): void {
  for (let i = 0; i < values.length; i++) cells[i % cells.length]!.write(out, values[i]!);
}

/** Reads one value for each cell. They mean nothing if the reader has failed. */
export function readCells(reader: BitReader, cells: readonly Cell[]): CellValue[] {
  return cells.map((cell) => cell.read(reader));
}

/** Whether two values of one cell would be written alike. */
export function sameCellValue(a: CellValue, b: CellValue): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!sameCellValue(a[i]!, b[i]!)) return false;
  return true;
}
