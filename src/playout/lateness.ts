import { TICK_MS, unwrapTime } from './wire-time.js';

/** A stamp this far behind the one before means that the sender's clock has started again. */
const REWIND_MS = 250;
/** Two clocks drift apart by less than this share of the time that passes. */
const DRIFT_SHARE = 0.0005;
/** A measurement is out of date after this long. */
const FRESH_MS = 1500;

/**
 * Measures how much longer a sender's stamps take to arrive than they did at their fastest. That is the time which they
 * spend in queues on the way here.
 */
export class Lateness {
  #floorMs = Infinity;
  #lastSentMs = -Infinity;
  #latenessMs = 0;
  #heardAtMs = -Infinity;

  /** Notes an arrival, and gives its lateness. */
  observe(wireTime: number, nowMs: number): number {
    const sentMs = this.#floorMs < Infinity ? unwrapTime(wireTime, nowMs - this.#floorMs) : wireTime * TICK_MS;
    if (sentMs < this.#lastSentMs - REWIND_MS) this.#floorMs = Infinity;
    this.#lastSentMs = sentMs;
    const transitMs = nowMs - sentMs;
    this.#floorMs = Math.min(transitMs, this.#floorMs + DRIFT_SHARE * (nowMs - this.#heardAtMs));
    this.#heardAtMs = nowMs;
    return (this.#latenessMs = transitMs - this.#floorMs);
  }

  /** The lateness of the last arrival. Undefined unless that was recent. */
  at(nowMs: number): number | undefined {
    return nowMs - this.#heardAtMs < FRESH_MS ? this.#latenessMs : undefined;
  }
}
