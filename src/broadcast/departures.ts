import type { Uptime } from '../base/index.js';
import { unwrapTime } from '../playout/index.js';
import { EVERY_SLOT } from './packet-format.js';
import { remember } from './remember.js';

/** How long a departed avatar's last pose is remembered. Stamps wrap on the wire, so much older ones cannot be compared. */
const REPLAY_MS = 600_000;

/** A peer's id, and the transport's word on who sends it. */
export interface Address {
  readonly id: number;
  readonly from: string | undefined;
}

/** Where an avatar had got to when it left. A later stream may have turned its clock back. */
export interface LastPose {
  readonly stream: number;
  readonly timeMs: number;
}

const keyOf = ({ id, from }: Address, slot: number): string => `${id} ${slot} ${from}`;

/** Who has left a broadcast room, so that a packet which was still on its way does not bring them back. */
export class Departures {
  readonly #uptime: Uptime;
  /** Until when each goodbye holds. */
  readonly #goodbyes = new Map<string, number>();
  readonly #lastPoses = new Map<string, LastPose & { readonly untilMs: number }>();

  constructor(uptime: Uptime) {
    this.#uptime = uptime;
  }

  /** Notes a goodbye, for one slot or every one. */
  add(peer: Address, slot: number, untilMs: number): void {
    remember(this.#goodbyes, keyOf(peer, slot), untilMs);
  }

  hasLeft(peer: Address, slot: number, nowMs: number): boolean {
    const holds = (gone: number): boolean => nowMs < (this.#goodbyes.get(keyOf(peer, gone)) ?? -Infinity);
    return holds(EVERY_SLOT) || holds(slot);
  }

  addLastPose(peer: Address, slot: number, last: LastPose): void {
    for (const [key, { untilMs }] of this.#lastPoses) {
      if (untilMs >= this.#uptime.ms) break;
      this.#lastPoses.delete(key);
    }
    // Deleted first, so that the table stays in the order in which its entries expire.
    this.#lastPoses.delete(keyOf(peer, slot));
    remember(this.#lastPoses, keyOf(peer, slot), { ...last, untilMs: this.#uptime.ms + REPLAY_MS });
  }

  /** Whether a pose is from before its avatar last left. */
  isReplay(peer: Address, slot: number, stream: number, wireTime: number): boolean {
    const last = this.#lastPoses.get(keyOf(peer, slot));
    if (!last || this.#uptime.ms > last.untilMs || stream > last.stream) return false;
    const ageMs = last.timeMs - unwrapTime(wireTime, last.timeMs);
    return ageMs >= 0 && ageMs < REPLAY_MS;
  }

  clear(): void {
    this.#goodbyes.clear();
    this.#lastPoses.clear();
  }
}
