import type { RangeReader } from '../predictive/range-reader.js';
import type { RangeWriter } from '../predictive/range-writer.js';

/**
 * Writes or reads through the same calls, so that one function states a layout for both. Each takes the value to write,
 * which a reader ignores, and returns the value that is in the packet.
 */
export interface SymbolCoder {
  /** `chance` is that of false, in 4,096ths. */
  flag(chance: number, value: boolean): boolean;
  raw(width: number, value: number): number;
}

export function writingTo(writer: RangeWriter): SymbolCoder {
  return {
    flag(chance, value) {
      writer.flag(chance, value ? 1 : 0);
      return value;
    },
    raw(width, value) {
      writer.raw(value, width);
      return value;
    },
  };
}

export function readingFrom(reader: RangeReader): SymbolCoder {
  return { flag: (chance) => reader.flag(chance) === 1, raw: (width) => reader.raw(width) };
}

const EVEN = 2048;
/** No magnitude has more bits. */
const WIDEST = 31;

/**
 * A whole number, as its difference from a guess: a flag for "not as guessed", a sign, and the magnitude less 1 in an
 * exponential Golomb code that starts with `order` bits.
 */
export function codeNumber(coder: SymbolCoder, chance: number, order: number, guess: number, value: number): number {
  if (!coder.flag(chance, value !== guess)) return guess;
  const sign = coder.flag(EVEN, value < guess) ? -1 : 1;
  const wanted = Math.abs(value - guess);
  let least = 1;
  let width = order;
  while (width < WIDEST && coder.flag(EVEN, wanted >= least + (1 << width))) least += 1 << width++;
  return guess + sign * (least + coder.raw(width, wanted - least));
}
