import { checkFunction, checkNumber } from '../base/index.js';
import { PlayoutClock } from '../playout/index.js';
import type { Playhead } from './entity-track.js';
import type { SnapshotHeader } from './snapshot-format.js';

/** Says which moment of the authority's clock to show. Share one to keep entities in step with something else. */
export interface Timeline {
  /** False while `timeAt` means nothing yet. */
  readonly started?: boolean;
  /** The moment to show at `nowMs`. It is given the replica's `delayMs`, if there is one. */
  timeAt(nowMs: number, fixedDelayMs?: number): number;
  /**
   * Is called for each snapshot, with its moment on the authority's clock and the time at which it arrived. `gapMs` is
   * the time since the snapshot before it, less any time in which the authority had nothing to send.
   */
  observe?(sentMs: number, nowMs: number, gapMs: number): void;
}

/** When a replica shows what it has received. */
export interface TimelineOptions {
  /** Pins the playout delay, up to 2,000 ms. By default it adapts to the link. */
  readonly delayMs?: number;
  /** Takes the place of the replica's own estimate of the authority's clock. */
  readonly timeline?: Timeline;
}

/** Feeds snapshots to a timeline, the caller's or its own, and keeps the moment on screen. */
export class ReplicaPlayhead implements Playhead {
  shownMs = -Infinity;
  /** The header with the highest tick so far. */
  newest: SnapshotHeader | undefined;
  readonly clock = {
    intervalMs: 0,
    observe: (): void => {},
    timeAt: (nowMs: number): number => this.timeAt(nowMs) ?? -Infinity,
  };
  readonly #delayMs: number | undefined;
  #timeline: Timeline | undefined;

  constructor({ delayMs, timeline }: TimelineOptions) {
    if (timeline !== undefined) checkFunction('timeline.timeAt', timeline?.timeAt);
    this.#delayMs = delayMs === undefined ? undefined : checkNumber('delayMs', delayMs, 0, 2000);
    this.#timeline = timeline;
  }

  /** The moment to show at `nowMs`. It is undefined until the timeline has started. */
  timeAt(nowMs: number): number | undefined {
    return this.#timeline?.started === false ? undefined : this.#timeline?.timeAt(nowMs, this.#delayMs);
  }

  /** Notes a snapshot. A full one takes an unknown time to arrive, so it is used only if the clock has not started. */
  observe(header: SnapshotHeader, nowMs: number, full: boolean): void {
    const intervalMs = (this.clock.intervalMs = 1000 / header.rate);
    const sinceMs = header.timeMs - (this.newest?.timeMs ?? Infinity);
    if (!this.newest || header.tick > this.newest.tick) this.newest = header;
    if (full && this.timeAt(nowMs) !== undefined) return;
    this.#timeline ??= new PlayoutClock(intervalMs);
    this.#timeline.observe?.(header.timeMs, nowMs, Math.max(0, Math.min(sinceMs, (header.streak + 1) * intervalMs)));
  }
}
