import type { FrameStore } from '../../codec/index.js';

/** Loss is that of about the last hundred poses. */
const LOSS_DECAY = 0.99;
const RATE_WINDOW_MS = 1000;

/** Counts an avatar's bytes, and its loss from the gaps in its sequence numbers. */
export class ArrivalMeter {
  bytes = 0;
  bytesPerSecond = 0;
  /** How many poses have not come, in all. It falls again when a pose that was overtaken arrives. */
  missing = 0;
  /** The run of sequence numbers that is being counted, and the highest of them. */
  #run: object | undefined;
  #newest = 0;
  #expected = 0;
  #arrived = 0;
  #windowStartMs: number | undefined;
  #windowStartBytes = 0;

  get loss(): number {
    return this.#expected > this.#arrived ? 1 - this.#arrived / this.#expected : 0;
  }

  /** Counts the pose that `frames` accepted last. */
  countPose({ accepted, stream }: FrameStore): void {
    const before = stream === this.#run ? this.#newest : accepted - 1;
    this.#run = stream;
    this.#newest = Math.max(before, accepted);
    this.missing += this.#newest - before - 1;
    this.#expected = this.#expected * LOSS_DECAY + this.#newest - before;
    this.#arrived = this.#arrived * LOSS_DECAY + 1;
  }

  update(nowMs: number): void {
    const elapsedMs = nowMs - (this.#windowStartMs ??= nowMs);
    if (elapsedMs < RATE_WINDOW_MS) return;
    this.bytesPerSecond = (1000 * (this.bytes - this.#windowStartBytes)) / elapsedMs;
    this.#windowStartMs = nowMs;
    this.#windowStartBytes = this.bytes;
  }
}
