import type { Library } from '../library.js';

/** What has been asked for lately: rigs and clips by their hash, and anything else by a name. Nothing is asked for too often. */
export class Requests {
  readonly #maxOpen: number;
  readonly #quietUntilMs = new Map<number | string, number>();

  /** No more than `maxOpen` different things are asked for at a time, whatever others send. */
  constructor(maxOpen = Infinity) {
    this.#maxOpen = maxOpen;
  }

  /** Whether to ask for `key` now. If so, it is not asked for again for `retryMs`. */
  open(key: number | string, nowMs: number, retryMs: number): boolean {
    const untilMs = this.#quietUntilMs.get(key);
    if (untilMs === undefined ? this.#quietUntilMs.size >= this.#maxOpen : nowMs < untilMs) return false;
    this.#quietUntilMs.set(key, nowMs + retryMs);
    return true;
  }

  /** Holds back the next request for something whose answer is coming in. */
  postpone(key: number | string, nowMs: number, retryMs: number): void {
    if (this.#quietUntilMs.has(key)) this.#quietUntilMs.set(key, nowMs + retryMs);
  }

  /** Forgets the requests that are old, or whose answers nobody waits for any more. Call it a few times a second. */
  sweep(nowMs: number, library: Library): void {
    for (const [key, untilMs] of this.#quietUntilMs) {
      if (nowMs >= untilMs || (typeof key === 'number' && !library.lacks(key))) this.#quietUntilMs.delete(key);
    }
  }
}
