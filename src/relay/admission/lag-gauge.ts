const FIRST_MS = 500;
const PERIOD_MS = 10_000;

/** Says now and then how long a player's poses take to reach the host, so that others can tell how old they are. */
export class LagGauge {
  #leastMs = Infinity;
  #dueMs: number | undefined;

  /** Gives a figure when one is due: half of the shortest round trip since the last. */
  read(roundTripMs: number | undefined, nowMs: number): number | undefined {
    if (roundTripMs === undefined) return undefined;
    this.#leastMs = Math.min(this.#leastMs, roundTripMs);
    if (nowMs < (this.#dueMs ??= nowMs + FIRST_MS)) return undefined;
    const lagMs = Math.round(this.#leastMs / 2);
    this.#leastMs = Infinity;
    this.#dueMs = nowMs + PERIOD_MS;
    return lagMs;
  }
}
