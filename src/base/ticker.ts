/** After a longer pause, the ticks that were missed are left out. */
const MAX_CATCH_UP_MS = 250;

/** Fixed steps of time, for a simulation whose `update` comes when it can. */
export class Ticker {
  readonly stepMs: number;
  /** The moment of the next tick. */
  dueMs = -Infinity;
  /** How many ticks have been taken, and how many left out. */
  ticks = 0;
  skippedTicks = 0;

  constructor(rate: number) {
    this.stepMs = 1000 / rate;
  }

  /** Calls `tick` with the moment of each step that is due. Returns the last of those moments, if there was one. */
  advance(nowMs: number, tick: (timeMs: number) => void): number | undefined {
    if (nowMs - this.dueMs > Math.max(MAX_CATCH_UP_MS, this.stepMs)) {
      if (this.ticks > 0) this.skippedTicks += Math.floor((nowMs - this.dueMs) / this.stepMs);
      this.dueMs = nowMs;
    }
    let timeMs: number | undefined;
    while (this.dueMs <= nowMs) {
      timeMs = this.dueMs;
      this.dueMs += this.stepMs;
      this.ticks++;
      tick(timeMs);
    }
    return timeMs;
  }
}
