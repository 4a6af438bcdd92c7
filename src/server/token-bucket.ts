/** Allows an amount each second, and saves up what is not used for a stated time. It starts full. */
export class TokenBucket {
  readonly #perMs: number;
  readonly #capacity: number;
  #level: number;
  #filledAtMs: number | undefined;

  constructor(perSecond: number, burstSeconds: number) {
    this.#perMs = perSecond / 1000;
    this.#level = this.#capacity = perSecond * burstSeconds;
  }

  /** Takes `amount` if there is that much. */
  take(amount: number, nowMs: number): boolean {
    const elapsedMs = nowMs - (this.#filledAtMs ?? nowMs);
    if (elapsedMs > 0) this.#level = Math.min(this.#capacity, this.#level + elapsedMs * this.#perMs);
    this.#filledAtMs = nowMs;
    if (this.#level < amount) return false;
    this.#level -= amount;
    return true;
  }
}
