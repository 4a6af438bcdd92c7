/** Stamps that part from the clock by more than this at once have leapt, as they do when a level starts again. */
const LEAP_MS = 250;
/** The share of a smaller difference that each capture takes up, so that even steps stay even. */
const GAIN = 0.05;

/** Relates the game's stamps on its poses, such as a physics step's time, to the room's clock. */
export class StampClock {
  /** The stamps less the clock: at the last capture, and smoothed. */
  #lastOffsetMs = 0;
  #steadyOffsetMs = 0;

  /** Notes a capture. */
  observe(stampMs: number, nowMs: number): void {
    this.#lastOffsetMs = stampMs - nowMs;
    const errorMs = this.#lastOffsetMs - this.#steadyOffsetMs;
    this.#steadyOffsetMs += Math.abs(errorMs) > LEAP_MS ? errorMs : GAIN * errorMs;
  }

  /** The stamp for `nowMs`, which an event needs in order to land among the poses. */
  stampAt(nowMs: number): number {
    return nowMs + this.#lastOffsetMs;
  }

  /** A stamp's moment on the room's clock, where a recording has the other players' poses too. */
  toRoomTime(stampMs: number): number {
    return stampMs - this.#steadyOffsetMs;
  }
}
