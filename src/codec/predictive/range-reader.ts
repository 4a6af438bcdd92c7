import { FORECAST_BASE, FORECAST_ROW } from './forecast.js';
import { MODEL, nextNearby } from './model.js';
import { closingBytes, MAX_BODY_BYTES } from './range-writer.js';

const { choices: CHOICES, nearbyLevels: NEARBY, shortcuts: SHORTCUTS, starts: STARTS } = MODEL;
const ENDS = /* @__PURE__ */ STARTS.subarray(1);
const ROW = FORECAST_ROW;
const BASE = FORECAST_BASE;
/**
 * Each byte of the body and the one after it, as 16 bits. This is a copy, so that reading on past the end of a damaged
 * body needs no test. `finish` refuses such a body.
 */
const pairs = /* @__PURE__ */ new Uint16Array(MAX_BODY_BYTES + 8);
/** The code and the range are unsigned 32-bit numbers, held as signed ones. In fields, a browser would box them. */
const state = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ new ArrayBuffer(12));
const CODE = 0;
const RANGE = 1;
const AT = 2;

/** Sets the code and the range, and shifts in the 0, 1 or 2 bytes that bring the range back to 25 bits or more. */
const narrow = (code: number, range: number): void => {
  const shift = Math.clz32(range) & 24;
  const at = state[AT]!;
  state[RANGE] = range << shift;
  state[CODE] = (code << shift) | (pairs[at]! >> (16 - shift));
  state[AT] = at + (shift >> 3);
};

/** Reads what `RangeWriter` wrote. Every read takes bounded time and gives some value; `finish` says if all was well. */
export class RangeReader {
  #length = 0;
  #failed = false;

  /** The body's first byte is xored with `mask`. */
  begin(bytes: Uint8Array, start: number, end: number, mask: number): void {
    const length = end - start;
    const body = pairs;
    let pair = bytes[start]! ^ mask;
    for (let at = 1; at < length; at++) body[at - 1] = pair = (pair << 8) | bytes[start + at]!;
    body[length - 1] = pair << 8;
    body[length] = body[length + 1] = body[length + 2] = 0;
    this.#length = length;
    state[AT] = 4;
    state[CODE] = (body[0]! << 16) | body[2]!;
    state[RANGE] = -1;
    this.#failed = false;
  }

  /** Whether the bytes were exactly those that the writer would have written for what was read. */
  finish(): boolean {
    const window = state[AT]! - 4;
    const windowBits = (pairs[window]! << 16) | pairs[window + 2]!;
    const count = closingBytes((windowBits - state[CODE]!) | 0, state[RANGE]!);
    return !this.#failed && this.#length === window + count && state[CODE]! >>> (32 - 8 * count) === 0;
  }

  /** `chance` is that of a 0, in 4,096ths. */
  flag(chance: number): number {
    const code = state[CODE]!;
    const range = state[RANGE]!;
    const split = Math.imul(range >>> 12, chance);
    if (code >>> 0 >= split >>> 0) {
      narrow((code - split) | 0, (range - split) | 0);
      return 1;
    }
    // Most zeros are so likely that they use up no byte.
    if (split >>> 24 === 0) narrow(code, split);
    else state[RANGE] = split;
    return 0;
  }

  /**
   * Reads the residuals of the triple at `k`, writes guess + residual to `FORECAST_BASE`, and returns the new `nearby`.
   * A residual's token is the one whose share of the 32,768 places holds code / unit, where unit = range / 32,768.
   */
  // oxfmt-ignore
  residuals(k: number, nearbyBefore: number): number {
    const choices = CHOICES, levels = NEARBY, shortcuts = SHORTCUTS, starts = STARTS, ends = ENDS;
    const row = ROW, values = BASE, body = pairs, saved = state;
    // Each step waits on the one before, so the state stays in locals, and `narrow` is written out.
    let code = saved[CODE]!, range = saved[RANGE]!, at = saved[AT]!, nearby = nearbyBefore & 2047;
    for (let axis = 0; axis < 3; axis++) {
      const unit = range >>> 15;
      let place = ((code >>> 0) / unit) | 0;
      if (place >>> 15 !== 0) place = this.#fail();
      let entry = shortcuts[choices[row[axis + 3]! + levels[nearby >> 3]!]! + (place >> 8)]!;
      while (ends[entry]! <= place) entry = (entry + 1) | 0;
      const share = Math.imul(unit, ends[entry]! - starts[entry]!), shift = Math.clz32(share) & 24;
      code = ((code - Math.imul(unit, starts[entry]!)) << shift) | (body[at]! >> (16 - shift));
      range = share << shift;
      at = (at + (shift >> 3)) | 0;

      let magnitude = ((entry & 127) + 1) >> 1;
      if (magnitude >= 16) {
        saved[CODE] = code; saved[RANGE] = range; saved[AT] = at;
        magnitude = (1 << (magnitude - 12)) | this.raw(magnitude - 12);
        code = saved[CODE]; range = saved[RANGE]; at = saved[AT];
      }
      const sign = (entry & 1) - 1;
      values[k + axis] = row[axis]! + ((magnitude ^ sign) - sign);
      nearby = nextNearby(nearby, magnitude) | 0;
    }
    saved[CODE] = code; saved[RANGE] = range; saved[AT] = at;
    return nearby;
  }

  /** Up to 31 bits. */
  raw(width: number): number {
    let value = 0;
    for (let left = width; left > 0; left -= 12) {
      const bits = Math.min(left, 12);
      const unit = state[RANGE]! >>> bits;
      let place = ((state[CODE]! >>> 0) / unit) | 0;
      if (place >>> bits !== 0) place = this.#fail();
      narrow((state[CODE]! - Math.imul(unit, place)) | 0, unit | 0);
      value = (value << bits) | place;
    }
    return value;
  }

  /** Only a damaged body gives a place beyond the last. Reading goes on from place 0. */
  #fail(): number {
    this.#failed = true;
    return 0;
  }
}
