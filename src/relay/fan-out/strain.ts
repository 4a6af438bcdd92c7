import { SLOWEST_TIER } from './relayed-pose.js';

const WINDOW_MS = 500;
/** Fewer encodings than this in a second, were there no strain, are not what keeps a host from its ticks. */
const NOTABLE_ENCODINGS = 2000;
/** The level drops after this long with time to spare. Each drop that has to be taken back doubles the wait. */
const MIN_CALM_MS = 4000;
const MAX_CALM_MS = 64_000;
/** Rounds that begin this share of a tick late, on average, show that there is no time to spare. */
const LATE_SHARE = 0.15;

/**
 * Notices that the host is too busy for a round at every tick. It then gives up distant avatars' poses, which each
 * cost an encoding, to keep the ticks for near ones, whose senders' own packets serve.
 */
export class Strain {
  /** How many tiers slower every avatar goes that is not at full rate. */
  level = 0;
  /** How long the host may lately have kept a packet waiting, beyond the usual. */
  delayMs = 0;
  readonly #tickMs: number;
  #windowStartMs: number | undefined;
  #encodedBefore = 0;
  #rounds = 0;
  #totalLateMs = 0;
  #mostLateMs = 0;
  #calmSinceMs = 0;
  #calmMs = MIN_CALM_MS;
  #easedAtMs = -Infinity;

  constructor(tickMs: number) {
    this.#tickMs = tickMs;
  }

  /** Notes a round that began `lateMs` after its time. `encoded` is the host's running total. */
  noteRound(nowMs: number, lateMs: number, encoded: number): void {
    this.#rounds++;
    this.#totalLateMs += lateMs;
    this.#mostLateMs = Math.max(this.#mostLateMs, lateMs);
    // A ping waits on its way out, and its answer on the way in.
    this.delayMs = Math.max(this.delayMs, 2 * lateMs);
    const elapsedMs = nowMs - (this.#windowStartMs ??= nowMs);
    if (elapsedMs < WINDOW_MS) return;

    const unstrainedEncodings = (2 ** this.level * 1000 * (encoded - this.#encodedBefore)) / elapsedMs;
    const meanLateMs = unstrainedEncodings < NOTABLE_ENCODINGS ? 0 : this.#totalLateMs / this.#rounds;
    if (meanLateMs > LATE_SHARE * this.#tickMs) this.#calmSinceMs = nowMs;
    if (meanLateMs > 2 * LATE_SHARE * this.#tickMs) this.#raise(nowMs);
    else if (this.level > 0 && nowMs - this.#calmSinceMs >= this.#calmMs) {
      this.level--;
      this.#calmSinceMs = this.#easedAtMs = nowMs;
    }
    this.delayMs = Math.max(this.delayMs / 2, 2 * this.#mostLateMs);
    this.#windowStartMs = nowMs;
    this.#encodedBefore = encoded;
    this.#rounds = this.#totalLateMs = this.#mostLateMs = 0;
  }

  #raise(nowMs: number): void {
    if (this.level === 0 && nowMs - this.#easedAtMs > MAX_CALM_MS) this.#calmMs = MIN_CALM_MS;
    if (nowMs - this.#easedAtMs < MIN_CALM_MS) this.#calmMs = Math.min(2 * this.#calmMs, MAX_CALM_MS);
    this.level = Math.min(this.level + 1, SLOWEST_TIER - 1);
  }
}
