import { SequenceRing } from '../../bits/index.js';
import type { AvatarEvent } from '../messages.js';
import { ROOM_LIMITS } from '../limits.js';

/** An avatar's events, each once and in time order, until their moments are shown. */
export class EventQueue {
  readonly #seen = new SequenceRing<true>(ROOM_LIMITS.pendingEvents);
  readonly #pending: { readonly timeMs: number; readonly event: AvatarEvent }[] = [];
  readonly #onOverflow: () => void;

  /** `onOverflow` is called when the oldest event has had to make way. */
  constructor(onOverflow: () => void) {
    this.#onOverflow = onOverflow;
  }

  /** Returns false for a repeat. */
  add(event: AvatarEvent, timeMs: number): boolean {
    if (this.#seen.get(event.sequence) || !this.#seen.set(event.sequence, true)) return false;
    const before = this.#pending.findLastIndex(
      (other) => other.timeMs < timeMs || (other.timeMs === timeMs && other.event.sequence < event.sequence),
    );
    this.#pending.splice(before + 1, 0, { timeMs, event });
    if (this.#pending.length > ROOM_LIMITS.pendingEvents) {
      this.#pending.shift();
      this.#onOverflow();
    }
    return true;
  }

  /** The earliest event at or before `timeMs`. */
  takeDue(timeMs: number): AvatarEvent | undefined {
    return this.#pending.length > 0 && this.#pending[0]!.timeMs <= timeMs ? this.#pending.shift()!.event : undefined;
  }
}
