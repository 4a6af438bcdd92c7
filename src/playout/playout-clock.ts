/** Arrivals are summed up in buckets of this length, so that a burst counts once and an arrival costs O(1). */
const BUCKET_MS = 250;
/** The fastest transit of this many buckets stands for the link's latency plus the offset between the clocks. */
const FLOOR_BUCKETS = 4;
const WAIT_BUCKETS = 32;
/** The delay covers all but this many of the recent buckets' waits: a lone hiccup is not worth lasting lag. */
const IGNORED_WAITS = 2;
/** So much delay takes seconds to gain and a skip to shed, so it is kept while even one recent wait needed it. */
const KEPT_MS = 120;
/** For this many buckets a link is new, and a wait of up to this many intervals is short. */
const LEARNING_BUCKETS = 12;
const LEARNT_INTERVALS = 4;
/** On top of the measured wait: a little always, and a share of the jitter, since a few seconds miss its worst. */
const MARGIN_MS = 3;
const JITTER_MARGIN = 0.5;
/** A bucket whose fastest transit is further than this above the floor shows a new route rather than jitter. */
const ROUTE_CHANGE_MS = 30;
/** An error above this is cut at once, since steering would take seconds. */
const SNAP_MS = 250;

/** Data this late comes from a stall. No delay is added to cover it. */
export const STALL_MS = 500;

/** Moves towards `targetMs`: playback slows by at most 10% to gain delay, and quickens by at most 4% to shed it. */
function steer(offsetMs: number, targetMs: number, elapsedMs: number): number {
  const errorMs = targetMs - offsetMs;
  if (errorMs > 2 * SNAP_MS || errorMs < -SNAP_MS) return targetMs;
  if (errorMs > 0) return offsetMs + Math.min(errorMs, elapsedMs * Math.min(0.1, errorMs / 200));
  return offsetMs + Math.max(errorMs, elapsedMs * Math.max(-0.04, errorMs / 1500));
}

/**
 * Estimates a sender's clock from arrivals, and says which moment of it to show. Streams that share one are on one
 * timeline, with a delay that suits the slowest of them.
 *
 * A transit is arrival time minus send time, so it includes the unknown offset between the clocks. A wait is how old
 * the newest frame had grown when the next one came: the least delay that would have hidden that gap.
 */
export class PlayoutClock {
  /** The expected time between frames. */
  readonly intervalMs: number;
  /** How much later than the fastest recent frame a frame usually arrives. */
  jitterMs = 0;

  readonly #floors: number[] = [];
  readonly #waits: number[] = [];
  #floorMs = Infinity;
  #waitMs = 0;
  #earlyWaitMs = 0;
  #buckets = 0;

  #bucketEndMs = -Infinity;
  #bucketFloorMs = Infinity;
  #bucketWaitMs = -Infinity;
  #bucketTransitsMs = 0;
  #bucketCount = 0;

  #steeredAtMs = -Infinity;
  #shownOffsetMs = 0;
  #arrivalOffsetMs = 0;

  constructor(intervalMs: number) {
    this.intervalMs = intervalMs;
  }

  /** Whether anything has been observed. Until then the times that it gives mean nothing. */
  get started(): boolean {
    return this.#floorMs < Infinity;
  }

  /** How long a frame waits between its usual arrival and being shown. */
  get delayMs(): number {
    return this.#shownOffsetMs - this.#arrivalOffsetMs;
  }

  /** Add this to a time on the sender's clock to get the local time at which it usually arrives. */
  get arrivalOffsetMs(): number {
    return this.#arrivalOffsetMs;
  }

  /** The latest moment on the sender's clock that could have arrived by `nowMs`, going by the fastest recent frame. */
  latestAt(nowMs: number): number {
    return this.started ? nowMs - this.#floorMs : Infinity;
  }

