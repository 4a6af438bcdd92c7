/** Allows something once an interval, and a few times at once after a lull. */
export class RateLimit {
  readonly #intervalMs: number;
  readonly #creditMs: number;
  #allowedAtMs = -Infinity;

  constructor(intervalMs: number, burst: number) {
    this.#intervalMs = intervalMs;
    this.#creditMs = (burst - 1) * intervalMs;
  }

  allows(nowMs: number): boolean {
    return nowMs >= this.#allowedAtMs;
  }

  spend(nowMs: number): void {
    this.#allowedAtMs = Math.max(this.#allowedAtMs, nowMs - this.#creditMs) + this.#intervalMs;
  }
}
