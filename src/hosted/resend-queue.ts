import { Queue } from '../base/index.js';
import type { Parcel } from './parcel.js';

/** Charged on top of each parcel's bytes, so that empty ones cannot pile up for free. */
const OVERHEAD_BYTES = 64;

export const costOf = ({ bytes }: Parcel): number => bytes.length + OVERHEAD_BYTES;

/** A name for one run of numbers, which no other run has had. It is never 0. */
export function createSessionId(): number {
  const [high, low] = crypto.getRandomValues(new Uint32Array(2));
  return 2 ** 48 + (high! >>> 16) * 2 ** 32 + low!;
}

/** Numbered parcels, kept until the other end is known to have them: at a client, at a host, and between nodes. */
export class ResendQueue<Item extends Parcel = Parcel> {
  /** The number of the oldest. */
  first = 1;
  bytes = 0;
  readonly #items = new Queue<Item>();
  readonly #total: { resumeBytes: number };

  /** Its bytes are also counted in `total`. */
  constructor(total = { resumeBytes: 0 }) {
    this.#total = total;
  }

  /** The number that the next one will get. */
  get next(): number {
    return this.first + this.#items.length;
  }

  at(number: number): Item | undefined {
    return this.#items.at(number - this.first);
  }

  *from(number: number): Iterable<Item> {
    for (let at = Math.max(number, this.first), item; (item = this.at(at)); at++) yield item;
  }

  push(item: Item): void {
    this.#items.push(item);
    this.#count(costOf(item));
  }

  /** Takes out the oldest for as long as `goes` holds, and returns them. */
  shiftWhile(goes: (item: Item, number: number) => boolean): Item[] {
    const gone: Item[] = [];
    for (let item; (item = this.#items.at(0)) && goes(item, this.first); this.first++) {
      gone.push(this.#items.shift()!);
      this.#count(-costOf(item));
    }
    return gone;
  }

  #count(bytes: number): void {
    this.bytes += bytes;
    this.#total.resumeBytes += bytes;
  }
}
