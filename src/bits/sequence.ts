// Sequence numbers wrap only on the wire. Everywhere else they are plain rising integers, compared with < and -.

/** The low `bits` bits of a sequence number, at most 30: its form on the wire. */
export function wrapSequence(sequence: number, bits: number): number {
  return sequence & ((1 << bits) - 1);
}

/** The sequence number closest to `near` whose low `bits` bits are `wire`. It may be negative. */
export function unwrapSequence(wire: number, bits: number, near: number): number {
  return near + (((wire - near) << (32 - bits)) >> (32 - bits));
}

/** Values for the latest `size` sequence numbers. Older ones drop out as newer ones come. */
export class SequenceRing<T> {
  readonly size: number;
  /** The highest sequence number set so far; -Infinity before the first. */
  newest = -Infinity;
  readonly #values: (T | undefined)[];
  readonly #onDrop: ((value: T, sequence: number) => void) | undefined;

  /** `size` is a power of two. `onDrop` sees each value that is pushed out, replaced or cleared, to count or reuse it. */
  constructor(size: number, onDrop?: (value: T, sequence: number) => void) {
    this.size = size;
    this.#values = Array<T | undefined>(size).fill(undefined);
    this.#onDrop = onDrop;
  }

  get(sequence: number): T | undefined {
    return this.covers(sequence) ? this.#values[sequence & (this.size - 1)] : undefined;
  }

  /** Whether `sequence` is one of the latest `size` numbers, set or not. */
  covers(sequence: number): boolean {
    return sequence <= this.newest && sequence > this.newest - this.size;
  }

  /** Returns false, and stores nothing, when `sequence` is too old. */
  set(sequence: number, value: T): boolean {
    if (sequence > this.newest) {
      this.#dropOldest(Math.min(sequence - this.newest, this.size));
      this.newest = sequence;
    } else if (this.covers(sequence)) this.#drop(sequence);
    else return false;
    this.#values[sequence & (this.size - 1)] = value;
    return true;
  }

  /** Removes a value and returns it, without `onDrop`. */
  take(sequence: number): T | undefined {
    const value = this.get(sequence);
    if (value !== undefined) this.#values[sequence & (this.size - 1)] = undefined;
    return value;
  }

  clear(): void {
    this.#dropOldest(this.size);
    this.newest = -Infinity;
  }

  #dropOldest(count: number): void {
    for (let i = 1; i <= count; i++) this.#drop(this.newest - this.size + i);
  }

  #drop(sequence: number): void {
    const value = this.take(sequence);
    if (value !== undefined) this.#onDrop?.(value, sequence);
  }
}
