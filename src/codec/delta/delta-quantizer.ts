import { f16round } from '@petamoriken/float16';
import { BONE_LENGTH, checkPoseRange, type Pose, restScales, type Rig } from '../../pose/index.js';
import type { Frame, Quantizer, References } from '../frame-codec.js';
import { BONE_CHANNELS, channelCount, poseToChannels, wrapAngle } from './channels.js';
import { floatsOf } from './delta-frame.js';

/** A channel this close to what the receiver holds is sent as an exact zero: in metres, radians or as it is. */
const STILL = 1e-4;
/** A keyframe's half float is followed by a delta when its rounding would move some bone by more than this. */
const KEYFRAME_SLACK_METRES = 3e-4;
const LARGEST_HALF = 65504;

/** Takes deltas against what the receiver holds, so that error never drifts. */
export class DeltaQuantizer implements Quantizer {
  readonly #rig: Rig;
  readonly #grid: number;
  readonly #channels: Float64Array;
  /** Per channel: how many metres some bone moves when the channel moves by 1. */
  readonly #levers: Float64Array;
  readonly #units: Float64Array;
  readonly #reach: Float64Array;
  /** The channels when the pose last counted as changed. */
  readonly #announced: Float64Array;

  constructor(rig: Rig, grid: number) {
    this.#rig = rig;
    // Only a power of two empties the low bytes of a float.
    this.#grid = grid > 0 ? 2 ** Math.floor(Math.log2(grid)) : 0;
    this.#channels = new Float64Array(channelCount(rig));
    this.#announced = new Float64Array(channelCount(rig));
    this.#levers = new Float64Array(channelCount(rig)).fill(1);
    this.#units = restScales(rig);
    this.#reach = new Float64Array(rig.boneCount);
  }

  quantize(pose: Pose, previous: Frame | undefined, references: References, out: Frame): boolean {
    const rig = this.#rig;
    checkPoseRange(rig, pose, 'pose');
    const channels = this.#channels;
    poseToChannels(rig, pose, channels);
    this.#measureLevers(pose);

    const floats = floatsOf(out);
    const reference = references.count > 0 ? floatsOf(references.frames[0]) : undefined;
    const count = channels.length;
    let changed = !previous;
    for (let k = 0; k < count; k++) {
      const still = STILL / Math.max(1, this.#levers[k]!);
      changed ||= Math.abs(this.#towards(k, this.#announced[k]!) - this.#announced[k]!) >= still;
      // Scales and weights start from the rest pose, not a half, so that those that never change cost nothing.
      const isExtra = k >= BONE_CHANNELS * rig.boneCount;
      const base = reference ? reference[k]! : isExtra ? rig.rest[k + rig.boneCount]! : this.#half(k);
      const delta = this.#towards(k, base) - base;
      const isZero = Math.abs(delta) < (reference || isExtra ? still : KEYFRAME_SLACK_METRES / this.#levers[k]!);
      // Adding zero turns a snapped -0 into the all-zero bytes that deflate wants.
      floats[count + k] = isZero ? 0 : this.#grid ? Math.round(delta / this.#grid) * this.#grid + 0 : delta;
      floats[2 * count + k] = base;
      floats[k] = base + floats[count + k]!;
    }
    if (changed) this.#announced.set(channels);
    return changed;
  }

  /** Channel `k`'s value, an angle being given the short way from `base` unless that winds it up past a full turn. */
  #towards(k: number, base: number): number {
    const value = this.#channels[k]!;
    if (k >= BONE_CHANNELS * this.#rig.boneCount || k % BONE_CHANNELS < 3) return value;
    const near = base + wrapAngle(value - base);
    return Math.abs(near) <= 2 * Math.PI ? near : value;
  }

  #half(k: number): number {
    return Math.abs(this.#channels[k]!) <= LARGEST_HALF ? f16round(this.#channels[k]!) + 0 : 0;
  }

  #measureLevers(pose: Pose): void {
    const { boneCount, parents, radii, scales } = this.#rig;
    const levers = this.#levers;
    const units = this.#units;
    const reach = this.#reach;
    reach.set(radii);
    for (let bone = boneCount - 1; bone >= 0; bone--) {
      const parent = parents[bone]!;
      const unit = parent < 0 ? 1 : units[parent]!;
      const at = BONE_LENGTH * bone;
      const length = unit * Math.hypot(pose[at]!, pose[at + 1]!, pose[at + 2]!);
      if (parent >= 0) reach[parent] = Math.max(reach[parent]!, length + reach[bone]!);
      for (let k = 0; k < 3; k++) {
        levers[BONE_CHANNELS * bone + k] = unit;
        levers[BONE_CHANNELS * bone + 3 + k] = reach[bone]!;
        if (scales) levers[BONE_CHANNELS * boneCount + 3 * bone + k] = (reach[bone]! * unit) / units[bone]!;
      }
    }
  }
}
