import type { Publisher } from '../avatar/index.js';

/** With nobody asking for a clip for this long, everybody has it. It outlasts an asker's wait before asking again. */
const QUIET_MS = 600;
/** Where packets get lost, a few asks in a row may be. */
const LOSSY_QUIET_MS = 1600;
/** On a slow route the wait grows, up to this. An ask that comes later than this is a newcomer's. */
const MAX_QUIET_MS = 3000;

/**
 * Says when a broadcast room's receivers have a clip. Nobody confirms one, so silence has to: whenever a clip is asked
 * for or on its way, poses are coded without it, and nobody is sent a pose that they cannot show.
 */
export class ClipPacer {
  readonly #publisher: () => Publisher;
  readonly #isLossy: () => boolean;
  /** The last clip that this room listed, until somebody asks for it. */
  #listed: { readonly hash: number; readonly atMs: number } | undefined;
  /** The longest that it has taken from listing a clip to the first ask for it. */
  #slowestAskMs = 0;

  constructor(publisher: () => Publisher, isLossy: () => boolean) {
    this.#publisher = publisher;
    this.#isLossy = isLossy;
  }

  /** How long after it was last mentioned a clip may be used. */
  get quietMs(): number {
    return Math.min(MAX_QUIET_MS, Math.max(this.#isLossy() ? LOSSY_QUIET_MS : QUIET_MS, 1.5 * this.#slowestAskMs));
  }

  onListed(hash: number, nowMs: number): void {
    this.#listed = { hash, atMs: nowMs };
  }

  /** Somebody has asked for a clip, of this room or of another that uses it too. */
  onAsked(hash: number, nowMs: number): void {
    if (hash === this.#listed?.hash) {
      const tookMs = nowMs - this.#listed.atMs;
      if (tookMs < MAX_QUIET_MS) this.#slowestAskMs = Math.max(this.#slowestAskMs, tookMs);
      this.#listed = undefined;
    }
    this.onPart(hash, nowMs);
  }

  /** A part of a clip has been sent, by this room or another. */
  onPart(hash: number, nowMs: number): void {
    this.#publisher().setClipUsable(hash, nowMs + this.quietMs);
  }

  /** This room has sent a clip's last part. On an ordered link its next pose arrives after that. */
  onSent(hash: number, nowMs: number): void {
    if (!this.#isLossy()) this.#publisher().setClipUsable(hash, nowMs);
  }
}
