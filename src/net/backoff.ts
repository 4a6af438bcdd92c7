import { MIN_BYTES_PER_SECOND } from './settings.js';

/** The queueing delay that is put up with on a link with no jitter. */
const TOLERATED_DELAY_MS = 25;
const MIN_WINDOW_MS = 100;
const MIN_WINDOW_SAMPLES = 3;
/** After this many cuts that left the delay as it was, the queue is not ours: the route has become longer. */
const MAX_FUTILE_CUTS = 1;
/** For this many windows after a queue, the rate creeps up. If no queue forms again, it then grows ever faster. */
const CAUTIOUS_WINDOWS = 12;
const CREEP = 0.025;
/** How far the rate may grow beyond what is being delivered. */
const HEADROOM = 3;
/** The least share of the link's capacity that the rate is cut to. */
const DEEPEST_CUT = 0.25;

/** A delay that holds less of this end's data than one packet is the link's own, and no cut would shorten it. */
const MIN_QUEUE_BYTES = 1200;

/** A spell of too much queueing delay. */
interface Congestion {
  readonly rateBefore: number;
  /** What the link is believed to carry, in bytes a second. */
  capacity: number;
  cutAtMs: number;
  queuedMs: number;
  futileCuts: number;
}

/**
 * Finds the send rate from delay alone. The least round trip of a window, less the least ever, is time spent in a
 * queue. When that passes what jitter explains, the rate drops below what was delivered, until the queue has drained.
 * Loss plays no part, because on a radio link it says nothing about the rate.
 */
export class Backoff {
  bytesPerSecond: number;
  /** Whether the latest round trip was longer than jitter explains. */
  queueing = false;
  /** Delay of this end's own making, which no cut would shorten. */
  ownDelayMs = (): number => 0;
  readonly #limit: number;
  #congestion: Congestion | undefined;
  #calmWindows = 0;

  #baseMs = Infinity;
  #lastMs = 0;
  #lastStepMs = 0;
  /** Jitter, from second differences, so that a queue that steadily fills or drains does not pass for it. */
  #noiseMs = 0;
  #samples = 0;

  #windowStartMs = 0;
  #windowFirstSentAtMs = 0;
  #windowLeastMs = Infinity;
  #windowSamples = 0;
  #windowBytes = 0;

  constructor(limitBytesPerSecond: number) {
    this.#limit = this.bytesPerSecond = limitBytesPerSecond;
  }

  /** Forgets the delays of the last route. */
  reroute(): void {
    this.#baseMs = Infinity;
    this.#samples = 0;
  }

  onDelivered(bytes: number): void {
    this.#windowBytes += bytes;
  }

