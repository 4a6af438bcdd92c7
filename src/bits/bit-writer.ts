import { ByteWriter } from './byte-writer.js';

/** Packs fields of any width, low bits first. Keep one and reuse it: `take` copies the bytes out. */
export class BitWriter {
  readonly #out = new ByteWriter();
  #pending = 0;
  #pendingBits = 0;

  get bitLength(): number {
    return 8 * this.#out.length + this.#pendingBits;
  }

  /** Writes the low `width` bits of `value`, 0 to 32 of them. */
  bits(value: number, width: number): this {
    if (width > 16) return this.bits(value, 16).bits(value >>> 16, width - 16);
    this.#pending |= (value & ((1 << width) - 1)) << this.#pendingBits;
    for (this.#pendingBits += width; this.#pendingBits >= 8; this.#pendingBits -= 8) {
      this.#out.u8(this.#pending);
      this.#pending >>>= 8;
    }
    return this;
  }

  flag(value: boolean): this {
    return this.bits(value ? 1 : 0, 1);
  }

  /** Takes back everything after the first `bitLength` bits. */
  rewind(bitLength: number): void {
    const whole = bitLength >>> 3;
    if (whole < this.#out.length) this.#pending = this.#out.view()[whole]!;
    this.#out.length = whole;
    this.#pendingBits = bitLength & 7;
    this.#pending &= (1 << this.#pendingBits) - 1;
  }

  /** The bytes, padded with zero bits, for the caller to keep. The writer starts again. */
  take(): Uint8Array<ArrayBuffer> {
    return this.bits(0, -this.#pendingBits & 7).#out.take();
  }
}
