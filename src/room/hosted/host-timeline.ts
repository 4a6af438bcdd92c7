import { PlayoutClock, TICK_MS, unwrapTime } from '../../playout/index.js';
import type { Timeline } from '../../state/index.js';

/** A pose waits up to a tick at the host, and the next is a tick behind it. */
const COVERED_TICKS = 2;

/** How far the room's clock is ahead of the link's. */
export interface ClockSkew {
  aheadMs: number;
}

/** The host's clock, which stamps entities and poses alike, as one connection sees it. It runs on the link's clock. */
export class HostTimeline implements Timeline {
  readonly #clock: PlayoutClock;

  constructor(rate: number, wireTime: number, nowMs: number) {
    this.#clock = new PlayoutClock(1000 / rate);
    this.observe(wireTime * TICK_MS, nowMs, 0);
  }

  timeAt(nowMs: number, fixedDelayMs?: number): number {
    return this.#clock.timeAt(nowMs, fixedDelayMs);
  }

  latestAt(nowMs: number): number {
    return this.#clock.latestAt(nowMs);
  }

  observe(sentMs: number, nowMs: number, gapMs: number): void {
    this.#clock.observe(sentMs, nowMs, Math.max(gapMs, COVERED_TICKS * this.#clock.intervalMs));
  }

  observeBundle(wireTime: number, nowMs: number): void {
    this.observe(unwrapTime(wireTime, this.latestAt(nowMs)), nowMs, 0);
  }
}

/**
 * Shows an avatar at the timeline's moment, unless its poses come too late for that: it then falls behind alone, so
 * that one player's poor link, or a distant avatar's low rate, delays nothing else. It runs on the room's clock.
 */
export class AvatarClock extends PlayoutClock {
  readonly #timeline: HostTimeline;
  readonly #skew: ClockSkew;
  #heldBackMs = 0;

  constructor(rate: number, timeline: HostTimeline, skew: ClockSkew, linkMs: number) {
    super(1000 / rate);
    this.#timeline = timeline;
    this.#skew = skew;
    super.observe(timeline.latestAt(linkMs), linkMs, 0);
  }

  override get delayMs(): number {
    return super.delayMs + this.#heldBackMs;
  }

  override get arrivalOffsetMs(): number {
    return super.arrivalOffsetMs + this.#skew.aheadMs;
  }

  override latestAt(nowMs: number): number {
    return this.#timeline.latestAt(nowMs - this.#skew.aheadMs);
  }

  override observe(sentMs: number, nowMs: number, gapMs: number): void {
    // A pose that nothing waited for may be an old one, of an avatar that has long stood still.
    const countedMs = gapMs > 0 ? sentMs : Math.max(sentMs, this.latestAt(nowMs) - this.intervalMs);
    super.observe(countedMs, nowMs - this.#skew.aheadMs, gapMs);
  }

  override timeAt(nowMs: number, fixedDelayMs?: number): number {
    const linkMs = nowMs - this.#skew.aheadMs;
    const ownMs = super.timeAt(linkMs, fixedDelayMs);
    if (fixedDelayMs !== undefined) return ownMs;
    const shownMs = Math.min(ownMs, this.#timeline.timeAt(linkMs));
    this.#heldBackMs = ownMs - shownMs;
    return shownMs;
  }

  /** A sender's clock may start again, but the host's, which restamps its poses, never does. */
  override reset(): void {}
}
