// The delta codec's view of a pose: per bone a position and XYZ Euler angles, then the scales and weights as they are.
import { BONE_LENGTH, type Pose, type Rig } from '../../pose/index.js';

export const BONE_CHANNELS = 6;

export function channelCount(rig: Rig): number {
  return rig.poseLength - rig.boneCount;
}

/** `angle` moved by whole turns into -π to π. */
export function wrapAngle(angle: number): number {
  return angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
}

/**
 * Writes the angles for which Rx·Ry·Rz is the quaternion at `pose[from]`, which need not have unit length.
 * It finds x + z and x - z apart, so that it stays exact at a pitch of ±90°, where one of the two loses its meaning.
 */
function writeEuler(pose: Pose, from: number, out: Float64Array, at: number): void {
  const x = pose[from]!;
  const y = pose[from + 1]!;
  const z = pose[from + 2]!;
  const w = pose[from + 3]!;
  const rising = Math.hypot(w + y, x + z);
  const falling = Math.hypot(w - y, x - z);
  // At the pole itself rounding noise would pick the meaningless angle, and it would differ in every frame.
  const halfSum = rising < 1e-6 * falling ? Math.atan2(x - z, w - y) : Math.atan2(x + z, w + y);
  const halfDifference = falling < 1e-6 * rising ? halfSum : Math.atan2(x - z, w - y);
  out[at] = wrapAngle(halfSum + halfDifference);
  out[at + 1] = 2 * Math.atan2(rising, falling) - Math.PI / 2;
  out[at + 2] = wrapAngle(halfSum - halfDifference);
}

export function poseToChannels(rig: Rig, pose: Pose, out: Float64Array): void {
  for (let bone = 0; bone < rig.boneCount; bone++) {
    for (let k = 0; k < 3; k++) out[BONE_CHANNELS * bone + k] = pose[BONE_LENGTH * bone + k]!;
    writeEuler(pose, BONE_LENGTH * bone + 3, out, BONE_CHANNELS * bone + 3);
  }
  for (let at = rig.scaleOffset; at < rig.poseLength; at++) out[at - rig.boneCount] = pose[at]!;
}

export function channelsToPose(rig: Rig, channels: Float32Array, out: Pose): void {
  for (let bone = 0; bone < rig.boneCount; bone++) {
    const from = BONE_CHANNELS * bone;
    const at = BONE_LENGTH * bone;
    for (let k = 0; k < 3; k++) out[at + k] = channels[from + k]!;
    const sx = Math.sin(channels[from + 3]! / 2);
    const cx = Math.cos(channels[from + 3]! / 2);
    const sy = Math.sin(channels[from + 4]! / 2);
    const cy = Math.cos(channels[from + 4]! / 2);
    const sz = Math.sin(channels[from + 5]! / 2);
    const cz = Math.cos(channels[from + 5]! / 2);
    out[at + 3] = sx * cy * cz + cx * sy * sz;
    out[at + 4] = cx * sy * cz - sx * cy * sz;
    out[at + 5] = cx * cy * sz + sx * sy * cz;
    out[at + 6] = cx * cy * cz - sx * sy * sz;
  }
  for (let at = rig.scaleOffset; at < rig.poseLength; at++) out[at] = channels[at - rig.boneCount]!;
}
