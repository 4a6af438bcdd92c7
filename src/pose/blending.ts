import { BONE_LENGTH, type Pose, type PoseLayout } from './pose-layout.js';

/**
 * Writes the pose `amount` of the way from `from` to `to`; above 1 it extrapolates. Rotations go the short way, by
 * normalised linear blending. `out` may be either input.
 */
export function blendPoses(layout: PoseLayout, from: Pose, to: Pose, amount: number, out: Pose): void {
  const { scaleOffset, poseLength } = layout;
  const keep = 1 - amount;
  for (let at = 0; at < scaleOffset; at += BONE_LENGTH) {
    for (let k = at; k < at + 3; k++) out[k] = from[k]! + (to[k]! - from[k]!) * amount;
    const ax = from[at + 3]!;
    const ay = from[at + 4]!;
    const az = from[at + 5]!;
    const aw = from[at + 6]!;
    const bx = to[at + 3]!;
    const by = to[at + 4]!;
    const bz = to[at + 5]!;
    const bw = to[at + 6]!;
    const take = ax * bx + ay * by + az * bz + aw * bw < 0 ? -amount : amount;
    const x = ax * keep + bx * take;
    const y = ay * keep + by * take;
    const z = az * keep + bz * take;
    const w = aw * keep + bw * take;
    const unit = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
    out[at + 3] = x * unit;
    out[at + 4] = y * unit;
    out[at + 5] = z * unit;
    out[at + 6] = w * unit;
  }
  for (let k = scaleOffset; k < poseLength; k++) out[k] = from[k]! + (to[k]! - from[k]!) * amount;
}

/**
 * Whether two rotations whose quaternions have this dot product are over 160° apart. In one step, that is a tracker's
 * glitch or an about-face, with no telling which way round it went.
 */
export const isAboutFace = (dot: number): boolean => Math.abs(dot) <= 0.17;

/** How far to blend two such rotations. Nothing is shown in the middle of an about-face. */
export function turnAmount(dot: number, amount: number): number {
  return !isAboutFace(dot) ? amount : amount < 0.5 ? 0 : 1;
}
