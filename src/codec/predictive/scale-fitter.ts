import { BONE_LENGTH, createErrorMeter, type ErrorMeter, type Pose, restScales } from '../../pose/index.js';
import type { Frame } from '../frame-codec.js';
import { LARGEST_VALUE } from './bone-fitter.js';
import type { Joint } from './joint.js';
import { type Lattice, restorePose, restoreScales, scaleFactor } from './lattice.js';

/** The share of `maxError` that scales of nearly 1 may take and still count as 1. Fitting bones leaves twice that. */
const NOISE_SHARE = 0.005;
/** A scale keeps its last value within this many steps, so that noise at a boundary does not flicker. */
const STICKY_STEPS = 0.6;

/**
 * Rounds scales, and tells the bone fitter how large each bone's space is. That fitter takes every scale as even, which
 * is only near the truth under squash and stretch, so a scaled frame is then measured with whole matrices.
 */
export class ScaleFitter {
  readonly #lattice: Lattice;
  readonly #joints: readonly Joint[];
  readonly #restUnits: Float64Array;
  readonly #restsAtOne: boolean;
  /** Per bone, after one slot for the world: how far from 1 its space's scale may be, and how far that moves it. */
  readonly #noise: Float64Array;
  readonly #shown: Pose;
  #meter: ErrorMeter | undefined;

  constructor(lattice: Lattice, joints: readonly Joint[]) {
    const { rig } = lattice;
    this.#lattice = lattice;
    this.#joints = joints;
    this.#restUnits = restScales(rig);
    this.#restsAtOne = rig.rest.subarray(rig.scaleOffset, rig.weightOffset).every((scale) => scale === 1);
    this.#noise = new Float64Array(2 * rig.boneCount + 2);
    this.#shown = new Float32Array(rig.poseLength);
  }

  /** Whether the pose is rigid but for the float noise that baked clips have. If so, its scales are put in `out`. */
  areAllOne(pose: Pose, out: Frame): boolean {
    if (!this.#restsAtOne) return false;
    const { rig, origin, maxErrorMetres, scalesAt, weightsAt } = this.#lattice;
    for (let at = rig.scaleOffset; origin !== rig.rest && at < rig.weightOffset; at++) {
      if (origin[at] !== 1) return false;
    }
    const noise = this.#noise;
    for (let bone = 0, at = rig.scaleOffset; bone < rig.boneCount; bone++, at += 3) {
      const up = 2 * rig.parents[bone]! + 2;
      const p = BONE_LENGTH * bone;
      const own = Math.abs(pose[at]! - 1) + Math.abs(pose[at + 1]! - 1) + Math.abs(pose[at + 2]! - 1);
      const stretch = noise[up]! + own + noise[up]! * own;
      const shift =
        noise[up + 1]! + noise[up]! * (Math.abs(pose[p]!) + Math.abs(pose[p + 1]!) + Math.abs(pose[p + 2]!));
      if (!(stretch < 1e-3 && shift + stretch * rig.radii[bone]! <= NOISE_SHARE * maxErrorMetres)) return false;
      noise[2 * bone + 2] = stretch;
      noise[2 * bone + 3] = shift;
    }
    out.fill(0, scalesAt, weightsAt);
    return true;
  }

  /** Returns the first bone whose scale is out of range, or -1. */
  fit(pose: Pose, previous: Frame, out: Frame): number {
    const { rig, origin, scaleSteps, scalesAt, refinementAt } = this.#lattice;
    const factor = scaleFactor(out[refinementAt]!);
    for (let bone = 0, f = scalesAt, at = rig.scaleOffset; bone < rig.boneCount; bone++, f += 3, at += 3) {
      for (let axis = 0; axis < 3; axis++) {
        const rest = rig.rest[at + axis]!;
        const wanted = (pose[at + axis]! - origin[at + axis]!) / (scaleSteps[bone]! * factor * (rest || 1));
        if (!(Math.abs(wanted) < LARGEST_VALUE)) return bone;
        const last = previous[f]! + (axis > 0 ? previous[f + axis]! : 0);
        const steps = Math.abs(wanted - last) <= STICKY_STEPS ? last : Math.round(wanted);
        out[f + axis] = steps - (axis > 0 ? out[f]! : 0);
      }
    }
    restoreScales(this.#lattice, out, this.#shown);
    this.#measureSpaces(pose);
    return -1;
  }

  /** Returns the first bone that `frame` leaves outside the bound, or -1. */
  findBoneOutside(pose: Pose, frame: Frame): number {
    const { rig, maxErrorMetres } = this.#lattice;
    const limit = (1 - NOISE_SHARE) * maxErrorMetres;
    this.#meter ??= createErrorMeter(rig);
    restorePose(this.#lattice, frame, this.#shown);
    if (this.#meter.measure(pose, this.#shown) <= limit) return -1;
    return this.#meter.boneErrors.findIndex((error) => !(error <= limit));
  }

  #measureSpaces(pose: Pose): void {
    const { rig } = this.#lattice;
    for (let bone = 0, at = rig.scaleOffset; bone < rig.boneCount; bone++, at += 3) {
      const joint = this.#joints[bone]!;
      joint.unit = joint.parent.unit * largestOf(pose, at);
      joint.shownUnit = joint.parent.shownUnit * largestOf(this.#shown, at);
      joint.growth = joint.unit / this.#restUnits[bone]!;
      joint.mirrored = (pose[at]! < 0 ? 1 : 0) | (pose[at + 1]! < 0 ? 2 : 0) | (pose[at + 2]! < 0 ? 4 : 0);
    }
  }
}

function largestOf(pose: Pose, at: number): number {
  return Math.max(Math.abs(pose[at]!), Math.abs(pose[at + 1]!), Math.abs(pose[at + 2]!));
}
