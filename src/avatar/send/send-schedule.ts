/** A display's frames come a little early and late. Within this of its due time, a frame counts as on time. */
const TOLERANCE_MS = 4;

/** Picks which of a display's frames to send, so that the rate holds whatever the display's own. */
export class SendSchedule {
  readonly intervalMs: number;
  readonly #toleranceMs: number;
  #dueMs = -Infinity;

  constructor(rate: number) {
    this.intervalMs = 1000 / rate;
    this.#toleranceMs = Math.min(TOLERANCE_MS, this.intervalMs / 4);
  }

  isDue(timeMs: number): boolean {
    return timeMs >= this.#dueMs - this.#toleranceMs;
  }

  /** Notes that the pose of `timeMs` was taken. One taken ahead of its turn leaves the schedule alone. */
  advance(timeMs: number): void {
    if (!this.isDue(timeMs)) return;
    const lateMs = timeMs - this.#dueMs;
    if (lateMs >= this.intervalMs) return this.restart(timeMs);
    // When the display's rate is nearly a multiple of this one, the schedule leans a little towards its frames.
    // Otherwise due times would drift between two frames, and the gaps between poses would turn uneven.
    this.#dueMs += this.intervalMs + (lateMs <= this.#toleranceMs ? lateMs / 16 : 0);
  }

  /** Starts again from a pose at `timeMs`. Missed turns are not made up. */
  restart(timeMs: number): void {
    this.#dueMs = timeMs + this.intervalMs;
  }
}
