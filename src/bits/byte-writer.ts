import { encodeText } from './text.js';

const floatBytes = /* @__PURE__ */ new Uint8Array(8);
const floatView = /* @__PURE__ */ new DataView(floatBytes.buffer);

/** How many bytes `ByteWriter.varint` takes for `value`. */
export function varintLength(value: number): number {
  let length = 1;
  for (let limit = 128; value >= limit; limit *= 128) length++;
  return length;
}

/** Writes a varint below 2^32 at `out[start]`, for hot paths that have sized their own buffer. Returns where it ends. */
export function writeVarint(out: Uint8Array, start: number, value: number): number {
  let at = start;
  let rest = value;
  for (; rest > 127; rest >>>= 7) out[at++] = rest | 128;
  out[at] = rest;
  return at + 1;
}

/** Little-endian writing into a buffer that grows. Keep one and reuse it: `take` copies the bytes out. */
export class ByteWriter {
  /** Bytes written so far. Lower it to take back what was written last. */
  length = 0;
  #bytes: Uint8Array<ArrayBuffer>;

  constructor(capacity = 256) {
    this.#bytes = new Uint8Array(capacity);
  }

  u8(value: number): this {
    this.#reserve(1)[this.length++] = value;
    return this;
  }

  u16(value: number): this {
    return this.u8(value).u8(value >>> 8);
  }

  u32(value: number): this {
    return this.u16(value).u16(value >>> 16);
  }

  f32(value: number): this {
    floatView.setFloat32(0, value, true);
    return this.u32(floatView.getUint32(0, true));
  }

  f64(value: number): this {
    floatView.setFloat64(0, value, true);
    return this.bytes(floatBytes);
  }

  /** A whole number from 0 to 2^53 - 1: seven bits a byte, low bits first, the top bit set on all but the last. */
  varint(value: number): this {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.u8((rest % 128) | 128);
    return this.u8(rest);
  }

  /** A signed whole number, as the varint of 2v for v >= 0 and of -2v - 1 below. */
  zigzag(value: number): this {
    return this.varint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  bytes(bytes: Uint8Array): this {
    this.#reserve(bytes.length).set(bytes, this.length);
    this.length += bytes.length;
    return this;
  }

  /** Bytes after their varint length. */
  blob(bytes: Uint8Array): this {
    return this.varint(bytes.length).bytes(bytes);
  }

  /** UTF-8 as a blob. */
  text(text: string): this {
    return this.blob(encodeText(text));
  }

  /** What has been written, valid until the next write. */
  view(): Uint8Array<ArrayBuffer> {
    return this.#bytes.subarray(0, this.length);
  }

  /** A copy of what has been written, for the caller to keep. The writer starts again. */
  take(): Uint8Array<ArrayBuffer> {
    const bytes = this.#bytes.slice(0, this.length);
    this.length = 0;
    return bytes;
  }

  #reserve(count: number): Uint8Array {
    if (this.length + count > this.#bytes.length) {
      const larger = new Uint8Array(Math.max(this.length + count, 2 * this.#bytes.length));
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    return this.#bytes;
  }
}
