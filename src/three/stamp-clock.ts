/** Stamps that go back by this much, or gain this much on the clock in one step, have leapt, as at a new level. */
const LEAP_MS = 250;
/** Stamps that stay this far behind have been paused. */
const PAUSE_MS = 500;
/** A smaller difference is taken up over about this long, and a long frame counts as a short one. */
const SETTLE_MS = 250;
const MAX_FRAME_MS = 50;
/** The most of a step that settling may take away, so that moments keep rising. */
const MAX_STEP_SHARE = 0.9;

/** Relates the game's stamps on its poses, such as a physics step's time, to the room's clock. */
export class StampClock {
  /** The last capture, on both clocks. */
  #stampMs = NaN;
  #nowMs = NaN;
  /** The stamps less the clock, smoothed so that even steps stay even. */
  #offsetMs = 0;

  /** Notes a capture. */
  observe(stampMs: number, nowMs: number): void {
    const stepMs = stampMs - this.#stampMs;
    const elapsedMs = nowMs - this.#nowMs;
    // That of the capture before, since the first step after a hitch is far behind only until the others have run.
    const errorMs = this.#stampMs - this.#nowMs - this.#offsetMs;
    const isContinuous = stepMs > -LEAP_MS && stepMs - elapsedMs < LEAP_MS;
    const isCatchingUp = stepMs > 2 * elapsedMs;
    if (isContinuous && (errorMs > -PAUSE_MS || isCatchingUp)) {
      const settledMs = (errorMs * Math.min(elapsedMs, MAX_FRAME_MS)) / SETTLE_MS;
      this.#offsetMs += Math.min(settledMs, MAX_STEP_SHARE * Math.max(stepMs, 0));
    } else this.#offsetMs = stampMs - nowMs;
    this.#stampMs = stampMs;
    this.#nowMs = nowMs;
  }

  /** The stamp for `nowMs`, which an event needs in order to land among the poses. */
  stampAt(nowMs: number): number {
    return nowMs + (this.#stampMs - this.#nowMs || 0);
  }

  /** A stamp's moment on the room's clock, where a recording has the other players' poses too. */
  toRoomTime(stampMs: number): number {
    return stampMs - this.#offsetMs;
  }
}
