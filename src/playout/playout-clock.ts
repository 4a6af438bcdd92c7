import { ROUTE_CHANGE_MS, SenderClock, STALL_MS } from './sender-clock.js';

/** How many buckets' longest waits are remembered: about eight seconds' worth. */
const WAIT_BUCKETS = 32;
/** The delay covers all but this many of the recent buckets' waits: a lone hiccup is not worth lasting lag. */
const IGNORED_WAITS = 2;
/**
 * A delay that is this far above the usual wait takes seconds to build up and a visible skip to shed. So it is kept for
 * as long as even one recent wait needed it.
 */
const KEPT_MS = 120;
/**
 * A link counts as new for this many buckets. Meanwhile a wait of up to this many intervals raises the delay at once.
 */
const LEARNING_BUCKETS = 12;
const LEARNT_INTERVALS = 4;
/**
 * The delay is the measured wait plus this margin, plus this share of the jitter, since a few seconds of arrivals do
 * not show the jitter at its worst.
 */
const MARGIN_MS = 3;
const JITTER_MARGIN = 0.5;
/**
 * The clock jumps when the delay is this much too long, or twice this much too short, since steering would take
 * seconds.
 */
const SNAP_MS = 250;

/** Two gaps in a row that are this long, and within this factor of each other, are the stream's pace and no outage. */
const SLOW_GAP_MS = 200;
const PACE_FACTOR = 1.7;
const SLOWEST_PACE_MS = 2500;

/** Moves towards `targetMs`: playback slows by at most 10% to gain delay, and quickens by at most 4% to shed it. */
function steer(offsetMs: number, targetMs: number, elapsedMs: number): number {
  const errorMs = targetMs - offsetMs;
  if (errorMs > 2 * SNAP_MS || errorMs < -SNAP_MS) return targetMs;
  if (errorMs > 0) return offsetMs + Math.min(errorMs, elapsedMs * Math.min(0.1, errorMs / 200));
  return offsetMs + Math.max(errorMs, elapsedMs * Math.max(-0.04, errorMs / 1500));
}

/** How a playout clock differs from that of a lone stream. */
export interface PlayoutOptions {
  /** Every arrival counts as having been awaited for at least this long. */
  readonly minGapMs?: number;
  /**
   * The clock of a host that stamps this stream and others. The stream is shown at the leader's moment unless its
   * frames come too late for that. It then falls behind alone, so a poor link or a low rate delays nothing else.
   */
  readonly leader?: PlayoutClock;
}

/**
 * Says which moment of a sender's clock to show. Streams that share one are on one timeline, with a delay that suits
 * the slowest of them.
 *
 * A wait is how old the newest frame had grown when the next one came: the least delay that would have hidden that gap.
 */
export class PlayoutClock extends SenderClock {
  /** The expected time between frames. */
  readonly intervalMs: number;
  /** How much later than the fastest recent frame a frame usually arrives. */
  jitterMs = 0;

  readonly #minGapMs: number;
  readonly #leader: PlayoutClock | undefined;
  readonly #waits: number[] = [];
  /** The wait that the delay is meant to cover. */
  #waitMs = 0;
  /** The longest short wait in the buckets that have been closed. */
  #earlyWaitMs = 0;

  /** The time between frames while a host or a narrow link thins them, or else 0. */
  #paceMs = 0;
  /** The last gap between two frames, and the sender's time at which it ended. */
  #gapMs = 0;
  #gapEndMs = -Infinity;

  #bucketWaitMs = -Infinity;
  #bucketTransitsMs = 0;
  #bucketCount = 0;

  #steeredAtMs = -Infinity;
  /** The local time less the moment to show. It is steered towards `#targetMs`. */
  #shownOffsetMs = 0;
  #arrivalOffsetMs = 0;
  /** How much further back the leader's moment lay than this clock's own, when it was last asked. */
  #heldBackMs = 0;

  constructor(intervalMs: number, { minGapMs = 0, leader }: PlayoutOptions = {}) {
    super();
    this.intervalMs = intervalMs;
    this.#minGapMs = minGapMs;
    this.#leader = leader;
  }

  /** How long a frame waits between its usual arrival and being shown. */
  get delayMs(): number {
    return this.#shownOffsetMs - this.#arrivalOffsetMs + this.#heldBackMs;
  }

  /** Add this to a time on the sender's clock to get the local time at which it usually arrives. */
  get arrivalOffsetMs(): number {
    return this.#arrivalOffsetMs;
  }

  override latestAt(nowMs: number): number {
    return this.#leader ? this.#leader.latestAt(nowMs) : super.latestAt(nowMs);
  }

