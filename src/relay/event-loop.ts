import { ReentryGuard } from '../base/index.js';

/** The latest time that a host has been given, and the door through which all of its work comes. */
export class EventLoop {
  nowMs = -Infinity;
  readonly #guard = new ReentryGuard();

  /** Runs `work` at `nowMs`. A link or a bus may call back in meanwhile, and that work then waits its turn. */
  run(nowMs: number, work: () => void): void {
    if (nowMs > this.nowMs) this.nowMs = nowMs;
    this.#guard.run(work);
  }

  /** As `run`, for bytes that are the caller's again when this returns. */
  receive(nowMs: number, bytes: Uint8Array, take: (bytes: Uint8Array) => void): void {
    const own = this.#guard.busy ? new Uint8Array(bytes) : bytes;
    this.run(nowMs, () => take(own));
  }
}
