import type { Pose } from '../pose/index.js';
import { checkClipSize, jumpsAt, type Track } from '../recording/index.js';

/** A jump takes this long in a clip, since keys cannot share a time. */
const JUMP_SECONDS = 0.001;

/** Poses to blend between, at times that rise strictly even as float32. */
export interface Keys {
  readonly times: Float32Array;
  /** The first and last of `times`. */
  readonly ends: Float32Array;
  readonly poses: readonly Pose[];
}

/** A track's frames as keys, in seconds from `zeroMs`. A teleport or a change of parent holds the last pose, then jumps. */
export function trackKeys(track: Track, zeroMs: number, onFrame?: () => void): Keys {
  checkClipSize(track.rig, track.frameCount);
  const read = track.openPoses();
  const times: number[] = [];
  const poses: Pose[] = [];
  const add = (seconds: number, pose: Pose): void => {
    const time = Math.fround(seconds);
    if (time !== times.at(-1)) times.push(time);
    poses[times.length - 1] = pose;
  };
  for (let frame = 0; frame < track.frameCount; frame++) {
    const seconds = (track.timeMsOf(frame) - zeroMs) / 1000;
    if (jumpsAt(track, frame) && seconds - JUMP_SECONDS > times.at(-1)!) add(seconds - JUMP_SECONDS, poses.at(-1)!);
    add(seconds, read(frame, new Float32Array(track.rig.poseLength)));
    onFrame?.();
  }
  return { times: Float32Array.from(times), ends: Float32Array.of(times[0]!, times.at(-1)!), poses };
}

/** `size` floats of each pose from `offset` on, times `factor`. What never changes keeps only its first and last key. */
export function channelKeys(keys: Keys, offset: number, size: number, factor = 1): [Float32Array, Float32Array] {
  const values = new Float32Array(size * keys.poses.length);
  keys.poses.forEach((pose, key) => {
    for (let i = 0; i < size; i++) values[size * key + i] = pose[offset + i]! * factor;
  });
  const constant = values.every((value, at) => value === values[at % size]);
  return constant && keys.times.length > 2 ? [keys.ends, values.slice(0, 2 * size)] : [keys.times, values];
}
