// A 32-bit range coder. Each step's offset is added at the byte where the window then stands, and the carries are
// worked out once, at the end, so that coding a symbol takes no branch.

/** No body is longer: the largest rig has 3,414 triples, of at most 19 bytes, and a mix takes under 2,000. */
export const MAX_BODY_BYTES = 67_000;

const offsets = /* @__PURE__ */ new Int32Array(MAX_BODY_BYTES);
/** Where the window stands, and the range: an unsigned 32-bit number, held as a signed one. */
const state = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ new ArrayBuffer(8));
const AT = 0;
const RANGE = 1;

/** Adds the offset, and moves the window on by the 0, 1 or 2 bytes that bring the range back to 25 bits or more. */
const narrow = (offset: number, range: number): void => {
  const shift = Math.clz32(range) & 24;
  const at = state[AT]!;
  offsets[at]! += offset;
  state[AT] = at + (shift >> 3);
  state[RANGE] = range << shift;
};

/**
 * How many bytes end a body: the fewest for which every continuation stays inside the final interval. No body is then
 * the start of another, so a reader can tell any truncation and any trailing byte.
 */
export function closingBytes(low: number, range: number): number {
  return (-low & 0xff_ffff) + 2 ** 24 <= range >>> 0 ? 1 : 2;
}

/** Writes one body at a time, for all streams: call `begin`, write its symbols, and call `finish`. */
export class RangeWriter {
  begin(): void {
    state[AT] = 0;
    state[RANGE] = -1;
  }

  /** `chance` is that of a 0, in 4,096ths. */
  flag(chance: number, bit: number): void {
    const split = Math.imul(state[RANGE]! >>> 12, chance);
    narrow(split & -bit, bit === 0 ? split : (state[RANGE]! - split) | 0);
  }

  /** The share of the range from `start` to `end`, in 32,768ths. */
  token(start: number, end: number): void {
    const unit = state[RANGE]! >>> 15;
    narrow(Math.imul(unit, start), Math.imul(unit, end - start));
  }

  /** The low `width` bits of `value`, all being equally likely: at most 12 at a time, high ones first. */
  raw(value: number, width: number): void {
    for (let left = width; left > 0;) {
      const bits = Math.min(left, 12);
      const unit = state[RANGE]! >>> bits;
      left -= bits;
      narrow(Math.imul(unit, (value >>> left) & ((1 << bits) - 1)), unit | 0);
    }
  }

  /** Writes the body at `out[start]`, and returns where it ends. It may scribble on the three bytes after that. */
  finish(out: Uint8Array, start: number): number {
    const last = state[AT]!;
    const sums = offsets;
    let low = 0;
    for (let at = Math.max(0, last - 2); at <= last; at++) low = ((low << 8) + sums[at]!) | 0;
    const count = closingBytes(low, state[RANGE]!);
    sums[last]! += -low & (-1 >>> (8 * count));

    let carry = 0;
    for (let at = last; at >= 0; at--) {
      const byte = (sums[at]! & 255) + (carry & 255);
      out[start + at + 3] = byte;
      carry = (sums[at]! >>> 8) + (carry >> 8) + (byte >> 8);
      sums[at] = 0;
    }
    for (let at = 2; at >= 0; at--, carry >>= 8) out[start + at] = carry;
    return start + last + count;
  }
}
