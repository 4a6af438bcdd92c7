import { basePose, type Clip, evaluatePose, LayeredPose, type Mix, PackedMix } from '../../clip/index.js';
import { BONE_LENGTH, checkPose, createErrorMeter, type ErrorMeter, type Pose, type Rig } from '../../pose/index.js';
import type { Frame, Quantizer, References } from '../frame-codec.js';
import { WEIGHT_STEP } from '../predictive/lattice.js';
import { PredictiveQuantizer } from '../predictive/predictive-quantizer.js';
import { BoneWatcher } from './bone-watcher.js';
import type { LayeredCodec } from './layered-codec.js';
import { latticeOnBase } from './layered-lattice.js';
import {
  COUNT,
  followsBase,
  type FrameMix,
  FREE_BITS,
  haveSameFollowers,
  LARGEST_RATE,
  PACE,
  UNIT,
  unpackMix,
} from './mix-layout.js';
import { MixRounder, playsOn } from './mix-rounder.js';
import { PaceMeter } from './pace-meter.js';

/** A pose may fall right on a jump in a clip, where rounding alone decides its side. Stamps are far coarser than this. */
const SEAM_SLACKS_MS = [0, -0.03, 0.03];

/**
 * Fits each pose to a lattice that has been moved onto the mix's base, and then measures what receivers will make of
 * the frame. If that is outside the bound, the pose goes with the empty mix, as the predictive codec would send it.
 */
export class LayeredQuantizer implements Quantizer {
  /** The last frame that was sent. */
  readonly sent: LayeredPose;
  readonly #codec: LayeredCodec;
  readonly #rig: Rig;
  readonly #fitter: PredictiveQuantizer;
  readonly #rounder: MixRounder;
  readonly #watcher: BoneWatcher;
  readonly #paceMeter = new PaceMeter();
  readonly #meter: ErrorMeter;
  readonly #base: Pose;
  /** The mix as the game last gave it, that of the frame in hand, and that of the last frame sent. */
  readonly #wanted: FrameMix;
  readonly #mix: FrameMix;
  readonly #sentMix: FrameMix;
  readonly #packed = new PackedMix();
  readonly #layers: LayeredPose;
  readonly #shown: Pose;
  readonly #lastPose: Pose;
  readonly #kept: Frame;
  #timeMs = 0;
  #sentMs = 0;
  #pace = 0;
  #isMixNew = false;
  /** Whether the pose in hand only repeats the last frame, and whether that one did. Receivers run a repeat on. */
  #isRepeat = false;
  #wasRepeat = false;

