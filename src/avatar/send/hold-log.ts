import type { HoldReason } from '../room.js';

/** A narrow link holds poses back in some frames and not in others, so a reason stands for this long. */
const STANDS_MS = 1000;

/** Remembers why poses were last held back, for the room's stats. */
export class HoldLog {
  reason: HoldReason | undefined;
  #heldAtMs = -Infinity;

  /** Notes why poses are held back at `nowMs`, if they are. */
  note(reason: HoldReason | undefined, nowMs: number): void {
    if (reason) this.#heldAtMs = nowMs;
    this.reason = reason ?? (nowMs - this.#heldAtMs < STANDS_MS ? this.reason : undefined);
  }
}
