/** A rate limiter. Tokens are earned at a steady rate, and unspent ones are saved up to a limit. It starts full. */
export class TokenBucket {
  /** What could be spent when it was last refilled. It is negative while a debt is being paid off. */
  tokens = Infinity;
  /** When it was last refilled. */
  filledAtMs = Infinity;
  #perMs = 0;
  #capacity = 0;

  constructor(perSecond: number, burstSeconds: number) {
    this.resize(perSecond, Math.min(perSecond, 1e12) * burstSeconds);
  }

  /** Sets the rate and the most that can be saved up, from the next refill on. */
  resize(perSecond: number, capacity: number): void {
    this.#perMs = Math.min(perSecond, 1e12) / 1000;
    this.#capacity = capacity;
  }

  /** Adds what has been earned by `nowMs`, and returns how much of that did not fit. */
  refill(nowMs: number): number {
    const elapsedMs = Math.max(0, nowMs - this.filledAtMs);
    this.filledAtMs = nowMs;
    return this.add(this.#perMs * elapsedMs);
  }

  /** Adds `count`, and returns how much of it did not fit. */
  add(count: number): number {
    const total = this.tokens + count;
    this.tokens = Math.min(this.#capacity, total);
    return total - this.tokens;
  }

  /** What may be spent at `nowMs`. */
  level(nowMs: number): number {
    this.refill(nowMs);
    return this.tokens;
  }

  /** Spends `count` whether or not it is there, and runs up a debt of at most `maxDebt`. */
  spend(count: number, maxDebt = Infinity): void {
    this.tokens = Math.max(-maxDebt, Math.min(this.#capacity, this.tokens) - count);
  }

  /** Spends `count` if it is there, and says whether it was. */
  take(nowMs: number, count = 1): boolean {
    if (this.level(nowMs) < count) return false;
    this.spend(count);
    return true;
  }
}
