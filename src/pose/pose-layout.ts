import { describe } from '../base/index.js';

/**
 * Per bone `px py pz qx qy qz qw`, local to the parent, in metres. Then `sx sy sz` per bone if the rig has scales,
 * then one value per weight.
 */
export type Pose = Float32Array;

/** Floats per bone in the first part of a pose. */
export const BONE_LENGTH = 7;

/** No value of a rest pose, or of one that is sent, is larger. Extrapolating from such values stays within float32. */
export const LARGEST_POSE_VALUE = 1e30;

/** What a rig's poses hold, and where. */
export interface PoseLayout {
  /** How many bones it has. */
  readonly boneCount: number;
  /** Bone names. They may repeat or be empty. */
  readonly names: readonly string[];
  /** Whether poses carry a scale for each bone. */
  readonly scales: boolean;
  /** Names of the weights (morph targets, expressions) that poses carry. */
  readonly weights: readonly string[];
  /** Where the scales start in a pose. */
  readonly scaleOffset: number;
  /** Where the weights start in a pose. */
  readonly weightOffset: number;
  /** Floats in a pose. */
  readonly poseLength: number;
}

/** Throws unless `pose` has the layout's length. `name` is what the message calls it. */
export function checkPoseLength(layout: PoseLayout, pose: ArrayLike<number>, name: string): void {
  if (pose?.length === layout.poseLength) return;
  const extras = (layout.scales ? ', 3 more each for scale' : '') + (layout.weights.length ? ', 1 per weight' : '');
  const got = typeof pose?.length === 'number' ? `length ${pose.length}` : describe(pose);
  throw new RangeError(
    `${name} must have length ${layout.poseLength} (${layout.boneCount} bones of 7 floats${extras}), got ${got}`,
  );
}

/** Throws, naming the bone or weight, unless `pose` has the right length, is finite and has no zero quaternion. */
export function checkPose(layout: PoseLayout, pose: ArrayLike<number>, name: string): void {
  checkPoseLength(layout, pose, name);
  const { scaleOffset, weightOffset } = layout;
  const bone = (index: number): string => `bone ${describe(layout.names[index])} (index ${index})`;
  for (let at = 0; at < pose.length; at++) {
    const value = pose[at]!;
    if (typeof value === 'number' && Number.isFinite(Math.fround(value))) continue;
    let place = `weight ${describe(layout.weights[at - weightOffset])}`;
    if (at < scaleOffset) place = `the ${at % 7 < 3 ? 'position' : 'rotation'} of ${bone(Math.floor(at / 7))}`;
    else if (at < weightOffset) place = `the scale of ${bone(Math.floor((at - scaleOffset) / 3))}`;
    throw new RangeError(`${name} has ${describe(value)} in ${place}`);
  }
  for (let at = 3; at < scaleOffset; at += BONE_LENGTH) {
    if (pose[at]! ** 2 + pose[at + 1]! ** 2 + pose[at + 2]! ** 2 + pose[at + 3]! ** 2 > 1e-24) continue;
    throw new RangeError(`${name} has a zero quaternion for ${bone((at - 3) / BONE_LENGTH)}`);
  }
}

/** As `checkPose`, and throws on a value beyond `LARGEST_POSE_VALUE` too. */
export function checkPoseRange(layout: PoseLayout, pose: ArrayLike<number>, name: string): void {
  checkPose(layout, pose, name);
  for (let at = 0; at < pose.length; at++) {
    if (Math.abs(pose[at]!) > LARGEST_POSE_VALUE) throw new RangeError(`${name}[${at}] is ${pose[at]}, beyond ±1e30`);
  }
}
