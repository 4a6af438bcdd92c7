/** Allows a steady rate, and some seconds' worth at once after a lull. */
export class TokenBucket {
  readonly #perMs: number;
  readonly #capacity: number;
  #tokens: number;
  #filledAtMs: number | undefined;

  constructor(perSecond: number, burstSeconds: number) {
    this.#perMs = Math.min(perSecond, 1e12) / 1000;
    this.#tokens = this.#capacity = 1000 * this.#perMs * burstSeconds;
  }

  /** What may be spent at `nowMs`. It is negative while a debt is being paid off. */
  level(nowMs: number): number {
    this.#tokens = Math.min(
      this.#capacity,
      this.#tokens + this.#perMs * Math.max(0, nowMs - (this.#filledAtMs ?? nowMs)),
    );
    this.#filledAtMs = nowMs;
    return this.#tokens;
  }

  /** Spends `count` whether or not it is there. */
  spend(count: number): void {
    this.#tokens -= count;
  }

  /** Spends `count` if it is there, and says whether it was. */
  take(nowMs: number, count = 1): boolean {
    if (this.level(nowMs) < count) return false;
    this.spend(count);
    return true;
  }
}
