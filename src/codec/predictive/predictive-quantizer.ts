import { describe } from '../../base/index.js';
import { BONE_LENGTH, checkPose, type Pose } from '../../pose/index.js';
import type { Frame, Quantizer, References } from '../frame-codec.js';
import { BoneFitter, RANGE_IN_MAX_ERRORS } from './bone-fitter.js';
import { type Lattice, MAX_REFINEMENT, WEIGHT_STEP } from './lattice.js';
import type { PredictiveCodec } from './predictive-codec.js';
import { ScaleFitter } from './scale-fitter.js';

/** A weight may be this far from its rest value. */
const WEIGHT_RANGE = 10_000;
/** A change of refinement costs about a keyframe, so a coarser one is tried only once in this many moving poses. */
const POSES_BETWEEN_TRIES = 64;

/**
 * Finds a frame within `maxError` of each pose, and checks that it is. The usual steps are enough for any rigid pose;
 * when bones grow, or float32 takes much of the allowance, it refines them until the check passes.
 */
export class PredictiveQuantizer implements Quantizer {
  readonly #lattice: Lattice;
  readonly #bones: BoneFitter;
  readonly #scales: ScaleFitter | undefined;
  readonly #restFrame: Frame;
  readonly #lastPose: Pose;
  #posesSinceTry = 0;

  constructor({ lattice, restFrame }: Pick<PredictiveCodec, 'lattice' | 'restFrame'>) {
    this.#lattice = lattice;
    this.#bones = new BoneFitter(lattice);
    this.#scales = lattice.rig.scales ? new ScaleFitter(lattice, this.#bones.joints) : undefined;
    this.#restFrame = restFrame;
    this.#lastPose = new Float32Array(lattice.rig.poseLength);
  }

  quantize(pose: Pose, previous: Frame | undefined, _references: References, out: Frame): boolean {
    if (previous && samePose(pose, this.#lastPose)) {
      out.set(previous);
      return false;
    }
    this.fit(pose, this.#lastPose, previous ?? this.#restFrame, out);
    this.#lastPose.set(pose);
    return !previous || !sameFrame(out, previous);
  }

  /** Fills `out` at the coarsest refinement that fits. A bone that is as in `lastPose` keeps its values if it can. */
  fit(pose: Pose, lastPose: Pose, previous: Frame, out: Frame): void {
    this.#fitWeights(pose, out);
    const { refinementAt } = this.#lattice;
    const current = previous[refinementAt]!;
    const scales = this.#scales?.areAllOne(pose, out) === false ? this.#scales : undefined;
    const tryCoarser = current > 0 && this.#posesSinceTry >= POSES_BETWEEN_TRIES;
    let refinement = current;
    if (tryCoarser) refinement = scales ? current - 1 - (current >> 2) : 0;
    // Past the finest come the coarser ones, since steps that an earlier pose needed may be too fine to reach this one.
    for (let tries = 0; ; tries++, refinement = (refinement + 1) % (MAX_REFINEMENT + 1)) {
      const before = refinement === current ? previous : this.#restFrame;
      out[refinementAt] = refinement;
      let failed = scales?.fit(pose, before, out) ?? -1;
      if (failed < 0) failed = this.#bones.fit(pose, lastPose, before, refinement, scales !== undefined, out);
      if (failed < 0 && scales) failed = scales.findBoneOutside(pose, out);
      if (failed < 0) break;
      this.#throwIfHopeless(pose, failed, tries === MAX_REFINEMENT, scales !== undefined);
    }
    this.#posesSinceTry = tryCoarser || refinement !== current || current === 0 ? 0 : this.#posesSinceTry + 1;
  }

  #fitWeights(pose: Pose, out: Frame): void {
    const { rig, origin, weightsAt } = this.#lattice;
    for (let i = 0, at = rig.weightOffset; at < rig.poseLength; i++, at++) {
      if (!(Math.abs(pose[at]! - rig.rest[at]!) <= WEIGHT_RANGE)) {
        checkPose(rig, pose, 'pose');
        throw new RangeError(
          `weight ${describe(rig.weights[i])} is ${pose[at]}, over ${WEIGHT_RANGE} from its rest value`,
        );
      }
      const onRest = pose[at]! - (origin[at]! - rig.rest[at]!);
      out[weightsAt + i] = Math.round(onRest / WEIGHT_STEP) - Math.round(rig.rest[at]! / WEIGHT_STEP);
    }
  }

  /** Checking a pose takes a pass of its own, so it waits until fitting has failed, as it does on any bad value. */
  #throwIfHopeless(pose: Pose, bone: number, isLastTry: boolean, scaled: boolean): void {
    const { rig, maxErrorMetres } = this.#lattice;
    checkPose(rig, pose, 'pose');
    const name = `bone ${describe(rig.names[bone])} (index ${bone})`;
    const offset = pose.subarray(BONE_LENGTH * bone, BONE_LENGTH * bone + 3);
    const distance = Math.max(...offset.map(Math.abs)) * (scaled ? this.#bones.joints[bone]!.parent.unit : 1);
    const range = RANGE_IN_MAX_ERRORS * maxErrorMetres;
    if (distance > range) {
      throw new RangeError(
        `${name} is ${distance} m from its parent, out of range: float32 can hold a maxError of ${maxErrorMetres} m ` +
          `only within ${Math.round(range)} m. Raise maxError, or move the origin.`,
      );
    }
    if (!isLastTry) return;
    throw new RangeError(
      `${name} is out of range: its radius, scale or distance from its rest position is too large for a maxError ` +
        `of ${maxErrorMetres} m`,
    );
  }
}

function samePose(a: Pose, b: Pose): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

// Not merged with samePose: a loop that sees one kind of array compiles to faster code.
function sameFrame(a: Frame, b: Frame): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}
