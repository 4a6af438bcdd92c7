import { describe } from '../base/index.js';
import type { Json } from '../bits/index.js';
import type { Pose, Rig } from '../pose/index.js';

export type { Json };

/** A small JSON object that describes an avatar or a clip, such as its name and its model. */
export type Meta = { readonly [key: string]: Json | undefined };

/** What a pose's root bones are relative to: the world (null), an anchor, or a bone of another avatar. */
export type Parent = null | { readonly anchor: string } | { readonly avatar: string; readonly bone: number };

/** An event that an avatar emitted. */
export interface RecordedEvent {
  /** Its moment in the recording. */
  readonly timeMs: number;
  /** The name that was given to `emit`. */
  readonly name: string;
  /** The data that was given to `emit`. */
  readonly data: Json | undefined;
}

/** Reads a track's poses: quickest in rising order, but any order works. */
export type PoseReader = (frame: number, out: Pose) => Pose;

/** One avatar's stay with one skeleton, or one clip. An avatar that swaps rigs or comes back has several tracks. */
export interface Track {
  /** The avatar's id, or the clip's name. */
  readonly id: string;
  /** The id of the player who sent it. */
  readonly peer: string;
  /** The skeleton that its poses are of. */
  readonly rig: Rig;
  /** How its poses are kept: as exact float32 numbers, or as a codec's packets. */
  readonly storage: 'lossless' | 'packets';
  /** Frames a second if they are evenly spaced, as a clip's are. */
  readonly rate: number | undefined;
  /** How many poses it has, which is at least 1. */
  readonly frameCount: number;
  /** The moment of its first frame. */
  readonly startMs: number;
  /** When it leaves, or the recording ends. */
  readonly endMs: number;
  /** Its meta from each moment on. The first holds from the start. */
  readonly metas: readonly { readonly timeMs: number; readonly meta: Meta }[];
  /** Its parent from each frame on. The first is for frame 0. */
  readonly parents: readonly { readonly frame: number; readonly parent: Parent }[];
  /** The frames that are jumped to, with nothing shown in between. */
  readonly teleports: ReadonlySet<number>;
  /** What the avatar emitted, in order of time. */
  readonly events: readonly RecordedEvent[];
  /** What its poses take in the file, framing included. */
  readonly bytes: number;
  /** A frame's moment. A later frame never has an earlier one. */
  timeMsOf(frame: number): number;
  /** Starts a reader, which throws a `RecordingError` on a pose that does not decode. */
  openPoses(): PoseReader;
}

/** The contents of a `.pose` file. Poses stay packed until they are read. */
export interface Recording {
  /** The file's format version. */
  readonly version: number;
  /** The avatars or clips in it. */
  readonly tracks: readonly Track[];
  /** Its length. All times in it run from 0, which is its first pose, to this. */
  readonly durationMs: number;
  /** Whether the file is whole. If it is not, the recording holds what came before the first bad record. */
  readonly ending: 'complete' | 'cut-short' | 'damaged';
  /** `ending` in words, unless it is `complete`. */
  readonly warning: string | undefined;
}

/** Returns `track` if it is one, and throws otherwise. */
export function checkTrack(track: Track): Track {
  if (typeof track?.openPoses === 'function') return track;
  throw new TypeError(`track must be one of a recording's tracks, got ${describe(track)}`);
}

/** The last index from 0 to `length - 1` whose key, of keys that never fall, is at most `key`; 0 if there is none. */
export function lastAtOrBefore(length: number, keyAt: (index: number) => number, key: number): number {
  let low = 0;
  for (let high = length - 1; low < high;) {
    const middle = (low + high + 1) >>> 1;
    if (keyAt(middle) <= key) low = middle;
    else high = middle - 1;
  }
  return low;
}
