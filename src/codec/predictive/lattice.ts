// The grid of poses that predictive frames can name, and the way back from integers to a pose.
// Only + - × ÷ and square roots are used here, which every engine rounds alike.
import type { Pose, Rig } from '../../pose/index.js';
import type { Frame } from '../frame-codec.js';
import { type BoneGrid, createBoneGrid, restoreRotation } from './bone-grid.js';
import { type BoneShape, measureBones } from './bone-shape.js';
import { type BoneSteps, stepsFor } from './bone-steps.js';
import { type FrameLayout, layOutFrame } from './frame-layout.js';

/** Weights are rounded to multiples of this. */
export const WEIGHT_STEP = 1 / 256;
/** Each level of refinement shrinks the steps to three quarters. This many make them 100,000 times finer. */
export const MAX_REFINEMENT = 40;

/** A rig's steps at one `maxError`. */
export interface Lattice extends FrameLayout {
  readonly rig: Rig;
  readonly maxErrorMetres: number;
  readonly shapes: readonly BoneShape[];
  readonly steps: readonly BoneSteps[];
  /** The pose that scales and weights are steps from: the rest pose, unless the lattice has been moved onto a base. */
  readonly origin: Pose;
  /** Moves the bones' grids onto that base. */
  readonly shift: ((grids: readonly BoneGrid[]) => readonly BoneGrid[]) | undefined;
  /** By refinement, filled as needed. */
  readonly grids: (readonly BoneGrid[])[];
  /** Per bone: the step of its scale, as a share of its rest scale. */
  readonly scaleSteps: Float64Array;
}

/** Shapes are half of a lattice's memory, and the same at every `maxError`. */
const shapesByRig = /* @__PURE__ */ new WeakMap<Rig, readonly BoneShape[]>();

export function createLattice(rig: Rig, maxErrorMetres: number): Lattice {
  const shapes = shapesByRig.get(rig) ?? measureBones(rig);
  shapesByRig.set(rig, shapes);
  const steps = shapes.map((shape) => stepsFor(shape, maxErrorMetres));
  const scaleSteps = Float64Array.from(steps, ({ scale }) => scale);
  const origin = rig.rest;
  return { rig, maxErrorMetres, shapes, steps, origin, shift: undefined, grids: [], scaleSteps, ...layOutFrame(rig) };
}

/** What the steps of moves and rotations are multiplied by. */
export function refinementFactor(refinement: number): number {
  let factor = 1;
  for (let i = 0; i < refinement; i++) factor *= 0.75;
  return factor;
}

/** Every bone's grid at a refinement. */
export function gridsAt(lattice: Lattice, refinement: number): readonly BoneGrid[] {
  const grids = (lattice.grids[refinement] ??= createGrids(lattice, refinementFactor(refinement)));
  return lattice.shift ? lattice.shift(grids) : grids;
}

function createGrids({ shapes, steps }: Lattice, factor: number): BoneGrid[] {
  return shapes.map((shape, bone) => createBoneGrid(shape, steps[bone]!, factor));
}

/** What the steps of scales are multiplied by: a power of two, so that a scale of zero stays exact. */
export function scaleFactor(refinement: number): number {
  return 1 / (1 << (refinement >> 1));
}

export function restorePose(lattice: Lattice, frame: Frame, out: Pose): void {
  restoreBones(gridsAt(lattice, frame[lattice.refinementAt]!), frame, out);
  restoreExtras(lattice, frame, out);
}

/** Writes the scales and weights. */
export function restoreExtras(lattice: Lattice, frame: Frame, out: Pose): void {
  const { rig, weightsAt } = lattice;
  if (rig.scales) restoreScales(lattice, frame, out);
  for (let i = 0; i < rig.poseLength - rig.weightOffset; i++) {
    const rest = Math.round(rig.rest[rig.weightOffset + i]! / WEIGHT_STEP);
    out[rig.weightOffset + i] = (rest + frame[weightsAt + i]!) * WEIGHT_STEP;
  }
}

function restoreBones(grids: readonly BoneGrid[], frame: Frame, out: Pose): void {
  // The mask changes nothing, but spares V8 its checks for overflow.
  const count = grids.length & 2047;
  for (let bone = 0; bone < count; bone++)
    restoreBone(grids[bone]!, frame, 3 * bone, 3 * (count + bone), out, 7 * bone);
}

/** Writes the bone whose integers start at `turn` and at `move`. */
export function restoreBone(grid: BoneGrid, frame: Frame, turn: number, move: number, out: Pose, at: number): void {
  out[at] = grid.restX + frame[move]! * grid.moveStep;
  out[at + 1] = grid.restY + frame[move + 1]! * grid.moveStep;
  out[at + 2] = grid.restZ + frame[move + 2]! * grid.moveStep;
  restoreRotation(grid, frame[turn]!, frame[turn + 1]!, frame[turn + 2]!, out, at + 3);
}

/** scale = origin + n × step × (rest, or 1 if that is 0). A frame holds x, y - x and z - x, so even growth is one value. */
export function restoreScales(lattice: Lattice, frame: Frame, out: Pose): void {
  const { rig, origin, scaleSteps, scalesAt, refinementAt } = lattice;
  const factor = scaleFactor(frame[refinementAt]!);
  const { rest, boneCount } = rig;
  for (let bone = 0, f = scalesAt, at = rig.scaleOffset; bone < boneCount; bone++, f += 3, at += 3) {
    const step = scaleSteps[bone]! * factor;
    const x = frame[f]!;
    out[at] = origin[at]! + x * step * (rest[at] || 1);
    out[at + 1] = origin[at + 1]! + (x + frame[f + 1]!) * step * (rest[at + 1] || 1);
    out[at + 2] = origin[at + 2]! + (x + frame[f + 2]!) * step * (rest[at + 2] || 1);
  }
}