  /** Notes an arrival. `gapMs` is the time since the stream's newest frame, or 0 if nothing was waiting for this one. */
  override observe(stampMs: number, nowMs: number, gapMs: number): void {
    // A frame that nothing waited for may be the old pose of an avatar that has long stood still, which a host passes
    // on. Its age says nothing about the link.
    const sentMs = this.#leader && gapMs === 0 ? Math.max(stampMs, this.latestAt(nowMs) - this.intervalMs) : stampMs;
    super.observe(sentMs, nowMs);
    // Until waits are measured, allow for a display whose frames do not divide the interval.
    if (this.#waits.length < 2) this.#waitMs = 1.25 * this.intervalMs;
    if (sentMs - this.#gapEndMs > gapMs / 2 && gapMs > 0) this.#noteGap(gapMs, sentMs);
    const transitMs = nowMs - sentMs;
    const awaitedMs = Math.max(gapMs, this.#minGapMs);
    if (awaitedMs > 0) this.#bucketWaitMs = Math.max(this.#bucketWaitMs, transitMs + awaitedMs);
    this.#bucketTransitsMs += transitMs;
    this.#bucketCount++;
    if (this.buckets > 0) return;
    // The first arrivals may be a backlog, so they set the offsets outright.
    this.#arrivalOffsetMs = this.floorMs;
    this.#shownOffsetMs = this.#targetMs;
  }

  /** The moment to show at `nowMs`, on the sender's clock. With `fixedDelayMs`, the delay does not adapt. */
  timeAt(nowMs: number, fixedDelayMs?: number): number {
    const elapsedMs = nowMs - this.#steeredAtMs;
    if (elapsedMs > 0 && this.started) {
      this.#steeredAtMs = nowMs;
      const stepMs = Math.min(elapsedMs, 60_000);
      this.#shownOffsetMs = steer(this.#shownOffsetMs, this.#targetMs, stepMs);
      this.#arrivalOffsetMs = steer(this.#arrivalOffsetMs, this.floorMs + this.jitterMs, stepMs);
    }
    if (fixedDelayMs !== undefined) return nowMs - (this.#arrivalOffsetMs + fixedDelayMs);
    const ownMs = nowMs - this.#shownOffsetMs;
    const shownMs = this.#leader ? Math.min(ownMs, this.#leader.timeAt(nowMs)) : ownMs;
    this.#heldBackMs = ownMs - shownMs;
    return shownMs;
  }

  override reset(): void {
    // A player's clock may start again, but a host's never does.
    if (this.#leader) return;
    super.reset();
    this.#waits.length = this.#earlyWaitMs = this.jitterMs = this.#paceMs = this.#gapMs = 0;
    this.#gapEndMs = -Infinity;
    this.#emptyBucket();
  }

  protected override closeBucket(): void {
    this.#earlyWaitMs = this.#shortWaitMs;
    super.closeBucket();
    const floorMs = Math.max(this.floorMs, this.bucketFloorMs - ROUTE_CHANGE_MS);
    const waitMs = this.#bucketWaitMs - floorMs;
    const lateMs = this.#bucketTransitsMs / this.#bucketCount - floorMs;
    this.#emptyBucket();
    if (waitMs > STALL_MS + Math.max(this.intervalMs, this.#paceMs) || lateMs > STALL_MS) return;
    this.jitterMs += (lateMs - this.jitterMs) / Math.min(this.buckets + 1, 8);
    if (waitMs === -Infinity) return;
    if (this.#waits.push(waitMs) > WAIT_BUCKETS) this.#waits.shift();
    const usualMs = largestBut(this.#waits, Math.min(IGNORED_WAITS, this.#waits.length >> 1));
    const keptMs = Math.min(this.#waitMs, largestBut(this.#waits, 0));
    // A new link's waits come from rigs and backlogs, which do not recur.
    const isSettled = this.buckets > LEARNING_BUCKETS + WAIT_BUCKETS;
    this.#waitMs = isSettled && keptMs - usualMs > KEPT_MS ? keptMs : usualMs;
  }

  get #targetMs(): number {
    const waitMs = this.#waits.length < LEARNING_BUCKETS ? Math.max(this.#waitMs, this.#shortWaitMs) : this.#waitMs;
    return this.floorMs + Math.max(waitMs, this.#paceMs) + MARGIN_MS + JITTER_MARGIN * this.jitterMs;
  }

  /**
   * The longest short wait so far. A new link has too few waits to tell a lone hiccup from the rule, so it covers this.
   */
  get #shortWaitMs(): number {
    const waitMs = this.#bucketWaitMs - this.floorMs;
    return Math.max(this.#earlyWaitMs, waitMs <= LEARNT_INTERVALS * this.intervalMs ? waitMs : 0);
  }

  /**
   * Learns the stream's pace from its gaps. Streams that share the clock have the same gap, which counts only once.
   */
  #noteGap(gapMs: number, endMs: number): void {
    const [shorterMs, longerMs] = [Math.min(gapMs, this.#gapMs), Math.max(gapMs, this.#gapMs)];
    const isPace = shorterMs > SLOW_GAP_MS && longerMs < Math.min(PACE_FACTOR * shorterMs, SLOWEST_PACE_MS);
    const paceMs = isPace ? longerMs : longerMs <= SLOW_GAP_MS ? 0 : this.#paceMs;
    // The waits of a pace that has passed would keep their delay for many seconds.
    if (paceMs < this.#paceMs / PACE_FACTOR) this.#waits.length = this.#earlyWaitMs = 0;
    this.#paceMs = paceMs;
    this.#gapMs = gapMs;
    this.#gapEndMs = endMs;
  }

  #emptyBucket(): void {
    this.#bucketWaitMs = -Infinity;
    this.#bucketTransitsMs = this.#bucketCount = 0;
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
