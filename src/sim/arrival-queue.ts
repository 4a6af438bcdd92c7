/** A packet on its way. */
export interface Arrival {
  readonly bytes: Uint8Array<ArrayBuffer>;
  /**
   * The lowest rank leaves first, and `serial` breaks ties. A datagram's rank is its time. On a stream it is always 0.
   */
  readonly rank: number;
  readonly serial: number;
  dueMs: number;
  /** On a stream, how often in a row it has been lost. While above 0, `dueMs` is the time of the next try. */
  losses: number;
}

const precedes = (a: Arrival, b: Arrival): boolean => a.rank < b.rank || (a.rank === b.rank && a.serial < b.serial);

/** A binary heap of packets, the next to arrive on top. */
export class ArrivalQueue {
  heldBytes = 0;
  readonly #heap: Arrival[] = [];

  get length(): number {
    return this.#heap.length;
  }

  get first(): Arrival | undefined {
    return this.#heap[0];
  }

  add(arrival: Arrival): void {
    const heap = this.#heap;
    let at = heap.length;
    for (; at > 0 && precedes(arrival, heap[(at - 1) >> 1]!); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1]!;
    heap[at] = arrival;
    this.heldBytes += arrival.bytes.length;
  }

  removeFirst(): void {
    const heap = this.#heap;
    this.heldBytes -= heap[0]!.bytes.length;
    const last = heap.pop()!;
    if (heap.length === 0) return;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++;
      if (!precedes(heap[child]!, last)) break;
      heap[at] = heap[child]!;
    }
    heap[at] = last;
  }
}
