/** Reads what `BitWriter` writes, and never throws: a read past the end sets `failed` and gives zero. */
export class BitReader {
  failed = false;
  readonly #bytes: Uint8Array;
  #position = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get remainingBits(): number {
    return 8 * this.#bytes.length - this.#position;
  }

  /** Whether nothing failed and only the zero padding of the last byte is left. */
  get finished(): boolean {
    const left = this.remainingBits;
    return !this.failed && left < 8 && (left === 0 || this.#bytes[this.#bytes.length - 1]! >>> (8 - left) === 0);
  }

  /** Marks the input as bad. Returns 0, to stand for the value that could not be read. */
  fail(): number {
    this.failed = true;
    this.#position = 8 * this.#bytes.length;
    return 0;
  }

  /** An unsigned field of 0 to 32 bits. */
  bits(width: number): number {
    if (width > this.remainingBits) return this.fail();
    let value = 0;
    for (let done = 0; done < width;) {
      const skipped = this.#position & 7;
      const count = Math.min(8 - skipped, width - done);
      value |= ((this.#bytes[this.#position >>> 3]! >>> skipped) & ((1 << count) - 1)) << done;
      done += count;
      this.#position += count;
    }
    return value >>> 0;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }
}
