// The grid of poses that predictive frames can name, and the way back from integers to a pose.
// Only + - × ÷ and square roots are used here, which every engine rounds alike.
import { BONE_LENGTH, type Pose, type Rig } from '../../pose/index.js';
import type { Frame } from '../frame-codec.js';
import { type BoneShape, measureBones } from './bone-shape.js';
import { stepsFor } from './bone-steps.js';

/** Weights are rounded to multiples of this. */
export const WEIGHT_STEP = 1 / 256;
/** Integers per bone in a frame: a move along x, y and z, a swing about two axes, and a twist. */
export const BONE_VALUES = 6;
/** Each level of refinement shrinks the steps to three quarters. This many make them 100,000 times finer. */
export const MAX_REFINEMENT = 40;

/** Offsets in a bone's row of `Lattice.bones`. The row starts with the 4 × 4 basis, row by row. */
export const ROW_REST = 16;
export const ROW_MOVE_STEP = 19;
export const ROW_SWING_STEP = 20;
export const ROW_TWIST_STEP = 21;
export const ROW_LENGTH = 22;

/** A rig's steps at one `maxError`. A frame is the bones, the scales, the weights in whole triples, the refinement. */
export interface Lattice {
  readonly rig: Rig;
  readonly maxErrorMetres: number;
  readonly shapes: readonly BoneShape[];
  readonly bones: Float64Array;
  /** Per bone: the step of its scale, as a share of its rest scale. */
  readonly scaleSteps: Float64Array;
  readonly scalesAt: number;
  readonly weightsAt: number;
  readonly refinementAt: number;
}

export function createLattice(rig: Rig, maxErrorMetres: number): Lattice {
  const shapes = measureBones(rig);
  const bones = new Float64Array(ROW_LENGTH * rig.boneCount);
  const scaleSteps = new Float64Array(rig.boneCount);
  shapes.forEach((shape, bone) => {
    const { move, swing, twist, scale } = stepsFor(shape, maxErrorMetres);
    const rest = rig.rest.subarray(BONE_LENGTH * bone, BONE_LENGTH * bone + 3);
    // A rotation of angle a has the parameter tan(a / 4), so the parameter's step is a quarter of the angle's.
    bones.set([...shape.basis, ...rest, move / shape.parentUnit, swing / 4, twist / 4], ROW_LENGTH * bone);
    scaleSteps[bone] = scale;
  });
  const scalesAt = BONE_VALUES * rig.boneCount;
  const weightsAt = scalesAt + (rig.scales ? 3 * rig.boneCount : 0);
  const refinementAt = weightsAt + 3 * Math.ceil(rig.weights.length / 3);
  return { rig, maxErrorMetres, shapes, bones, scaleSteps, scalesAt, weightsAt, refinementAt };
}

/** What the steps of moves and rotations are multiplied by. */
export function refinementFactor(refinement: number): number {
  let factor = 1;
  for (let i = 0; i < refinement; i++) factor *= 0.75;
  return factor;
}

/** A root moves in metres whatever the scales are, and may be far out, so its steps stop shrinking here. */
export const FINEST_ROOT_FACTOR = 0.125;

/** What the steps of scales are multiplied by: a power of two, so that a scale of zero stays exact. */
export function scaleFactor(refinement: number): number {
  return 1 / (1 << (refinement >> 1));
}

export function restorePose(lattice: Lattice, frame: Frame, out: Pose): void {
  restoreBones(lattice, frame, out);
  const { rig, weightsAt } = lattice;
  if (rig.scales) restoreScales(lattice, frame, out);
  for (let i = 0; i < rig.weights.length; i++) {
    const rest = Math.round(rig.rest[rig.weightOffset + i]! / WEIGHT_STEP);
    out[rig.weightOffset + i] = (rest + frame[weightsAt + i]!) * WEIGHT_STEP;
  }
}

/**
 * position = rest + move × step. rotation = basis × swing × twist, where the parameters (a, b) and c give
 * swing = (2a, 2b, 0, 1 - a² - b²) / (1 + a² + b²) and twist = (0, 0, 2c, 1 - c²) / (1 + c²).
 */
function restoreBones({ rig, bones, refinementAt }: Lattice, frame: Frame, out: Pose): void {
  const factor = refinementFactor(frame[refinementAt]!);
  const { boneCount, parents } = rig;
  for (let bone = 0, row = 0, f = 0, at = 0; bone < boneCount; bone++, row += 22, f += 6, at += 7) {
    const moveFactor = factor < FINEST_ROOT_FACTOR && parents[bone]! < 0 ? FINEST_ROOT_FACTOR : factor;
    const moveStep = bones[row + 19]! * moveFactor;
    out[at] = bones[row + 16]! + frame[f]! * moveStep;
    out[at + 1] = bones[row + 17]! + frame[f + 1]! * moveStep;
    out[at + 2] = bones[row + 18]! + frame[f + 2]! * moveStep;

    const swingStep = bones[row + 20]! * factor;
    const a = frame[f + 3]! * swingStep;
    const b = frame[f + 4]! * swingStep;
    const c = frame[f + 5]! * (bones[row + 21]! * factor);
    const swing = a * a + b * b;
    const unit = 1 / ((1 + swing) * (1 + c * c));
    const sine = 2 * c * unit;
    const cosine = (1 - c * c) * unit;
    const x = 2 * (a * cosine + b * sine);
    const y = 2 * (b * cosine - a * sine);
    const z = (1 - swing) * sine;
    const w = (1 - swing) * cosine;
    out[at + 3] = bones[row]! * x + bones[row + 1]! * y + bones[row + 2]! * z + bones[row + 3]! * w;
    out[at + 4] = bones[row + 4]! * x + bones[row + 5]! * y + bones[row + 6]! * z + bones[row + 7]! * w;
    out[at + 5] = bones[row + 8]! * x + bones[row + 9]! * y + bones[row + 10]! * z + bones[row + 11]! * w;
    out[at + 6] = bones[row + 12]! * x + bones[row + 13]! * y + bones[row + 14]! * z + bones[row + 15]! * w;
  }
}

/** scale = rest + n × step × (rest, or 1 if that is 0). A frame holds x, y - x and z - x, so even growth is one value. */
export function restoreScales({ rig, scaleSteps, scalesAt, refinementAt }: Lattice, frame: Frame, out: Pose): void {
  const factor = scaleFactor(frame[refinementAt]!);
  const { rest, boneCount } = rig;
  for (let bone = 0, f = scalesAt, at = rig.scaleOffset; bone < boneCount; bone++, f += 3, at += 3) {
    const step = scaleSteps[bone]! * factor;
    const x = frame[f]!;
    out[at] = rest[at]! + x * step * (rest[at] || 1);
    out[at + 1] = rest[at + 1]! + (x + frame[f + 1]!) * step * (rest[at + 1] || 1);
    out[at + 2] = rest[at + 2]! + (x + frame[f + 2]!) * step * (rest[at + 2] || 1);
  }
}
