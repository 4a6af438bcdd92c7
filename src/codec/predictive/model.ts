// The fixed probabilities that frames are coded with, and the layout of their contexts.
import { TRAINED } from './trained-tables.js';

/** Modes: no reference, one, and several that are 1, 2 or 3, and 4 or more of their own gaps behind the frame. */
export const MODES = 5;
export const [MODE_KEYFRAME, MODE_SINGLE, MODE_NEAR, MODE_MID, MODE_FAR] = [0, 1, 2, 3, 4];
/** Classes of how steady a triple's recent motion was. Each has its own weights for velocity and acceleration. */
export const TRUSTS = 8;
export const [KIND_ROOT_MOVE, KIND_MOVE, KIND_TURN, KIND_EXTRA] = [0, 1, 2, 3];
/** A flag's class: 4 kinds of triple × 4 kinds of past. */
export const FLAG_CLASSES = 16;
/** A flag's context is its mode, its class, and the last two flags of that class. */
export const FLAG_CONTEXTS = MODES * FLAG_CLASSES * 4;
/** A residual's context is its mode, its slot, how large its past says it is, and how large those just before were. */
export const SLOTS = 4;
export const PAST_LEVELS = 24;
export const NEARBY_LEVELS = 12;
export const RESIDUAL_CONTEXTS = MODES * SLOTS * PAST_LEVELS * NEARBY_LEVELS;

/** The chances, in 4,096ths, that the refinement, the bones, and the scales or the weights are all as in the base. */
export const SAME_REFINEMENT = 4088;
export const SAME_BONES = 64;
export const SAME_EXTRAS = 3968;
export const REFINEMENT_BITS = 6;

/** Raw bits go through the coder at most this many at a time, high ones first. */
export const RAW_CHUNK_BITS = 12;
export const FLAG_BITS = 12;
export const TOKEN_BITS = 15;
/** Magnitudes 0 to 7, then one size per bit length from 4 to 32. */
export const SIZES = 37;
/** Token 0 is zero, 2s - 1 is a positive residual of size s, and 2s a negative one. */
export const TOKENS = 2 * SIZES - 1;
/** Entries per distribution in `Model.starts`. */
export const STARTS_STRIDE = 128;

/** What training produces. */
export interface Tables {
  /** Per mode from `MODE_NEAR` on, per trust: the weights of velocity and acceleration, in 64ths. */
  readonly weights: readonly number[];
  /** Per flag context: the chance that the triple is unchanged, in 4,096ths. */
  readonly flags: readonly number[];
  /** Per residual context, one character: its distribution's index plus 48. */
  readonly choices: string;
  /** Per distribution, per size from 1 on: the frequency of each sign, in 32,768ths. The rest are 1; zero has what is left. */
  readonly distributions: readonly (readonly number[])[];
}

/** The tables, laid out for the coder. */
export interface Model {
  readonly weights: Int32Array;
  readonly flags: Uint16Array;
  readonly choices: Uint8Array;
  /** Per distribution, per token: the sum of the frequencies before it. */
  readonly starts: Uint16Array;
  /** Per distribution, per top 8 bits of a slot: the token to start searching from. */
  readonly shortcuts: Uint8Array;
}

export function createModel({ weights, flags, choices, distributions }: Tables): Model {
  const starts = new Uint16Array(STARTS_STRIDE * distributions.length);
  const shortcuts = new Uint8Array(256 * distributions.length);
  distributions.forEach((frequencies, index) => {
    const row = starts.subarray(STARTS_STRIDE * index);
    row[TOKENS] = 1 << TOKEN_BITS;
    for (let token = TOKENS - 1; token > 0; token--)
      row[token] = row[token + 1]! - (frequencies[(token - 1) >> 1] ?? 1);
    for (let top = 0, token = 0; top < 256; top++) {
      while (row[token + 1]! <= top << (TOKEN_BITS - 8)) token++;
      shortcuts[256 * index + top] = token;
    }
  });
  return {
    weights: Int32Array.from(weights),
    flags: Uint16Array.from(flags),
    choices: Uint8Array.from(choices, (character) => character.charCodeAt(0) - 48),
    starts,
    shortcuts,
  };
}

let trained: Model | undefined;

/** The model that the wire format uses. */
export function trainedModel(): Model {
  return (trained ??= createModel(TRAINED));
}

/** A residual's size, from its magnitude as an unsigned integer. */
export function sizeOf(magnitude: number): number {
  return magnitude >>> 3 === 0 ? magnitude : 36 - Math.clz32(magnitude);
}

/** About two levels to a doubling: 0, 1, 2, 3, then 4-5, 6-7, 8-11, 12-15, and so on, of an unsigned integer. */
export function levelOf(value: number): number {
  const shift = 30 - Math.clz32(value | 2);
  return 2 * shift + (value >>> shift);
}

const NEARBY_LEVEL_OF = /* @__PURE__ */ Uint8Array.from({ length: 129 }, (_, size) => {
  const level = levelOf(size);
  return level < 8 ? level : 7 + ((level - 6) >> 1);
});

/** `slot` is 4 × the mode, plus 1 to 3 for the axes of a rotation. `nearby` comes from `nextNearby`. */
export function residualContext(slot: number, pastLevel: number, nearby: number): number {
  return (slot * PAST_LEVELS + pastLevel) * NEARBY_LEVELS + NEARBY_LEVEL_OF[nearby >> 3]!;
}

/** A running mean of the magnitudes of recent residuals, times 16, each counting as at most 64. It starts at 0. */
export function nextNearby(nearby: number, magnitude: number): number {
  return (nearby >> 1) + 8 * (magnitude >>> 6 === 0 ? magnitude : 64);
}
