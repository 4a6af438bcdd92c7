/** A pace is measured over between one and two of these. */
const WINDOW_MS = 1000;
/** A game's stamps and its mixer's clock may be this far out of step by chance. Beyond it, the pace has changed. */
const NOISE_MS = 6;
/** Within this much over the window, the two clocks count as one. */
const SAME_MS = 1.5;

/** Measures how fast a mixer's clock runs against the poses', since games scale, pause and reverse its delta. */
export class PaceMeter {
  pace = 1;
  /** Readings of both clocks, in milliseconds: the window's start, its next start, and the last. */
  readonly #start = { poseMs: NaN, mixMs: NaN };
  readonly #next = { poseMs: NaN, mixMs: NaN };
  readonly #last = { poseMs: NaN, mixMs: NaN };

  observe(poseMs: number, mixSeconds: number): void {
    const [start, next, last] = [this.#start, this.#next, this.#last];
    const mixMs = 1000 * mixSeconds;
    if (!(Math.abs(mixMs - start.mixMs - this.pace * (poseMs - start.poseMs)) <= NOISE_MS)) {
      Object.assign(start, Object.assign(next, last));
    } else if (poseMs - next.poseMs > WINDOW_MS) {
      Object.assign(start, next);
      Object.assign(next, last);
    }
    last.poseMs = poseMs;
    last.mixMs = mixMs;
    const [elapsedMs, playedMs] = [poseMs - start.poseMs, mixMs - start.mixMs];
    if (elapsedMs > 0 && Number.isFinite(playedMs)) {
      this.pace = Math.abs(playedMs - elapsedMs) <= SAME_MS ? 1 : playedMs / elapsedMs;
    }
  }
}
