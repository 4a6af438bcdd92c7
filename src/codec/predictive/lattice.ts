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

/** Floats per bone in `Lattice.bones`: the 4 × 4 basis row by row, then the rest position. */
export const ROW_LENGTH = 19;
export const ROW_REST = 16;

/** A rig's steps at one `maxError`. A frame is the bones, the scales, the weights in whole triples, the refinement. */
export interface Lattice {
  readonly rig: Rig;
  readonly maxErrorMetres: number;
  readonly shapes: readonly BoneShape[];
  readonly bones: Float64Array;
  /** By refinement, filled as needed. Per bone: the steps of its move, its swing parameters and its twist parameter. */
  readonly steps: Float64Array[];
  /** Per bone: the step of its scale, as a share of its rest scale. */
  readonly scaleSteps: Float64Array;
  readonly scalesAt: number;
  readonly weightsAt: number;
  readonly refinementAt: number;
}

export function createLattice(rig: Rig, maxErrorMetres: number): Lattice {
  const shapes = measureBones(rig);
  const bones = new Float64Array(ROW_LENGTH * rig.boneCount);
  const steps = new Float64Array(3 * rig.boneCount);
  const scaleSteps = new Float64Array(rig.boneCount);
  shapes.forEach((shape, bone) => {
    const { move, swing, twist, scale } = stepsFor(shape, maxErrorMetres);
    const rest = rig.rest.subarray(BONE_LENGTH * bone, BONE_LENGTH * bone + 3);
    bones.set([...shape.basis, ...rest], ROW_LENGTH * bone);
    // A rotation of angle a has the parameter tan(a / 4), so the parameter's step is a quarter of the angle's.
    steps.set([move / shape.parentUnit, swing / 4, twist / 4], 3 * bone);
    scaleSteps[bone] = scale;
  });
  const scalesAt = BONE_VALUES * rig.boneCount;
  const weightsAt = scalesAt + (rig.scales ? 3 * rig.boneCount : 0);
  const refinementAt = weightsAt + 3 * Math.ceil(rig.weights.length / 3);
  return { rig, maxErrorMetres, shapes, bones, steps: [steps], scaleSteps, scalesAt, weightsAt, refinementAt };
}

/** What the steps of moves and rotations are multiplied by. */
export function refinementFactor(refinement: number): number {
  let factor = 1;
  for (let i = 0; i < refinement; i++) factor *= 0.75;
  return factor;
}

/** Each bone's three steps at a refinement. A root may be far out, so the step of its move shrinks only eightfold. */
export function stepsAt(lattice: Lattice, refinement: number): Float64Array {
  return (lattice.steps[refinement] ??= refineSteps(lattice, refinementFactor(refinement)));
}

function refineSteps({ rig, steps }: Lattice, factor: number): Float64Array {
  return steps[0]!.map((step, i) => step * (i % 3 === 0 && rig.parents[i / 3]! < 0 ? Math.max(factor, 0.125) : factor));
}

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

/** position = rest + move × step. */
function restoreBones(lattice: Lattice, frame: Frame, out: Pose): void {
  const { bones, rig } = lattice;
  const steps = stepsAt(lattice, frame[lattice.refinementAt]!);
  for (let bone = 0, count = rig.boneCount; bone < count; bone++) {
    const rest = ROW_LENGTH * bone + ROW_REST;
    const step = steps[3 * bone]!;
    out[7 * bone] = bones[rest]! + frame[6 * bone]! * step;
    out[7 * bone + 1] = bones[rest + 1]! + frame[6 * bone + 1]! * step;
    out[7 * bone + 2] = bones[rest + 2]! + frame[6 * bone + 2]! * step;
    restoreRotation(bones, steps, frame, bone, out, 7 * bone + 3);
  }
}

/**
 * rotation = basis × swing × twist, where the parameters a, b and c, each an integer times its step, give
 * swing = (2a, 2b, 0, 1 - a² - b²) / (1 + a² + b²) and twist = (0, 0, 2c, 1 - c²) / (1 + c²).
 */
export function restoreRotation(
  bones: Float64Array,
  steps: Float64Array,
  frame: Frame,
  bone: number,
  out: Float32Array,
  at: number,
): void {
  const row = ROW_LENGTH * bone;
  const a = frame[6 * bone + 3]! * steps[3 * bone + 1]!;
  const b = frame[6 * bone + 4]! * steps[3 * bone + 1]!;
  const c = frame[6 * bone + 5]! * steps[3 * bone + 2]!;
  const swing = a * a + b * b;
  const unit = 1 / ((1 + swing) * (1 + c * c));
  const sine = 2 * c * unit;
  const cosine = (1 - c * c) * unit;
  const x = 2 * (a * cosine + b * sine);
  const y = 2 * (b * cosine - a * sine);
  const z = (1 - swing) * sine;
  const w = (1 - swing) * cosine;
  out[at] = bones[row]! * x + bones[row + 1]! * y + bones[row + 2]! * z + bones[row + 3]! * w;
  out[at + 1] = bones[row + 4]! * x + bones[row + 5]! * y + bones[row + 6]! * z + bones[row + 7]! * w;
  out[at + 2] = bones[row + 8]! * x + bones[row + 9]! * y + bones[row + 10]! * z + bones[row + 11]! * w;
  out[at + 3] = bones[row + 12]! * x + bones[row + 13]! * y + bones[row + 14]! * z + bones[row + 15]! * w;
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
