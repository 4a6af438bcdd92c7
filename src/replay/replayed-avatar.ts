import type { Rig } from '../pose/index.js';
import { lastAtOrBefore, parentAt, type RecordedEvent, type Track, TrackSampler } from '../recording/index.js';
import type { AvatarStats, Meta, RemoteAvatar, Sample } from '../room/index.js';

/** What an avatar needs of its replay. */
export interface Playhead {
  /** The moment to show at `nowMs`. */
  timeAt(nowMs: number): number;
  /** How many times it has been moved by a seek or a loop. */
  readonly jumps: number;
  onDamage(error: Error): void;
}

/** The meta that a track has at a moment. */
export function metaAt({ metas }: Track, timeMs: number): Meta {
  return metas[lastAtOrBefore(metas.length, (index) => metas[index]!.timeMs, timeMs)]!.meta;
}

/** A track's events from `fromMs` up to `toMs`, and at `toMs` too if `closed`. */
export function eventsBetween({ events }: Track, fromMs: number, toMs: number, closed: boolean): RecordedEvent[] {
  const due: RecordedEvent[] = [];
  const near = lastAtOrBefore(events.length, (index) => events[index]!.timeMs, fromMs - 1);
  for (let at = near; at < events.length && events[at]!.timeMs <= toMs; at++) {
    const event = events[at]!;
    if (event.timeMs >= fromMs && (closed || event.timeMs < toMs)) due.push(event);
  }
  return due;
}

/** An avatar of a recording, which shows whatever moment the playhead is at. */
export class ReplayedAvatar implements RemoteAvatar {
  readonly [Symbol.toStringTag] = 'RemoteAvatar';
  readonly id: string;
  readonly peer: string;
  meta: Meta;
  readonly #playhead: Playhead;
  readonly #sample: { -readonly [Key in keyof Sample]: Sample[Key] };
  #sampler: TrackSampler;
  #shownFrame = -1;
  #jumps = -1;

  constructor(track: Track, timeMs: number, playhead: Playhead) {
    this.id = track.id;
    this.peer = track.peer;
    this.meta = metaAt(track, timeMs);
    this.#playhead = playhead;
    this.#sampler = new TrackSampler(track);
    const { from, to } = this.#sampler;
    this.#sample = { from, to, amount: 0, fromParent: null, toParent: null, timeMs, jumped: true, starved: false };
  }

  get track(): Track {
    return this.#sampler.track;
  }

  set track(track: Track) {
    this.#sampler = new TrackSampler(track);
    this.#jumps = -1;
  }

  get rig(): Rig {
    return this.track.rig;
  }

  get stats(): AvatarStats {
    const { bytes, frameCount, startMs, endMs } = this.track;
    const bytesPerSecond = (1000 * bytes) / Math.max(endMs - startMs, 1);
    return {
      delayMs: 0,
      loss: 0,
      bytes: Math.round((bytes * (this.#shownFrame + 1)) / frameCount),
      bytesPerSecond,
    };
  }

  /** A recording has all its poses already, so there is nothing to wait for. */
  setDelay(): void {}

  sample(nowMs: number): Sample {
    const sample = this.#sample;
    const sampler = this.#sampler;
    sample.timeMs = this.#playhead.timeAt(nowMs);
    sample.starved = false;
    try {
      sampler.seek(sample.timeMs);
    } catch (error) {
      sample.starved = true;
      this.#playhead.onDamage(error as Error);
    }
    const frame = Math.max(sampler.fromFrame, 0);
    sample.from = sampler.from;
    sample.to = sampler.to;
    sample.amount = sample.starved ? 0 : sampler.amount;
    sample.fromParent = parentAt(this.track, frame);
    sample.toParent = parentAt(this.track, Math.max(sampler.toFrame, 0));
    sample.jumped = this.#jumps !== this.#playhead.jumps || this.#teleportsBetween(this.#shownFrame, frame);
    this.#jumps = this.#playhead.jumps;
    this.#shownFrame = frame;
    return sample;
  }

  #teleportsBetween(a: number, b: number): boolean {
    for (let frame = Math.min(a, b) + 1; frame <= Math.max(a, b); frame++) {
      if (this.track.teleports.has(frame)) return true;
    }
    return false;
  }
}
