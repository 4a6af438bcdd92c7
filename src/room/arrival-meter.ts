import { unwrapSequence } from '../bits/index.js';
import { POSE_SEQUENCE_BITS } from '../codec/index.js';

/** Loss is that of about the last hundred poses. */
const LOSS_DECAY = 0.99;
const RATE_WINDOW_MS = 1000;

/** Counts an avatar's bytes, and its loss from the gaps in its sequence numbers. */
export class ArrivalMeter {
  bytes = 0;
  bytesPerSecond = 0;
  #newest: number | undefined;
  #expected = 0;
  #arrived = 0;
  #windowStartMs: number | undefined;
  #windowStartBytes = 0;

  get loss(): number {
    return this.#expected > this.#arrived ? 1 - this.#arrived / this.#expected : 0;
  }

  countPose(wireSequence: number): void {
    const newest = this.#newest ?? wireSequence - 1;
    const sequence = unwrapSequence(wireSequence, POSE_SEQUENCE_BITS, newest);
    this.#newest = Math.max(newest, sequence);
    this.#expected = this.#expected * LOSS_DECAY + this.#newest - newest;
    this.#arrived = this.#arrived * LOSS_DECAY + 1;
  }

  /** For a stream whose sequence numbers start again. */
  restart(): void {
    this.#newest = undefined;
  }

  update(nowMs: number): void {
    const elapsedMs = nowMs - (this.#windowStartMs ??= nowMs);
    if (elapsedMs < RATE_WINDOW_MS) return;
    this.bytesPerSecond = (1000 * (this.bytes - this.#windowStartBytes)) / elapsedMs;
    this.#windowStartMs = nowMs;
    this.#windowStartBytes = this.bytes;
  }
}