  /** `ordered` says that the sample came over a stream, where each loss stalls all behind it for a round trip or more. */
  onRoundTrip(roundTripMs: number, sentAtMs: number, nowMs: number, ordered: boolean): void {
    this.#observe(roundTripMs);
    const toleratedMs = TOLERATED_DELAY_MS + 2 * this.#noiseMs + this.ownDelayMs();
    this.queueing = roundTripMs - this.#baseMs > toleratedMs;
    if (this.#samples === 1) return this.#startWindow(nowMs);
    if (this.#windowSamples++ === 0) this.#windowFirstSentAtMs = sentAtMs;
    this.#windowLeastMs = Math.min(this.#windowLeastMs, roundTripMs);
    const elapsedMs = nowMs - this.#windowStartMs;
    if (this.#windowSamples < MIN_WINDOW_SAMPLES || elapsedMs < Math.max(MIN_WINDOW_MS, this.#baseMs / 2)) return;

    const spell = this.#congestion;
    const queuedMs = this.#windowLeastMs - this.#baseMs;
    const deliveredPerSecond = (1000 * this.#windowBytes) / elapsedMs;
    const isQueued = queuedMs > toleratedMs + (ordered ? this.#baseMs : 0);
    if (isQueued && !spell && (queuedMs * deliveredPerSecond) / 1000 < MIN_QUEUE_BYTES) return this.#startWindow(nowMs);
    if (isQueued) this.#slowDown(queuedMs, deliveredPerSecond, nowMs);
    // No cut drains a queue this fast, so the delay was a hiccup of the link's. A stream has too few samples to tell.
    else if (spell && !ordered && spell.queuedMs - queuedMs > (1 - DEEPEST_CUT) * elapsedMs) this.#dismiss(spell);
    else this.#speedUp(deliveredPerSecond, elapsedMs);
    this.#startWindow(nowMs);
  }

  #observe(roundTripMs: number): void {
    const stepMs = roundTripMs - this.#lastMs;
    if (++this.#samples > 2) {
      // One jump in the delay is not jitter, so a single sample can only add so much.
      const noiseMs = Math.min(0.6 * Math.abs(stepMs - this.#lastStepMs), 3 * this.#noiseMs + TOLERATED_DELAY_MS);
      this.#noiseMs += (noiseMs - this.#noiseMs) / Math.min(this.#samples, 16);
    }
    this.#lastMs = roundTripMs;
    this.#lastStepMs = stepMs;
    this.#baseMs = Math.min(this.#baseMs, roundTripMs);
  }

  #startWindow(nowMs: number): void {
    this.#windowStartMs = nowMs;
    this.#windowLeastMs = Infinity;
    this.#windowSamples = this.#windowBytes = 0;
  }

  #slowDown(queuedMs: number, deliveredPerSecond: number, nowMs: number): void {
    const rate = this.bytesPerSecond;
    const spell = (this.#congestion ??= { rateBefore: rate, capacity: 0, cutAtMs: nowMs, queuedMs, futileCuts: 0 });
    const growthMs = queuedMs - spell.queuedMs;
    const steadyMs = 3 + this.#noiseMs / 2;
    spell.queuedMs = queuedMs;
    const draining = growthMs < -steadyMs;
    if (draining || this.#windowFirstSentAtMs <= spell.cutAtMs) {
      // The last cut is working, or has not been felt yet. Meanwhile the link is busy, and shows what it can carry.
      const measured = Math.min(spell.rateBefore, deliveredPerSecond);
      if (!draining || measured > spell.capacity) spell.capacity = (measured + (spell.capacity || measured)) / 2;
    } else if (growthMs > steadyMs || spell.futileCuts++ < MAX_FUTILE_CUTS) {
      spell.capacity = Math.min(rate, deliveredPerSecond);
      spell.cutAtMs = nowMs;
    } else {
      this.#baseMs += queuedMs;
      return this.#dismiss(spell);
    }
    // Low enough to drain the queue in about a second.
    this.#setRate(spell.capacity * Math.max(DEEPEST_CUT, Math.min(0.9, 1 - queuedMs / 1000)));
  }

  /** Undoes the cuts of a spell that was not of this end's making. */
  #dismiss(spell: Congestion): void {
    this.#calmWindows = CAUTIOUS_WINDOWS;
    this.#congestion = undefined;
    this.#setRate(spell.rateBefore);
  }

  #speedUp(deliveredPerSecond: number, elapsedMs: number): void {
    const rate = this.bytesPerSecond;
    if (this.#congestion) {
      this.#setRate(0.9 * this.#congestion.capacity);
      this.#congestion = undefined;
      this.#calmWindows = 0;
      return;
    }
    // Sparse traffic makes for long windows, which count double.
    this.#calmWindows += elapsedMs > 3 * MIN_WINDOW_MS ? 2 : 1;
    const growth = Math.min(2, 1 + CREEP * Math.max(1, this.#calmWindows - CAUTIOUS_WINDOWS));
    this.#setRate(Math.min(growth * rate, Math.max(rate, HEADROOM * deliveredPerSecond)));
  }

  #setRate(bytesPerSecond: number): void {
    this.bytesPerSecond = Math.max(MIN_BYTES_PER_SECOND, Math.min(this.#limit, bytesPerSecond));
  }
}
