// The numbers and texts of docs/formats/rig.md.
import { isUtf8 } from 'node:buffer';
import { inflateRawSync } from 'node:zlib';
import { demand, Refusal } from './refusal.js';

/** Reads from the front of a run of bytes. Running out is `malformed`. */
export class Reader {
  private remaining: Uint8Array;
  constructor(bytes: Uint8Array) {
    this.remaining = bytes;
  }

  take(length: number): Uint8Array {
    demand(length <= this.remaining.length);
    const taken = this.remaining.subarray(0, length);
    this.remaining = this.remaining.subarray(length);
    return taken;
  }

  rest(): Uint8Array {
    return this.take(this.remaining.length);
  }

  unsigned(byteCount: number): number {
    return this.take(byteCount).reduceRight((sum, byte) => 256 * sum + byte, 0);
  }

  varint(): number {
    for (let value = 0, index = 0; index < 8; index++) {
      const byte = this.unsigned(1);
      value += (byte % 128) * 128 ** index;
      if (byte < 128) return value;
    }
    throw new Refusal('malformed');
  }

  text(): string {
    const bytes = this.take(this.varint());
    demand(bytes.length <= 255 && isUtf8(bytes));
    return Buffer.from(bytes).toString();
  }

  float32(): number {
    const bytes = this.take(4);
    const value = new DataView(bytes.buffer, bytes.byteOffset).getFloat32(0, true);
    demand(Number.isFinite(value));
    return value;
  }

  half(): number {
    const bits = this.unsigned(2);
    const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) % 32, bits % 1024];
    if (exponent === 31) return fraction ? NaN : sign * Infinity;
    return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
  }
}

/** Raw deflate that must give exactly `length` bytes. */
export function inflate(deflated: Uint8Array, length: number): Uint8Array {
  try {
    const bytes = inflateRawSync(deflated, { maxOutputLength: length });
    demand(bytes.length === length);
    return bytes;
  } catch {
    throw new Refusal('malformed');
  }
}

/** `count` results of `make`, in order. */
export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
