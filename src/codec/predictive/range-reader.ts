import { MODEL } from './model.js';
import { closingBytes, MAX_BODY_BYTES } from './range-writer.js';

const { starts, shortcuts } = MODEL;
/** A copy of the body, so that reading on past a damaged one needs no test. `finish` refuses such a body. */
const body = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(MAX_BODY_BYTES + 8));
/** Unsigned 32-bit numbers, held as signed ones. In fields, a browser would box those over 31 bits. */
const state = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ new ArrayBuffer(8));
const CODE = 0;
const RANGE = 1;

/** Reads what `RangeWriter` wrote. Every read takes bounded time and gives some value; `finish` says if all was well. */
export class RangeReader {
  #length = 0;
  #at = 0;
  #failed = false;

  /** The body's first byte is xored with `mask`. */
  begin(bytes: Uint8Array, start: number, end: number, mask: number): void {
    const length = end - start;
    for (let at = 0; at < length; at++) body.setUint8(at, bytes[start + at]!);
    body.setUint8(0, bytes[start]! ^ mask);
    body.setInt32(length, 0);
    this.#length = length;
    this.#at = 4;
    state[CODE] = body.getInt32(0);
    state[RANGE] = -1;
    this.#failed = false;
  }

  /** Whether the bytes were exactly those that the writer would have written for what was read. */
  finish(): boolean {
    const window = this.#at - 4;
    const count = closingBytes((body.getInt32(window) - state[CODE]!) | 0, state[RANGE]!);
    return !this.#failed && this.#length === window + count && state[CODE]! >>> (32 - 8 * count) === 0;
  }

  /** `chance` is that of a 0, in 4,096ths. */
  flag(chance: number): number {
    const split = Math.imul(state[RANGE]! >>> 12, chance);
    const bit = state[CODE]! >>> 0 < split >>> 0 ? 0 : 1;
    this.#narrow(split & -bit, bit === 0 ? split : (state[RANGE]! - split) | 0);
    return bit;
  }

  /** A token of the distribution whose rows in the model start at `row`. */
  token(row: number): number {
    const unit = state[RANGE]! >>> 15;
    const place = this.#place(unit, 15);
    let token = shortcuts[(row << 2) | (place >> 6)]!;
    let end = starts[(row | token) + 1]!;
    while (end <= place) end = starts[(row | ++token) + 1]!;
    const start = starts[row | token]!;
    this.#narrow(Math.imul(unit, start), Math.imul(unit, end - start));
    return token;
  }

  /** Up to 31 bits. */
  raw(width: number): number {
    let value = 0;
    for (let left = width; left > 0; left -= 12) {
      const bits = Math.min(left, 12);
      const unit = state[RANGE]! >>> bits;
      const place = this.#place(unit, bits);
      this.#narrow(Math.imul(unit, place), unit | 0);
      value = (value << bits) | place;
    }
    return value;
  }

  #place(unit: number, bits: number): number {
    const place = ((state[CODE]! >>> 0) / unit) >>> 0;
    if (place >>> bits === 0) return place | 0;
    this.#failed = true;
    return 0;
  }

  #narrow(offset: number, range: number): void {
    const shift = Math.clz32(range) & 24;
    state[CODE] = ((state[CODE]! - offset) << shift) | (body.getUint16(this.#at) >> (16 - shift));
    this.#at = (this.#at + (shift >> 3)) | 0;
    state[RANGE] = range << shift;
  }
}
