/** A frame this far behind the newest is a replay. */
const BEHIND_MS = 1000;
/** A frame this much sooner than the link has ever delivered is damaged. */
const AHEAD_MS = 2000;
/** Refused frames that keep time with each other, this closely and for this long, are the real stream. */
const AGREEMENT_MS = 250;
const PERSUASION_MS = 1000;

/** Keeps replayed and damaged times off an avatar's timeline, and notices when it is the timeline that is wrong. */
export class TimelineGuard {
  /** The time of the newest frame accepted. */
  newestMs = -Infinity;
  #doubtedSinceMs = 0;
  #doubtedTransitMs = NaN;

  /** `latestMs` is the latest moment that could have arrived by `nowMs`. */
  judge(timeMs: number, latestMs: number, nowMs: number): 'plausible' | 'implausible' | 'restart' {
    if (this.newestMs === -Infinity) return 'plausible';
    if (timeMs >= this.newestMs - BEHIND_MS && timeMs <= latestMs + AHEAD_MS) return 'plausible';
    if (Math.abs(nowMs - timeMs - this.#doubtedTransitMs) <= AGREEMENT_MS) {
      return nowMs - this.#doubtedSinceMs >= PERSUASION_MS ? 'restart' : 'implausible';
    }
    this.#doubtedSinceMs = nowMs;
    this.#doubtedTransitMs = nowMs - timeMs;
    return 'implausible';
  }

  accept(timeMs: number): void {
    this.newestMs = timeMs;
    this.#doubtedTransitMs = NaN;
  }
}
