// The fixed probabilities that frames are coded with, and the layout of their contexts.
import { numbersOf, type Tables, weightOf } from './tables.js';
import { TRAINED } from './trained-tables.js';

/** Modes: no reference, one, and several that are 1, 2 or 3, and 4 or more of their own gaps behind the frame. */
export const MODES = 5;
export const [MODE_KEYFRAME, MODE_SINGLE, MODE_NEAR, MODE_MID, MODE_FAR] = [0, 1, 2, 3, 4];
/** Classes of how steady a triple's recent motion was. Each has its own weights for velocity and acceleration. */
export const TRUSTS = 8;
/** A flag's context is its mode, one of 4 kinds of triple, one of 4 classes of past, and that class's last two flags. */
export const FLAG_CONTEXTS = MODES * 4 * 4 * 4;
/** A residual's context is its mode, its slot, how large its past says it is, and how large those just before were. */
export const SLOTS = 4;
export const PAST_LEVELS = 24;
export const NEARBY_LEVELS = 12;
export const RESIDUAL_CONTEXTS = MODES * SLOTS * PAST_LEVELS * NEARBY_LEVELS;

/** The chance, in 4,096ths, that the refinement is that of the newest reference. */
export const SAME_REFINEMENT = 4088;
export const REFINEMENT_BITS = 6;

/** The number in `Tables.flags` for a flag that is as often 0 as 1. */
export const EVEN_ODDS = 36;
const TOKEN_BITS = 15;
/** Magnitudes 0 to 15, then one size per bit length from 5 to 32. */
export const SIZES = 44;
/** Token 0 is zero, 2s - 1 is a positive residual of size s, and 2s a negative one. */
const TOKENS = 2 * SIZES - 1;
/** Entries per distribution in `Model.starts` and `Model.shortcuts`. */
const STARTS_STRIDE = 128;

/** The tables, laid out for the coder. */
interface Model {
  /** Per flag context: the chance of a 0, in 4,096ths. */
  readonly flags: Uint16Array;
  /** Per residual context: where its distribution's row is in `starts`. */
  readonly choices: Uint16Array;
  /** Per distribution, per token: the sum of the frequencies before it. */
  readonly starts: Uint16Array;
  /** Per distribution, per top 7 bits of a place: the entry of `starts` to search from. A finer table is slower. */
  readonly shortcuts: Uint16Array;
  /** Per eighth of what `nextNearby` returns: the level that it adds to a residual's context. */
  readonly nearbyLevels: Uint8Array;
}

function createModel({ flags, choices, distributions }: Tables): Model {
  const starts = new Uint16Array(STARTS_STRIDE * distributions.length);
  const shortcuts = new Uint16Array(starts.length);
  distributions.forEach((text, index) => {
    const weights = numbersOf(text).map(weightOf);
    const total = weights.reduce((sum, weight, size) => sum + (size > 0 ? 2 : 1) * weight, 0);
    // Every token gets 1 and its share of the rest. Zero also gets what the rounding leaves.
    const frequency = (size: number): number =>
      1 + Math.floor(((weights[size] ?? 0) * (2 ** TOKEN_BITS - TOKENS)) / total);
    const row = starts.subarray(STARTS_STRIDE * index);
    row[TOKENS] = 2 ** TOKEN_BITS;
    for (let token = TOKENS - 1; token > 0; token--) row[token] = row[token + 1]! - frequency((token + 1) >> 1);
    for (let top = 0, token = 0; top < 128; top++) {
      while (row[token + 1]! <= top << (TOKEN_BITS - 7)) token++;
      shortcuts[STARTS_STRIDE * index + top] = STARTS_STRIDE * index + token;
    }
  });
  return {
    flags: Uint16Array.from(numbersOf(flags).map(weightOf), (same) =>
      Math.floor((4096 * same) / (same + weightOf(EVEN_ODDS))),
    ),
    choices: Uint16Array.from(numbersOf(choices), (choice) => STARTS_STRIDE * choice),
    starts,
    shortcuts,
    nearbyLevels: Uint8Array.from({ length: 129 }, (_, size) => {
      const level = levelOf(size);
      return level < 8 ? level : 7 + ((level - 6) >> 1);
    }),
  };
}

/**
 * The model of the wire format. Hot files copy its arrays to constants of their own, since V8 compiles in the address
 * and length of those, and not of an import. A function with a loop copies them again to locals, for the same reason.
 */
export const MODEL: Model = /* @__PURE__ */ createModel(TRAINED);

/** A residual's size, from its magnitude as an unsigned integer. */
export function sizeOf(magnitude: number): number {
  return magnitude >>> 4 === 0 ? magnitude : 43 - Math.clz32(magnitude);
}

/** About two levels to a doubling: 0, 1, 2, 3, then 4-5, 6-7, 8-11, 12-15, and so on, of an unsigned integer. */
export function levelOf(value: number): number {
  const shift = 30 - Math.clz32(value | 2);
  return 2 * shift + (value >>> shift);
}

/** A running mean of the magnitudes of recent residuals, times 16, each counting as at most 64. It starts at 0. */
export function nextNearby(nearby: number, magnitude: number): number {
  return (nearby >> 1) + ((magnitude >>> 6 === 0 ? magnitude : 64) << 3);
}
