import { TICK_MS } from '../../playout/index.js';
import { HEARTBEAT_MS } from '../limits.js';

/** With no pose from the game for this long, the avatar counts as standing still. */
const IDLE_MS = 250;
/** A pose stamped this far before the last means that the game's clock has started again. */
const REWIND_MS = 250;
/** A heartbeat may go this early, or a timer of one second that fired a little soon would skip a beat. */
const SLACK_MS = 10;
/** The longest that a prop at rest stays quiet. Stamps wrap on the wire, so a much older one would look like a new one. */
const RESTING_MS = 256_000;

/** Stamps an avatar's messages, and says when one that stands still must repeat its pose. */
export class Heartbeat {
  /** The stamp of the game's last pose. */
  poseMs = -Infinity;
  /** On the room's clock: the last update. */
  updatedAtMs = 0;
  readonly #intervalMs: number;
  readonly #isProp: boolean;
  /** The stamp of the last message. */
  #sentMs = -Infinity;
  /** How long to stay quiet after the last message if nothing changes. Zero while moving. */
  #quietMs = 0;
  #isHastened = false;
  /** On the room's clock: the update that followed the game's last pose. */
  #posedAtMs: number | undefined;

  constructor(intervalMs: number, isProp: boolean) {
    this.#isProp = isProp;
    this.#intervalMs = intervalMs;
  }

  /** Whether a pose with this stamp means that the game's clock has started again. */
  isRewind(timeMs: number): boolean {
    // A paused clock also falls behind the heartbeats' stamps, but it repeats the stamp of its last pose.
    return timeMs < this.#sentMs - REWIND_MS && timeMs !== this.poseMs;
  }

  /** Whether a pose that has not changed is to be sent all the same. */
  isDue(timeMs: number): boolean {
    return this.#isHastened || timeMs - this.#sentMs >= this.#quietMs - SLACK_MS;
  }

  /** Makes a pose due now. */
  hasten(): void {
    this.#isHastened = true;
  }

  notePose(timeMs: number): void {
    if (this.isRewind(timeMs)) this.#sentMs = -Infinity;
    this.poseMs = timeMs;
    this.#posedAtMs = undefined;
  }

  /** Notes an update of the room. While the game gives no poses, it returns the stamp that one would have now. */
  noteUpdate(nowMs: number): number | undefined {
    this.#posedAtMs ??= nowMs;
    // Idleness is judged at the last update, since after a stall this one may come just before a fresh pose.
    const isIdle = this.updatedAtMs - this.#posedAtMs > IDLE_MS + this.#intervalMs;
    this.updatedAtMs = nowMs;
    return isIdle ? this.poseMs + nowMs - this.#posedAtMs : undefined;
  }

  /** Notes a message, and gives its stamp, which is later than any before. */
  stamp(timeMs: number, still: boolean, mayBeLost: boolean): number {
    // Where packets get lost, the final pose is repeated at growing intervals, until they reach the heartbeat's.
    // A room may have hundreds of props, so their intervals grow faster once the first few repeats have gone.
    const longestMs = this.#isProp ? RESTING_MS : HEARTBEAT_MS;
    const growth = this.#quietMs < HEARTBEAT_MS / 4 || !this.#isProp ? 2 : 8;
    const backOffMs = Math.min(longestMs, growth * this.#quietMs || this.#intervalMs / 2);
    this.#quietMs = !still ? 0 : mayBeLost ? backOffMs : longestMs;
    this.#isHastened = false;
    return (this.#sentMs = Math.max(timeMs, this.#sentMs + TICK_MS));
  }
}