  /** Notes an arrival. `gapMs` is the time since the stream's newest frame, or 0 if nothing was waiting for this one. */
  observe(sentMs: number, nowMs: number, gapMs: number): void {
    if (nowMs >= this.#bucketEndMs) this.#startBucket(nowMs);
    const transitMs = nowMs - sentMs;
    this.#bucketFloorMs = Math.min(this.#bucketFloorMs, transitMs);
    this.#floorMs = Math.min(this.#floorMs, transitMs);
    if (gapMs > 0) this.#bucketWaitMs = Math.max(this.#bucketWaitMs, transitMs + gapMs);
    this.#bucketTransitsMs += transitMs;
    this.#bucketCount++;
    if (this.#buckets > 0) return;
    // The first arrivals may be a backlog, so they set the offsets outright.
    this.#arrivalOffsetMs = this.#floorMs;
    this.#shownOffsetMs = this.#targetMs;
  }

  /** The moment to show at `nowMs`, on the sender's clock. With `fixedDelayMs`, the delay does not adapt. */
  timeAt(nowMs: number, fixedDelayMs?: number): number {
    const elapsedMs = nowMs - this.#steeredAtMs;
    if (elapsedMs > 0 && this.started) {
      this.#steeredAtMs = nowMs;
      const stepMs = Math.min(elapsedMs, 60_000);
      this.#shownOffsetMs = steer(this.#shownOffsetMs, this.#targetMs, stepMs);
      this.#arrivalOffsetMs = steer(this.#arrivalOffsetMs, this.#floorMs + this.jitterMs, stepMs);
    }
    return nowMs - (fixedDelayMs === undefined ? this.#shownOffsetMs : this.#arrivalOffsetMs + fixedDelayMs);
  }

  /** Forgets the sender, for one whose clock has started again. */
  reset(): void {
    this.#floors.length =
      this.#waits.length =
      this.#buckets =
      this.#bucketCount =
      this.#earlyWaitMs =
      this.jitterMs =
        0;
    this.#floorMs = Infinity;
    this.#bucketEndMs = -Infinity;
  }

  get #targetMs(): number {
    const waitMs = this.#waits.length < LEARNING_BUCKETS ? Math.max(this.#waitMs, this.#shortWaitMs) : this.#waitMs;
    return this.#floorMs + waitMs + MARGIN_MS + JITTER_MARGIN * this.jitterMs;
  }

  /** The longest short wait so far. On a new link it counts at once, with nothing yet to call it a lone hiccup by. */
  get #shortWaitMs(): number {
    const waitMs = this.#bucketWaitMs - this.#floorMs;
    return Math.max(this.#earlyWaitMs, waitMs <= LEARNT_INTERVALS * this.intervalMs ? waitMs : 0);
  }

  #startBucket(nowMs: number): void {
    if (this.#bucketCount > 0) this.#closeBucket();
    // Until waits are measured, allow for a display whose frames do not divide the interval.
    if (this.#waits.length < 2) this.#waitMs = 1.25 * this.intervalMs;
    this.#bucketEndMs = nowMs + BUCKET_MS;
    this.#bucketFloorMs = Infinity;
    this.#bucketWaitMs = -Infinity;
    this.#bucketTransitsMs = this.#bucketCount = 0;
  }

  #closeBucket(): void {
    this.#earlyWaitMs = this.#shortWaitMs;
    this.#floors[this.#buckets++ % FLOOR_BUCKETS] = this.#bucketFloorMs;
    this.#floorMs = Math.min(...this.#floors);
    const floorMs = Math.max(this.#floorMs, this.#bucketFloorMs - ROUTE_CHANGE_MS);
    const waitMs = this.#bucketWaitMs - floorMs;
    const lateMs = this.#bucketTransitsMs / this.#bucketCount - floorMs;
    if (waitMs > STALL_MS + this.intervalMs || lateMs > STALL_MS) return;
    this.jitterMs += (lateMs - this.jitterMs) / Math.min(this.#buckets + 1, 8);
    if (waitMs === -Infinity) return;
    if (this.#waits.push(waitMs) > WAIT_BUCKETS) this.#waits.shift();
    const usualMs = largestBut(this.#waits, Math.min(IGNORED_WAITS, this.#waits.length >> 1));
    const keptMs = Math.min(this.#waitMs, largestBut(this.#waits, 0));
    // A new link's waits come from rigs and backlogs, which do not recur.
    const isSettled = this.#buckets > LEARNING_BUCKETS + WAIT_BUCKETS;
    this.#waitMs = isSettled && keptMs - usualMs > KEPT_MS ? keptMs : usualMs;
  }
}

/** The largest of `values` once the `ignored` largest, at most two, are set aside. */
function largestBut(values: readonly number[], ignored: number): number {
  let first = 0;
  let second = 0;
  let third = 0;
  for (const value of values) {
    third = Math.max(third, Math.min(second, value));
    second = Math.max(second, Math.min(first, value));
    first = Math.max(first, value);
  }
  return ignored === 0 ? first : ignored === 1 ? second : third;
}
