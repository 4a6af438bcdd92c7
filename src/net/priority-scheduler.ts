/** Something that competes for bytes. It carries its own standing, so one scheduler can serve many receivers in turn. */
export interface Scheduled {
  /** The priority gathered since it was last served. Start it at 0. */
  urgency: number;
}

/** Even a priority of zero, or NaN, gathers a little, so that nothing waits for ever. */
const MIN_PRIORITY = 1e-3;

/**
 * Spends a byte budget by accumulating priority. Each round, `offer` everything that has something to send and then
 * `spend`. What is left out keeps what it has gathered, so it is served about in proportion to its priority and never
 * starves. A round allocates nothing once the tables have grown to the largest round.
 */
export class PriorityScheduler<Item extends Scheduled> {
  readonly #items: (Item | undefined)[] = [];
  /** A binary heap, most urgent on top, as two parallel arrays: urgencies, and indices into `#items`. */
  #keys = new Float64Array(8);
  #order = new Int32Array(8);
  #count = 0;
  #offeredBytes = 0;

  /** Enters `item` in this round. When every `maxBytes` is given and they all fit, `spend` skips the ranking. */
  offer(item: Item, priority: number, maxBytes = Infinity): void {
    item.urgency += priority > MIN_PRIORITY ? priority : MIN_PRIORITY;
    this.#items[this.#count++] = item;
    this.#offeredBytes += maxBytes;
  }

  /**
   * Ends the round: calls `serve`, most urgent first, while any budget is left, and returns what is left. `serve` gives
   * the bytes it spent, or -1 to pass and stay as urgent. It may overspend, and the result is then a debt.
   */
  spend(budgetBytes: number, serve: (item: Item, leftBytes: number) => number): number {
    const count = this.#count;
    const ranked = count > 1 && this.#offeredBytes > budgetBytes;
    if (ranked) this.#buildHeap(count);
    let leftBytes = budgetBytes;
    try {
      for (let served = 0; served < count && leftBytes > 0; served++) {
        const item = this.#items[ranked ? this.#takeTop(count - served) : served]!;
        const spentBytes = serve(item, leftBytes);
        if (spentBytes < 0) continue;
        item.urgency = 0;
        leftBytes -= spentBytes;
      }
    } finally {
      for (let i = 0; i < count; i++) this.#items[i] = undefined;
      this.#count = 0;
      this.#offeredBytes = 0;
    }
    return leftBytes;
  }

  #buildHeap(count: number): void {
    if (count > this.#keys.length) {
      this.#keys = new Float64Array(2 * count);
      this.#order = new Int32Array(2 * count);
    }
    for (let i = 0; i < count; i++) {
      this.#keys[i] = this.#items[i]!.urgency;
      this.#order[i] = i;
    }
    for (let i = (count >> 1) - 1; i >= 0; i--) this.#sink(i, i, count);
  }

  #takeTop(size: number): number {
    const top = this.#order[0]!;
    this.#sink(size - 1, 0, size - 1);
    return top;
  }

  /** Puts the entry at `from` where it belongs, at or below `start`, in a heap of `size`. */
  #sink(from: number, start: number, size: number): void {
    const keys = this.#keys;
    const order = this.#order;
    const key = keys[from]!;
    const index = order[from]!;
    let at = start;
    for (let child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
      if (child + 1 < size && keys[child + 1]! > keys[child]!) child++;
      if (keys[child]! <= key) break;
      keys[at] = keys[child]!;
      order[at] = order[child]!;
    }
    keys[at] = key;
    order[at] = index;
  }
}
