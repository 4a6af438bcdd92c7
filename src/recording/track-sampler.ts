import { checkNumber } from '../base/index.js';
import { blendPoses, type Pose, type Rig } from '../pose/index.js';
import { RECORDING_LIMITS, RecordingError } from './file-format.js';
import { lastAtOrBefore, type Parent, type PoseReader, type Track } from './recording.js';

/** The most floats that are unpacked into one clip: 512 MiB, or over two hours of 72 bones at 30 Hz. */
export const MAX_CLIP_FLOATS = 2 ** 27;
const MAX_CLIP_FRAMES = 2 ** 21;

/** Throws unless a clip of `frameCount` poses is within the limit. */
export function checkClipSize(rig: Rig, frameCount: number): void {
  const most = Math.min(Math.floor(MAX_CLIP_FLOATS / rig.poseLength), MAX_CLIP_FRAMES);
  if (frameCount <= most) return;
  throw new RecordingError(
    'too-large',
    `a clip of this rig may have at most ${most} frames, and this has ${frameCount}`,
  );
}

/** The poses of a span of time, `rate` a second from its start. */
export function sampleEvenly(rig: Rig, seconds: number, rate: number, poseAt: (seconds: number) => Pose): Pose[] {
  checkNumber('rate', rate, RECORDING_LIMITS.minRate, RECORDING_LIMITS.maxRate);
  // Key times are float32, so a clip of exactly n frames may fall a hair short of them.
  const frameCount = Math.floor(seconds * rate + 1e-3 + seconds * rate * 2 ** -23) + 1;
  checkClipSize(rig, frameCount);
  return Array.from({ length: frameCount }, (_, frame) => poseAt(Math.min(frame / rate, seconds)));
}

/** What the roots of a frame are relative to. */
export function parentAt({ parents }: Track, frame: number): Parent {
  return parents[lastAtOrBefore(parents.length, (index) => parents[index]!.frame, frame)]!.parent;
}

/** Whether nothing lies between a frame and the one before: it is a teleport, or in another parent's space. */
export function jumpsAt(track: Track, frame: number): boolean {
  return frame > 0 && (track.teleports.has(frame) || parentAt(track, frame) !== parentAt(track, frame - 1));
}

/** Finds the two frames around a moment. Playing forward, it decodes each frame once. */
export class TrackSampler {
  from: Pose;
  to: Pose;
  /** How far the moment is from `from` to `to`. It is 0 before a teleport, and outside the track. */
  amount = 0;
  fromFrame = -1;
  toFrame = -1;
  readonly track: Track;
  readonly #read: PoseReader;

  constructor(track: Track) {
    this.track = track;
    this.#read = track.openPoses();
    this.from = track.rig.rest.slice();
    this.to = track.rig.rest.slice();
  }

  seek(timeMs: number): this {
    const { frameCount, timeMsOf, teleports } = this.track;
    // A moment that is a rounding error before a frame counts as that frame's.
    const frame = lastAtOrBefore(frameCount, timeMsOf, timeMs + 1e-6);
    if (frame !== this.fromFrame) this.#load(frame, frame + 1 < frameCount && !teleports.has(frame + 1));
    const sinceMs = timeMs - timeMsOf(frame);
    this.amount = this.toFrame > frame && sinceMs > 1e-6 ? sinceMs / (timeMsOf(this.toFrame) - timeMsOf(frame)) : 0;
    return this;
  }

  /** The pose of the moment last sought, in the space of `fromFrame`. */
  blend(out: Pose): Pose {
    const { track, from, to, amount } = this;
    if (amount > 0 && !jumpsAt(track, this.toFrame)) blendPoses(track.rig, from, to, amount, out);
    else out.set(from);
    return out;
  }

  #load(frame: number, blends: boolean): void {
    if (frame === this.toFrame) this.from.set(this.to);
    else this.#read(frame, this.from);
    this.fromFrame = this.toFrame = frame;
    this.to.set(this.from);
    if (!blends) return;
    this.#read(frame + 1, this.to);
    this.toFrame = frame + 1;
  }
}
