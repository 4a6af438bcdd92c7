import { decodeText } from './text.js';

/** Anything that survives JSON. */
export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };

const EMPTY = /* @__PURE__ */ new Uint8Array(0);
const floatView = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

/**
 * Reads what `ByteWriter` writes, and never throws: a bad read sets `failed` and gives zero or nothing from then on.
 * Check `failed` before acting on what was read, and in any loop whose count came from the bytes.
 */
export class ByteReader {
  offset = 0;
  failed = false;
  #bytes: Uint8Array;

  constructor(bytes: Uint8Array = EMPTY) {
    this.#bytes = bytes;
  }

  /** Starts on other bytes. With none, lets go of the last ones. */
  open(bytes: Uint8Array = EMPTY): this {
    this.#bytes = bytes;
    this.offset = 0;
    this.failed = false;
    return this;
  }

  get remaining(): number {
    return this.#bytes.length - this.offset;
  }

  /** Whether every byte was read, and read well. */
  get finished(): boolean {
    return !this.failed && this.remaining === 0;
  }

  /** Marks the input as bad. Returns 0, to stand for the value that could not be read. */
  fail(): number {
    this.failed = true;
    this.offset = this.#bytes.length;
    return 0;
  }

  u8(): number {
    return this.offset < this.#bytes.length ? this.#bytes[this.offset++]! : this.fail();
  }

  u16(): number {
    return this.u8() | (this.u8() << 8);
  }

  u32(): number {
    return (this.u16() | (this.u16() << 16)) >>> 0;
  }

  f32(): number {
    floatView.setUint32(0, this.u32(), true);
    return floatView.getFloat32(0, true);
  }

  f64(): number {
    floatView.setUint32(0, this.u32(), true);
    floatView.setUint32(4, this.u32(), true);
    return floatView.getFloat64(0, true);
  }

  /** Fails above `max`. */
  varint(max: number = Number.MAX_SAFE_INTEGER): number {
    let value = 0;
    for (let unit = 1; unit <= 2 ** 49; unit *= 128) {
      const byte = this.u8();
      value += (byte & 127) * unit;
      if (byte < 128) return value <= max && !this.failed ? value : this.fail();
    }
    return this.fail();
  }

  zigzag(): number {
    const value = this.varint();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  /** A view into the input. To keep it, copy it with `new Uint8Array(view)`: a Buffer's `slice` does not copy. */
  bytes(count: number): Uint8Array {
    if (count > this.remaining) {
      this.fail();
      return EMPTY;
    }
    return this.#bytes.subarray(this.offset, (this.offset += count));
  }

  /** A view, as with `bytes`. Fails above `maxBytes`. */
  blob(maxBytes?: number): Uint8Array {
    return this.bytes(this.varint(maxBytes));
  }

  /** Fails above `maxBytes`, and on bytes that are not UTF-8. */
  text(maxBytes?: number): string {
    const text = decodeText(this.blob(maxBytes));
    if (text === undefined) this.fail();
    return text ?? '';
  }

  /** JSON as `text`. Empty text stands for undefined. */
  json(maxBytes: number): Json | undefined {
    const text = this.text(maxBytes);
    try {
      return text === '' ? undefined : (JSON.parse(text) as Json);
    } catch {
      this.fail();
      return undefined;
    }
  }
}
