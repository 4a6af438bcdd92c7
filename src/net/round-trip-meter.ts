import { BULK, type LinkEstimate, STREAM } from './link-estimate.js';

const MIN_WINDOW_MS = 100;
const MIN_WINDOW_SAMPLES = 3;
/** A window this long has waited enough for its samples. */
const LONG_WINDOW_MS = 350;
/** After a silence this long the link may have stalled, and what was delivered in it is not its capacity. */
const SILENCE_MS = 700;
/** Data that is overdue by this much has met a stall or a long queue, and more would only grow stale behind it. */
const OVERDUE_MS = 350;
/** A link counts as carrying bulk data for this long after the last of it was delivered. */
const BULK_MS = 1000;

/** Turns a connection's round trips into readings for its estimate. The least of a window, less the least ever, is queue. */
export class RoundTripMeter {
  /** Whether the latest round trip was longer than jitter explains. */
  queueing = false;
  /** Delay that is not on the way out, so that no cut would shorten it. */
  ownDelayMs = (): number => 0;
  readonly #estimate: LinkEstimate;

  #baseMs = Infinity;
  #lastMs = 0;
  #lastStepMs = 0;
  /** Jitter, from second differences, so that a queue that steadily fills or drains does not pass for it. */
  #noiseMs = 0;
  #samples = 0;
  #sampledAtMs = 0;
  #wasSilent = false;
  #bulkAtMs = -Infinity;

  #windowStartMs = 0;
  #windowFirstSentAtMs = 0;
  #windowLeastMs = Infinity;
  #windowSamples = 0;
  #windowBytes = 0;

  constructor(estimate: LinkEstimate) {
    this.#estimate = estimate;
  }

  /** How long data may go unconfirmed before the link counts as stalled. */
  get patienceMs(): number {
    return 2 * this.#baseMs + OVERDUE_MS + 2 * this.#noiseMs + this.ownDelayMs();
  }

  /** Forgets the delays of the last route. */
  reroute(): void {
    this.#baseMs = Infinity;
    this.#samples = 0;
  }

  onDelivered(bytes: number, isBulk: boolean, nowMs: number): void {
    this.#windowBytes += bytes;
    if (isBulk) this.#bulkAtMs = nowMs;
  }

  /** `ordered` says that the sample came over a stream, where each loss stalls all behind it for a round trip or more. */
  onRoundTrip(roundTripMs: number, sentAtMs: number, nowMs: number, ordered: boolean): void {
    this.#observe(roundTripMs);
    const outwardMs = roundTripMs - this.ownDelayMs();
    this.queueing = outwardMs - this.#baseMs > BULK.toleratedMs + 2 * this.#noiseMs;
    // A second silence before the next reading is no stall, but a link that is very slow or has little to carry.
    const isSilent = nowMs - this.#sampledAtMs > SILENCE_MS;
    const hasStalled = isSilent && !this.#wasSilent;
    this.#wasSilent ||= isSilent;
    this.#sampledAtMs = nowMs;
    if (this.#samples === 1 || hasStalled) return this.#startWindow(nowMs);
    if (this.#windowSamples++ === 0) this.#windowFirstSentAtMs = sentAtMs;
    this.#windowLeastMs = Math.min(this.#windowLeastMs, outwardMs);
    const elapsedMs = nowMs - this.#windowStartMs;
    const minSamples = MIN_WINDOW_SAMPLES - (elapsedMs >= LONG_WINDOW_MS ? 1 : 0);
    if (this.#windowSamples < minSamples || elapsedMs < Math.max(MIN_WINDOW_MS, this.#baseMs / 2)) return;

    const queuedMs = this.#windowLeastMs - this.#baseMs;
    const reading = {
      queuedMs,
      elapsedMs,
      noiseMs: this.#noiseMs,
      retryMs: ordered ? Math.max(1, this.#baseMs) : 0,
      deliveredPerSecond: (1000 * this.#windowBytes) / elapsedMs,
      sentAtMs: this.#windowFirstSentAtMs,
      temper: nowMs - this.#bulkAtMs < BULK_MS ? BULK : STREAM,
    };
    if (this.#estimate.take(reading, nowMs)) this.#baseMs += queuedMs;
    this.#wasSilent = isSilent;
    this.#startWindow(nowMs);
  }

  #observe(roundTripMs: number): void {
    const stepMs = roundTripMs - this.#lastMs;
    if (++this.#samples > 2) {
      // One jump in the delay is not jitter, so a single sample can only add so much.
      const noiseMs = Math.min(0.6 * Math.abs(stepMs - this.#lastStepMs), 3 * this.#noiseMs + BULK.toleratedMs);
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
}
