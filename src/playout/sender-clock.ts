import { TICK_MS, unwrapTime } from './wire-time.js';

/** Data this late comes from a stall. No delay is added to cover it. */
export const STALL_MS = 500;
/** A fastest transit that is further than this above the last shows a new route rather than jitter. */
export const ROUTE_CHANGE_MS = 30;

/** Arrivals are summed up in buckets of this length, so that a burst counts once and an arrival costs O(1). */
const BUCKET_MS = 250;
/** The fastest transit of this many buckets stands for the link's latency plus the offset between the clocks. */
const FLOOR_BUCKETS = 4;
/**
 * How fast `toLocal` follows a rise in the floor, as a share of the time that passes: slowly for drift between the
 * clocks, and faster for a new route.
 */
const DRIFT_SHARE = 0.002;
const CATCH_UP_SHARE = 0.05;

/**
 * Estimates a sender's clock from the arrival of its stamps. A transit is arrival time minus send time, so it includes
 * the unknown offset between the two clocks. The floor is the fastest recent transit.
 */
export class SenderClock {
  protected floorMs = Infinity;
  protected bucketFloorMs = Infinity;
  /** How many buckets have been closed. */
  protected buckets = 0;
  readonly #floors: number[] = [];
  #bucketEndMs = -Infinity;
  #smoothFloorMs = Infinity;
  #heardAtMs = 0;

  /** Whether anything has been observed. Until then the times that it gives mean nothing. */
  get started(): boolean {
    return this.floorMs < Infinity;
  }

  /** The latest moment on the sender's clock that could have arrived by `nowMs`. */
  latestAt(nowMs: number): number {
    return this.started ? nowMs - this.floorMs : Infinity;
  }

  /** The moment on the sender's clock that a time on the wire stands for. */
  unwrap(wireTime: number, nowMs: number): number {
    return this.started ? unwrapTime(wireTime, this.latestAt(nowMs)) : wireTime * TICK_MS;
  }

  /** The local time for a moment on the sender's clock. Moments keep their spacing, and none lies in the future. */
  toLocal(sentMs: number, nowMs: number): number {
    return this.started ? sentMs + this.#smoothFloorMs : nowMs;
  }

  /** Notes an arrival. */
  observe(sentMs: number, nowMs: number, _gapMs?: number): void {
    if (nowMs >= this.#bucketEndMs) {
      if (this.bucketFloorMs < Infinity) this.closeBucket();
      this.#bucketEndMs = nowMs + BUCKET_MS;
      this.bucketFloorMs = Infinity;
    }
    this.bucketFloorMs = Math.min(this.bucketFloorMs, nowMs - sentMs);
    this.floorMs = Math.min(this.floorMs, nowMs - sentMs);

    const errorMs = this.floorMs - this.#smoothFloorMs;
    const stepMs = (nowMs - this.#heardAtMs) * (errorMs > ROUTE_CHANGE_MS ? CATCH_UP_SHARE : DRIFT_SHARE);
    this.#smoothFloorMs = errorMs < stepMs || errorMs > STALL_MS ? this.floorMs : this.#smoothFloorMs + stepMs;
    this.#heardAtMs = nowMs;
  }

  /** Forgets the sender, for one whose clock has started again. */
  reset(): void {
    this.#floors.length = this.buckets = 0;
    this.floorMs = this.bucketFloorMs = this.#smoothFloorMs = Infinity;
    this.#bucketEndMs = -Infinity;
  }

  protected closeBucket(): void {
    this.#floors[this.buckets++ % FLOOR_BUCKETS] = this.bucketFloorMs;
    this.floorMs = Math.min(...this.#floors);
  }
}
