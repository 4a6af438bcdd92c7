import { createEncoder, type Encoder, type FrameStore, isKeyframe } from '../codec/index.js';
import type { Pose, Rig } from '../pose/index.js';
import { SLOWEST_TIER, type SourceFrame } from './source-frame.js';

/** The feed whose every packet stands alone, for receivers that are in step with no other. */
export const LONE_FEED = 2 * (SLOWEST_TIER + 1);
/** Receivers that wait to join a feed get a keyframe no more often than this, since the others pay for it too. */
const JOIN_PACKETS = 5;

/** One tier's encoder for one kind of link. */
interface Feed {
  readonly encoder: Encoder;
  /** The source's numbers of its last frame, and of its last keyframe. */
  newest: number;
  keyframe: number;
  sinceKeyframe: number;
  /** For each frame in use, the number of the one that it builds on; -1 for a keyframe. */
  readonly bases: WeakMap<SourceFrame, number>;
}

/** The number of the feed for a tier. Where packets may be lost, they build on keyframes alone. */
export const feedOf = (tier: number, ordered: boolean): number => 2 * tier + (ordered ? 0 : 1);

/** The `delta` codec cannot be recoded, so each tier's poses are encoded again, once for all its receivers. */
export class DeltaFeeds {
  readonly #rig: Rig;
  readonly #store: FrameStore;
  readonly #pose: Pose;
  readonly #onEncode: () => void;
  readonly #feeds: (Feed | undefined)[] = [];

  constructor(rig: Rig, store: FrameStore, onEncode: () => void) {
    this.#rig = rig;
    this.#store = store;
    this.#pose = new Float32Array(rig.poseLength);
    this.#onEncode = onEncode;
  }

  /** The entry of `frame` in a feed, for a receiver whose last frame from it was `last`. Undefined if it cannot follow. */
  entry(frame: SourceFrame, index: number, last: number): Uint8Array | undefined {
    const ordered = index % 2 === 0;
    const feed = (this.#feeds[index] ??= this.#createFeed(index, ordered));
    const entry = frame.find(index) ?? this.#encode(frame, index, feed, ordered);
    const base = feed.bases.get(frame);
    if (base === undefined) return undefined;
    if (base < 0 || (ordered ? last === base : last >= base)) return entry;
    if (feed.sinceKeyframe >= JOIN_PACKETS) feed.encoder.requestKeyframe();
    return undefined;
  }

  #createFeed(index: number, ordered: boolean): Feed {
    const keyframeInterval = index === LONE_FEED ? 1 : undefined;
    const encoder = createEncoder(this.#rig, {
      codec: 'delta',
      delivery: ordered ? 'ordered' : 'lossy',
      keyframeInterval,
    });
    return { encoder, newest: -1, keyframe: -1, sinceKeyframe: 0, bases: new WeakMap() };
  }

  #encode(frame: SourceFrame, index: number, feed: Feed, ordered: boolean): Uint8Array | undefined {
    if (frame.sequence < feed.newest && index !== LONE_FEED) return undefined;
    if (!this.#store.restore(frame.sequence, this.#pose)) return undefined;
    let packet: Uint8Array;
    try {
      packet = feed.encoder.encode(this.#pose);
    } catch {
      // A sender's deltas can add up to a pose that no encoder would take.
      return undefined;
    }
    this.#onEncode();
    const standsAlone = isKeyframe(packet);
    feed.bases.set(frame, standsAlone ? -1 : ordered ? feed.newest : feed.keyframe);
    feed.newest = frame.sequence;
    feed.sinceKeyframe = standsAlone ? 0 : feed.sinceKeyframe + 1;
    if (standsAlone) feed.keyframe = frame.sequence;
    return frame.keep(index, packet);
  }
}
