import { PlayoutClock, STALL_MS, TICK_MS, unwrapTime } from '../playout/index.js';

/** How fast the offset follows a sender's drift, and a link that has grown slower by more than jitter explains. */
const DRIFT_SHARE = 0.002;
const CATCH_UP_SHARE = 0.05;
const JITTER_MS = 30;

/** Puts a sender's moments on the host's clock. Poses keep their spacing, and none lies in the future. */
export class SenderClock {
  readonly #clock = new PlayoutClock(0);
  #offsetMs = Infinity;
  #heardAtMs = 0;

  /** On the sender's clock. */
  unwrap(wireTime: number, nowMs: number): number {
    return this.#clock.started ? unwrapTime(wireTime, this.#clock.latestAt(nowMs)) : wireTime * TICK_MS;
  }

  /** Notes the arrival of a pose. */
  observe(sentMs: number, nowMs: number): void {
    this.#clock.observe(sentMs, nowMs, 0);
    const floorMs = nowMs - this.#clock.latestAt(nowMs);
    const errorMs = floorMs - this.#offsetMs;
    const stepMs = (nowMs - this.#heardAtMs) * (errorMs > JITTER_MS ? CATCH_UP_SHARE : DRIFT_SHARE);
    this.#offsetMs = errorMs < stepMs || errorMs > STALL_MS ? floorMs : this.#offsetMs + stepMs;
    this.#heardAtMs = nowMs;
  }

  /** The host's time for a moment on the sender's clock. */
  toHost(sentMs: number, nowMs: number): number {
    return this.#clock.started ? sentMs + this.#offsetMs : nowMs;
  }
}
