import { FLAG_BITS, type Model, RAW_CHUNK_BITS, STARTS_STRIDE, TOKEN_BITS } from './model.js';
import { closingBytes } from './range-writer.js';

const NO_BYTES = /* @__PURE__ */ new Uint8Array(0);

/** Reads what `writeSymbols` wrote. Every read takes bounded time and gives some value; `close` says if all was well. */
export class RangeReader {
  #bytes: Uint8Array = NO_BYTES;
  #start = 0;
  #at = 0;
  #end = 0;
  #mask = 0;
  /** Unsigned 32-bit numbers, held as signed ones. */
  #code = 0;
  #range = 0;
  #failed = false;

  open(bytes: Uint8Array, start: number, end: number, mask: number): void {
    this.#bytes = bytes;
    this.#start = start;
    this.#at = start + 4;
    this.#end = end;
    this.#mask = mask;
    this.#code = this.#window();
    this.#range = -1;
    this.#failed = false;
  }

  /** Whether the bytes were exactly those that the writer would have written for what was read. */
  close(): boolean {
    const count = closingBytes((this.#window() - this.#code) | 0, this.#range >>> 0);
    this.#bytes = NO_BYTES;
    return !this.#failed && this.#end === this.#at - 4 + count && this.#code >>> (32 - 8 * count) === 0;
  }

  /** 0 with the given chance in 4,096ths, and 1 otherwise. */
  flag(chance: number): number {
    const split = Math.imul(this.#range >>> FLAG_BITS, chance);
    const bit = this.#code >>> 0 < split >>> 0 ? 0 : 1;
    this.#narrow(split & -bit, bit === 0 ? split : (this.#range - split) | 0);
    return bit;
  }

  /** A token from one of the model's distributions. */
  token({ starts, shortcuts }: Model, distribution: number): number {
    const unit = this.#range >>> TOKEN_BITS;
    const place = this.#place(unit, TOKEN_BITS);
    const row = STARTS_STRIDE * distribution;
    let token = shortcuts[256 * distribution + (place >> (TOKEN_BITS - 8))]!;
    while (starts[row + token + 1]! <= place) token++;
    const start = starts[row + token]!;
    this.#narrow(Math.imul(unit, start), Math.imul(unit, starts[row + token + 1]! - start));
    return token;
  }

  /** Up to 31 bits, all values being equally likely. */
  raw(width: number): number {
    let value = 0;
    for (let left = width; left > 0; left -= RAW_CHUNK_BITS) {
      const bits = Math.min(left, RAW_CHUNK_BITS);
      const unit = this.#range >>> bits;
      const place = this.#place(unit, bits);
      this.#narrow(Math.imul(unit, place), unit);
      value = (value << bits) | place;
    }
    return value;
  }

  #place(unit: number, bits: number): number {
    const place = ((this.#code >>> 0) / (unit >>> 0)) >>> 0;
    if (place >>> bits === 0) return place;
    this.#failed = true;
    return 0;
  }

  #narrow(offset: number, narrowed: number): void {
    let code = (this.#code - offset) | 0;
    let range = narrowed;
    for (; range >>> 24 === 0; range <<= 8) {
      const at = this.#at++;
      code = (code << 8) | (at < this.#end ? this.#bytes[at]! : 0);
    }
    this.#code = code;
    this.#range = range;
  }

  /** The last four bytes taken in, with zeros past the end. */
  #window(): number {
    let window = 0;
    for (let at = this.#at - 4; at < this.#at; at++) {
      window = (window << 8) | ((at < this.#end ? this.#bytes[at]! : 0) ^ (at === this.#start ? this.#mask : 0));
    }
    return window;
  }
}
