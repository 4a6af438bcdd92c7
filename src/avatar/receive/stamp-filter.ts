/** A pose this far behind the newest is a replay. */
const BEHIND_MS = 1000;
/** A pose this much sooner than the link has ever delivered is damaged. */
const AHEAD_MS = 2000;
/** Refused poses that keep time with each other, this closely and for this long, are the real stream. */
const AGREEMENT_MS = 250;
const PERSUASION_MS = 1000;

/** Keeps replayed and damaged stamps off an avatar's timeline, and notices when it is the timeline that is wrong. */
export class StampFilter {
  #doubtedSinceMs = 0;
  #doubtedTransitMs = NaN;

  /** `newestMs` is the newest pose's stamp, and `latestMs` the latest that could have arrived by `nowMs`. */
  judge(timeMs: number, newestMs: number, latestMs: number, nowMs: number): 'plausible' | 'implausible' | 'restart' {
    if (newestMs === -Infinity) return 'plausible';
    if (timeMs >= newestMs - BEHIND_MS && timeMs <= latestMs + AHEAD_MS) return 'plausible';
    if (Math.abs(nowMs - timeMs - this.#doubtedTransitMs) <= AGREEMENT_MS) {
      return nowMs - this.#doubtedSinceMs >= PERSUASION_MS ? 'restart' : 'implausible';
    }
    this.#doubtedSinceMs = nowMs;
    this.#doubtedTransitMs = nowMs - timeMs;
    return 'implausible';
  }

  /** Notes that the timeline has moved on, which ends any doubt. */
  confirm(): void {
    this.#doubtedTransitMs = NaN;
  }
}
