import { MATRIX_LENGTH, restScales, worldMatrices } from './kinematics.js';
import { checkPoseLength, type Pose } from './pose-layout.js';
import { checkRig, type Rig } from './rig.js';

/** Measures how far one pose is from another, in world space. */
export interface ErrorMeter {
  /** The largest error of any bone, in metres. */
  measure(source: Pose, shown: Pose): number;
  /** Each bone's error in the last measurement, in metres: the furthest that any point within its radius is off. */
  readonly boneErrors: Float64Array;
}

/** Creates the measure that `maxError` bounds. */
export function createErrorMeter(rig: Rig): ErrorMeter {
  const { boneCount } = checkRig(rig);
  const reach = restScales(rig).map((scale, bone) => rig.radii[bone]! / scale);
  const sourceWorld = new Float64Array(MATRIX_LENGTH * boneCount);
  const shownWorld = new Float64Array(MATRIX_LENGTH * boneCount);
  const boneErrors = new Float64Array(boneCount);
  return {
    boneErrors,
    measure(source, shown) {
      checkPoseLength(rig, source, 'source');
      checkPoseLength(rig, shown, 'shown');
      worldMatrices(rig, source, sourceWorld);
      worldMatrices(rig, shown, shownWorld);
      let worst = 0;
      for (let bone = 0; bone < boneCount; bone++) {
        boneErrors[bone] = sphereError(sourceWorld, shownWorld, MATRIX_LENGTH * bone, reach[bone]!);
        worst = Math.max(worst, boneErrors[bone]!);
      }
      return worst;
    },
  };
}

const gap = /* @__PURE__ */ new Float64Array(MATRIX_LENGTH);
const dot = (i: number, j: number): number => gap[i]! * gap[j]! + gap[i + 1]! * gap[j + 1]! + gap[i + 2]! * gap[j + 2]!;

/**
 * The most that the matrices at `a[at]` and `b[at]` disagree on a point within `radius` of the bone's origin.
 * With D their linear difference and e that of the origins, |e + Dv|² <= |e|² + 2r|Dᵀe| + r²|D|². That is exact when
 * both are rotations, and errs high when they differ in scale.
 */
function sphereError(a: Float64Array, b: Float64Array, at: number, radius: number): number {
  for (let i = 0; i < MATRIX_LENGTH; i++) gap[i] = a[at + i]! - b[at + i]!;
  const cross = Math.sqrt(dot(0, 9) ** 2 + dot(3, 9) ** 2 + dot(6, 9) ** 2);
  return Math.sqrt(dot(9, 9) + 2 * radius * cross + radius * radius * largestStretchSquared());
}

/** The largest eigenvalue of DᵀD, by the trigonometric solution of its characteristic cubic. */
function largestStretchSquared(): number {
  const mean = (dot(0, 0) + dot(3, 3) + dot(6, 6)) / 3;
  const xx = dot(0, 0) - mean;
  const yy = dot(3, 3) - mean;
  const zz = dot(6, 6) - mean;
  const xy = dot(0, 3);
  const xz = dot(0, 6);
  const yz = dot(3, 6);
  const spread = Math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6);
  if (spread < 1e-60) return mean;
  const determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);
  const cosine = Math.min(Math.max(determinant / (2 * spread * spread * spread), -1), 1);
  return mean + 2 * spread * Math.cos(Math.acos(cosine) / 3);
}
