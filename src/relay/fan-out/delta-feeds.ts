import { createEncoder, type Encoder, type FrameStore, isKeyframe } from '../../codec/index.js';
import type { Pose, Rig } from '../../pose/index.js';
import { SLOWEST_TIER, type RelayedPose } from './relayed-pose.js';

/**
 * Each tier is a feed. This one's every packet stands alone, for receivers that are in step with no other and for
 * links that lose packets: feeds share sequence numbers, so a lost change of feed would rebuild a wrong pose.
 */
export const LONE_FEED = SLOWEST_TIER + 1;
/** Receivers that wait to join a feed get a keyframe no more often than this, since the others pay for it too. */
const JOIN_PACKETS = 5;

/** One tier's encoder. */
interface Feed {
  readonly encoder: Encoder;
  /** The source's number of its last frame. */
  newest: number;
  sinceKeyframe: number;
  /** For each frame in use, the number of the one that it builds on; -1 for a keyframe. */
  readonly bases: WeakMap<RelayedPose, number>;
}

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
  entry(frame: RelayedPose, index: number, last: number): Uint8Array | undefined {
    const feed = (this.#feeds[index] ??= this.#createFeed(index));
    const entry = frame.find(index) ?? this.#encode(frame, index, feed);
    const base = feed.bases.get(frame);
    if (base === undefined) return undefined;
    if (base < 0 || last === base) return entry;
    if (feed.sinceKeyframe >= JOIN_PACKETS) feed.encoder.requestKeyframe();
    return undefined;
  }

  #createFeed(index: number): Feed {
    const keyframeInterval = index === LONE_FEED ? 1 : undefined;
    const encoder = createEncoder(this.#rig, {
      codec: 'delta',
      delivery: 'ordered',
      keyframeInterval,
    });
    return { encoder, newest: -1, sinceKeyframe: 0, bases: new WeakMap() };
  }

  #encode(frame: RelayedPose, index: number, feed: Feed): Uint8Array | undefined {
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
    feed.bases.set(frame, standsAlone ? -1 : feed.newest);
    feed.newest = frame.sequence;
    feed.sinceKeyframe = standsAlone ? 0 : feed.sinceKeyframe + 1;
    return frame.keep(index, packet);
  }
}