  constructor(codec: LayeredCodec) {
    const { lattice, restFrame } = codec;
    const rig = (this.#rig = lattice.rig);
    this.#codec = codec;
    this.#base = rig.rest.slice();
    this.#wanted = codec.createMix();
    this.#mix = codec.createMix();
    this.#sentMix = codec.createMix();
    this.#fitter = new PredictiveQuantizer({ lattice: latticeOnBase(lattice, this.#base, this.#mix), restFrame });
    this.#rounder = new MixRounder(lattice.maxErrorMetres);
    this.#watcher = new BoneWatcher(lattice);
    this.#meter = createErrorMeter(rig);
    this.sent = new LayeredPose(rig);
    this.#layers = new LayeredPose(rig);
    this.#shown = rig.rest.slice();
    this.#lastPose = new Float32Array(rig.poseLength);
    this.#kept = restFrame.slice();
  }

  setMix(mix: Mix, timeMs: number, indexOf: (clip: Clip) => number): void {
    this.#rounder.round(mix, indexOf, this.#sentMix, this.#wanted);
    this.#paceMeter.observe(timeMs, mix.time);
    this.#pace = Math.max(-LARGEST_RATE, Math.min(Math.round(this.#paceMeter.pace * UNIT), LARGEST_RATE));
    this.#timeMs = timeMs;
    this.#isMixNew = true;
    this.#isRepeat = false;
  }

  halt(): void {
    this.#pace = this.#wanted[PACE] = 0;
  }

  quantize(pose: Pose, previous: Frame | undefined, _references: References, out: Frame): boolean {
    const mix = this.#mix;
    const before = previous ?? this.#codec.restFrame;
    checkPose(this.#rig, pose, 'pose');
    if (!this.#fitOnBase(pose, before, out)) {
      this.#base.set(this.#rig.rest);
      mix.fill(0);
      this.#fit(pose, before, out);
    }
    this.#lastPose.set(pose);
    const changed = !previous || !this.#onlyRunsOn(pose, previous, out);
    this.#isRepeat ||= !changed;
    if (this.#isRepeat && mix[COUNT]! > 0) out[this.#codec.lattice.refinementAt + 1 + PACE] = this.#pace;
    return changed;
  }

  keep(frame: Frame): void {
    this.#codec.mixOf(frame, this.#sentMix);
    this.#codec.restoreLayers(frame, this.sent);
    this.#rounder.keep();
    this.#sentMs = this.#timeMs;
    this.#wasRepeat = this.#isRepeat;
  }

  /** Writes what receivers make of a frame after it has run on for a while. */
  evaluate(layers: LayeredPose, runOnMs: number, out: Pose): void {
    evaluatePose(this.#rig, this.#rounder.clips, layers, layers, 0, runOnMs, out);
  }

  /** False when there is no mix, or the pose cannot be brought within the bound from its base. */
  #fitOnBase(pose: Pose, previous: Frame, out: Frame): boolean {
    const [mix, base, watcher] = [this.#mix, this.#base, this.#watcher];
    mix.set(this.#wanted);
    if (mix[COUNT] === 0) {
      watcher.interrupt();
      return false;
    }
    unpackMix(mix, this.#packed);
    basePose(this.#rig, this.#rounder.clips, this.#packed, base);
    if (this.#isMixNew) watcher.observe(pose, base);
    this.#isMixNew = false;
    for (let bone = 0; bone < this.#rig.boneCount; bone++) {
      mix[FREE_BITS + (bone >> 5)]! |= watcher.isFree[bone]! << (bone & 31);
    }
    try {
      this.#fit(pose, previous, out);
    } catch {
      // A base can be out of the lattice's range where the pose is not. If the pose is too, the next try says so.
      return false;
    }
    this.#codec.restoreLayers(out, this.#layers);
    return this.#isWithinBound(pose, this.#layers, 0);
  }

  /** The fitter keeps the values of a bone that rests. So a bone on the base is shown to it as resting at zero. */
  #fit(pose: Pose, previous: Frame, out: Frame): void {
    const { lattice, restFrame } = this.#codec;
    const [mix, kept, lastPose, watcher] = [this.#mix, this.#kept, this.#lastPose, this.#watcher];
    kept.set(previous);
    this.#codec.replaceChangedBones(kept, this.#sentMix, mix, restFrame);
    for (let bone = 0; bone < this.#rig.boneCount; bone++) {
      if (lattice.shapes[bone]!.isRoot || !followsBase(mix, bone)) continue;
      for (let at = 3 * bone; at < 3 * bone + 3; at++) {
        if (watcher.isTurnedAsBase[bone]) kept[at] = 0;
        if (watcher.isAtBase[bone]) kept[lattice.movesAt + at] = 0;
      }
      const rests = watcher.isTurnedAsBase[bone] || watcher.isResting[bone];
      for (let at = BONE_LENGTH * bone + 3; at < BONE_LENGTH * (bone + 1); at++) lastPose[at] = rests ? pose[at]! : 2;
    }
    this.#fitter.fit(pose, lastPose, kept, out);
    out.set(mix, lattice.refinementAt + 1);
  }

  /** Whether nothing has happened but the clips playing, and the last frame still shows that well enough. */
  #onlyRunsOn(pose: Pose, previous: Frame, frame: Frame): boolean {
    const [mix, layers] = [this.#mix, this.#layers];
    if (!playsOn(this.#sentMix, mix) || !haveSameFollowers(this.#sentMix, mix)) return false;
    let hasSameSteps = true;
    for (let at = 0; at <= this.#codec.lattice.refinementAt; at++) hasSameSteps &&= frame[at] === previous[at];
    if (mix[COUNT] === 0 || !(hasSameSteps || this.#watcher.allRest)) return hasSameSteps;
    layers.copy(this.sent);
    if (!this.#wasRepeat) layers.mix.pace = this.#pace / UNIT;
    return SEAM_SLACKS_MS.some((slackMs) => this.#isWithinBound(pose, layers, this.#timeMs - this.#sentMs + slackMs));
  }

  #isWithinBound(pose: Pose, layers: LayeredPose, runOnMs: number): boolean {
    const shown = this.#shown;
    this.evaluate(layers, runOnMs, shown);
    for (let at = this.#rig.weightOffset; at < pose.length; at++) {
      // The second term is float32's own rounding.
      if (!(Math.abs(shown[at]! - pose[at]!) <= WEIGHT_STEP / 2 + 2e-7 * Math.abs(pose[at]!))) return false;
    }
    return this.#meter.measure(pose, shown) <= this.#codec.lattice.maxErrorMetres;
  }
}
