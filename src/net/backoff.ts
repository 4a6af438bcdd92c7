import { MIN_BYTES_PER_SECOND } from './settings.js';

/** The queueing delay that is put up with on a link with no jitter. */
const TOLERATED_DELAY_MS = 25;
const MIN_WINDOW_MS = 100;
const MIN_WINDOW_SAMPLES = 3;
/** After this many cuts that left the delay as it was, the queue is not ours: the route has become longer. */
const MAX_FUTILE_CUTS = 2;
/** How far the rate may grow beyond what is being delivered. */
const HEADROOM = 3;

/**
 * Finds the send rate from delay alone. The least round trip of a window, less the least ever, is time spent in a
 * queue. When that passes what jitter explains, the rate drops below what was delivered, until the queue has drained.
 * Loss plays no part, because on a radio link it says nothing about the rate.
 */
export class Backoff {
  bytesPerSecond: number;
  readonly #limit: number;
  #baseMs = Infinity;
  #lastMs = 0;
  /** Jitter, from the falls between samples only, so that a growing queue does not pass for it. */
  #noiseMs = 0;
  #samples = 0;

  #windowStartMs = -Infinity;
  #windowLeastMs = Infinity;
  #windowSamples = 0;
  #windowBytes = 0;

  #cutAtMs = -Infinity;
  #rateBeforeCuts = 0;
  /** The queueing delay of the last window, if that was too long. */
  #queuedMs: number | undefined;
  #futileCuts = 0;
  #calmWindows = 0;

  constructor(limitBytesPerSecond: number) {
    this.#limit = this.bytesPerSecond = limitBytesPerSecond;
  }

  /** Forgets the delays of the last route. */
  reroute(): void {
    this.#baseMs = this.#windowLeastMs = Infinity;
    this.#samples = this.#windowSamples = 0;
    this.#queuedMs = undefined;
  }

  onDelivered(bytes: number): void {
    this.#windowBytes += bytes;
  }

  /** `ordered` says that the sample came over a stream, where each loss stalls all behind it for a round trip or more. */
  onRoundTrip(roundTripMs: number, sentAtMs: number, nowMs: number, ordered: boolean): void {
    if (this.#samples++ === 0) this.#startWindow(nowMs);
    else this.#noiseMs += (2 * Math.max(0, this.#lastMs - roundTripMs) - this.#noiseMs) / Math.min(this.#samples, 16);
    this.#lastMs = roundTripMs;
    this.#baseMs = Math.min(this.#baseMs, roundTripMs);
    // What left before the last cut says nothing about whether that cut was enough.
    if (sentAtMs < this.#cutAtMs) return;
    this.#windowLeastMs = Math.min(this.#windowLeastMs, roundTripMs);
    const elapsedMs = nowMs - this.#windowStartMs;
    if (++this.#windowSamples < MIN_WINDOW_SAMPLES || elapsedMs < Math.max(MIN_WINDOW_MS, this.#baseMs)) return;

    const queuedMs = this.#windowLeastMs - this.#baseMs;
    const deliveredPerSecond = (1000 * this.#windowBytes) / elapsedMs;
    const toleratedMs = TOLERATED_DELAY_MS + 3 * this.#noiseMs + (ordered ? 2 * this.#baseMs : 0);
    if (queuedMs > toleratedMs) this.#slowDown(queuedMs, deliveredPerSecond, nowMs);
    else this.#speedUp(deliveredPerSecond);
    this.#startWindow(nowMs);
  }

  #startWindow(nowMs: number): void {
    this.#windowStartMs = nowMs;
    this.#windowLeastMs = Infinity;
    this.#windowSamples = this.#windowBytes = 0;
  }

  #slowDown(queuedMs: number, deliveredPerSecond: number, nowMs: number): void {
    const growthMs = queuedMs - (this.#queuedMs ?? -Infinity);
    const steadyMs = 3 + this.#noiseMs / 2;
    if (this.#queuedMs === undefined) {
      this.#rateBeforeCuts = this.bytesPerSecond;
      this.#futileCuts = 0;
    }
    this.#queuedMs = queuedMs;
    this.#calmWindows = 0;
    if (growthMs < -steadyMs) return;
    if (growthMs <= steadyMs && ++this.#futileCuts > MAX_FUTILE_CUTS) {
      this.#baseMs += queuedMs;
      this.bytesPerSecond = this.#rateBeforeCuts;
      this.#queuedMs = undefined;
      return;
    }
    // Low enough to drain the queue in about a second.
    const share = Math.max(0.5, Math.min(0.9, 1 - queuedMs / 1000));
    this.bytesPerSecond = Math.max(MIN_BYTES_PER_SECOND, share * Math.min(this.bytesPerSecond, deliveredPerSecond));
    this.#cutAtMs = nowMs;
  }

  /** Gently at first, near the rate that was too much, and then ever faster. */
  #speedUp(deliveredPerSecond: number): void {
    this.#queuedMs = undefined;
    const growth = Math.min(2, 1 + 0.02 * ++this.#calmWindows);
    const ceiling = Math.max(this.bytesPerSecond, HEADROOM * deliveredPerSecond);
    this.bytesPerSecond = Math.min(this.#limit, ceiling, growth * this.bytesPerSecond);
  }
}
