import { BONE_LENGTH, type Pose, RIG_LIMITS, type Rig } from '../../pose/index.js';
import type { Sample } from '../../room/index.js';

/** For each bone: the length of the chain from its root, and the most that the scales down to it stretch anything. */
const lengths = /* @__PURE__ */ new Float64Array(RIG_LIMITS.bones);
const stretches = /* @__PURE__ */ new Float64Array(RIG_LIMITS.bones);

/** How far from its root an avatar's vertices can be, however its bones are turned. */
export class PoseReach {
  /**
   * The reach of the last two poses that were measured. Only a sample's `to` needs measuring, since its `from` was the
   * `to` of an earlier sample.
   */
  #olderMetres = 0;
  #newerMetres = 0;
  /**
   * The pose that the last frame measured, if it measured one. The result is reused for one frame only, because clips
   * and replays write new values into the same array.
   */
  #measured: Pose | undefined;

  /** The reach of a sample, in metres. `isNext` says that it was also asked for in the frame before. */
  of(rig: Rig, { from, to, jumped }: Sample, isNext: boolean): number {
    const isFresh = jumped || !isNext;
    if (to === this.#measured && !isFresh) this.#measured = undefined;
    else {
      this.#olderMetres = isFresh ? measure(rig, from) : this.#newerMetres;
      this.#newerMetres = measure(rig, (this.#measured = to));
    }
    return Math.max(this.#olderMetres, this.#newerMetres);
  }
}

function measure({ boneCount, parents, radii, scales, scaleOffset }: Rig, pose: Pose): number {
  let metres = 0;
  for (let bone = 0, at = 0; bone < boneCount; bone++, at += BONE_LENGTH) {
    const parent = parents[bone]!;
    let length = 0;
    let stretch = 1;
    if (parent >= 0) {
      const x = pose[at]!;
      const y = pose[at + 1]!;
      const z = pose[at + 2]!;
      stretch = stretches[parent]!;
      length = lengths[parent]! + stretch * Math.sqrt(x * x + y * y + z * z);
    }
    if (scales) {
      const k = scaleOffset + 3 * bone;
      stretch *= Math.max(Math.abs(pose[k]!), Math.abs(pose[k + 1]!), Math.abs(pose[k + 2]!));
    }
    lengths[bone] = length;
    stretches[bone] = stretch;
    const reach = length + stretch * radii[bone]!;
    if (reach > metres) metres = reach;
  }
  return metres;
}
