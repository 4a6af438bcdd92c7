import { BONE_LENGTH, type Pose } from '../../pose/index.js';
import type { Lattice } from '../predictive/lattice.js';

/** A bone changes sides once the other would have saved about this many bits, which is what a change costs. */
const SWITCH_BITS = 48;
/** Bits a frame that count for a side from which a bone does not move at all, twice that if it is on the base, and against going back to the base. */
const [STILL_BITS, DOUBT_BITS] = [6, 1.5];
/** Shares of `maxError`: a bone this near the base is on it, and one whose step changes by less is resting. */
const [NEAR_SHARE, RESTING_SHARE] = [1, 0.2];

/** The bone in hand, as a pose holds it, and its step from the base. */
const own = /* @__PURE__ */ new Float64Array(BONE_LENGTH);
const step = /* @__PURE__ */ new Float64Array(BONE_LENGTH);

/** The recent motion of every bone, seen from one origin. */
class Trail {
  /** After `follow`: how far the bone's position and quaternion went, and how far a guess would have missed them. */
  moved = 0;
  turned = 0;
  moveMiss = 0;
  turnMiss = 0;
  readonly #values: Float64Array;
  readonly #changes: Float64Array;

  constructor(boneCount: number) {
    this.#values = new Float64Array(BONE_LENGTH * boneCount);
    this.#changes = new Float64Array(BONE_LENGTH * boneCount);
  }

  follow(bone: Float64Array, at: number): void {
    const values = this.#values;
    const changes = this.#changes;
    let dot = 0;
    for (let k = 3; k < BONE_LENGTH; k++) dot += bone[k]! * values[at + k]!;
    this.moved = this.turned = this.moveMiss = this.turnMiss = 0;
    for (let k = 0; k < BONE_LENGTH; k++) {
      const change = (k >= 3 && dot < 0 ? -bone[k]! : bone[k]!) - values[at + k]!;
      const miss = Math.abs(change - 0.9 * changes[at + k]!);
      values[at + k]! += change;
      changes[at + k] = change;
      if (k < 3) {
        this.moved += Math.abs(change);
        this.moveMiss += miss;
      } else {
        this.turned += Math.abs(change);
        this.turnMiss += miss;
      }
    }
  }
}

/**
 * Watches how each bone stands to the base. One that the game has taken over, as a ragdoll or a tracked hand does, is
 * cheaper and steadier as a step from the rest pose, and is set free until the base would serve it better again.
 */
export class BoneWatcher {
  /** Per bone: whether it is free, whether its position and its rotation are the base's, and whether it rests there. */
  readonly isFree: Uint8Array;
  readonly isAtBase: Uint8Array;
  readonly isTurnedAsBase: Uint8Array;
  readonly isResting: Uint8Array;
  /** Whether every bone rests, each against its own origin. */
  allRest = false;
  readonly #lattice: Lattice;
  readonly #free: Trail;
  readonly #following: Trail;
  /** Per bone: the bits that the other side would have saved of late. */
  readonly #savings: Float64Array;
  #poses = 0;

  constructor(lattice: Lattice) {
    const { boneCount } = lattice.rig;
    this.#lattice = lattice;
    this.isFree = new Uint8Array(boneCount);
    this.isAtBase = new Uint8Array(boneCount);
    this.isTurnedAsBase = new Uint8Array(boneCount);
    this.isResting = new Uint8Array(boneCount);
    this.#free = new Trail(boneCount);
    this.#following = new Trail(boneCount);
    this.#savings = new Float64Array(boneCount);
  }

  /** Says that the next pose does not follow on from the last. */
  interrupt(): void {
    this.#poses = 0;
  }

  /** Takes the next pose, whose values must be finite. */
  observe(pose: Pose, base: Pose): void {
    const { shapes, maxErrorMetres } = this.#lattice;
    const [near, resting] = [NEAR_SHARE * maxErrorMetres, RESTING_SHARE * maxErrorMetres];
    this.allRest = true;
    this.#poses++;
    for (let bone = 0, at = 0; bone < shapes.length; bone++, at += BONE_LENGTH) {
      const { isRoot, parentUnit, reach } = shapes[bone]!;
      readBone(pose, base, at);
      this.#free.follow(own, at);
      this.#following.follow(step, at);
      this.isAtBase[bone] = +(parentUnit * lengthAt(0) <= near);
      this.isTurnedAsBase[bone] = +(2 * reach * lengthAt(3) <= near);
      if (!isRoot && this.#poses > 2) this.#weigh(bone);
      const { moved, turned } = isRoot || this.isFree[bone] ? this.#free : this.#following;
      this.isResting[bone] = +(2 * reach * turned <= resting);
      const isOnBase = !isRoot && !this.isFree[bone] && this.isAtBase[bone] && this.isTurnedAsBase[bone];
      this.allRest &&= Boolean(isOnBase || (this.isResting[bone] && parentUnit * moved <= resting));
    }
  }

  #weigh(bone: number): void {
    const isOnBase = this.isAtBase[bone] && this.isTurnedAsBase[bone];
    if (isOnBase && !this.isFree[bone]) return void (this.#savings[bone] = 0);
    const gain = (isOnBase ? -2 * STILL_BITS : this.#bits(this.#following, bone)) - this.#bits(this.#free, bone);
    const savings = Math.max(0, this.#savings[bone]! + (this.isFree[bone] ? -gain - DOUBT_BITS : gain));
    if (savings > SWITCH_BITS) this.isFree[bone]! ^= 1;
    this.#savings[bone] = savings > SWITCH_BITS ? 0 : savings;
  }

  /** About what a bone's three turns and three moves cost. Stillness is worth more, as it can spare whole packets. */
  #bits({ moveMiss, turnMiss }: Trail, bone: number): number {
    if (moveMiss + turnMiss < 1e-6) return -STILL_BITS;
    const { move, swing } = this.#lattice.steps[bone]!;
    const { parentUnit } = this.#lattice.shapes[bone]!;
    return 3 * Math.log2((1 + (2 * turnMiss) / swing) * (1 + (parentUnit * moveMiss) / move));
  }
}

function lengthAt(at: number): number {
  return Math.sqrt(step[at]! * step[at]! + step[at + 1]! * step[at + 1]! + step[at + 2]! * step[at + 2]!);
}

/** Fills `own`, and `step` with position - base and base⁻¹ × rotation. */
// oxfmt-ignore
function readBone(pose: Pose, base: Pose, at: number): void {
  for (let k = 0; k < BONE_LENGTH; k++) own[k] = pose[at + k]!;
  for (let k = 0; k < 3; k++) step[k] = own[k]! - base[at + k]!;
  const ax = -base[at + 3]!, ay = -base[at + 4]!, az = -base[at + 5]!, aw = base[at + 6]!;
  const x = own[3]!, y = own[4]!, z = own[5]!, w = own[6]!;
  step[3] = aw * x + ax * w + ay * z - az * y;
  step[4] = aw * y - ax * z + ay * w + az * x;
  step[5] = aw * z + ax * y - ay * x + az * w;
  step[6] = aw * w - ax * x - ay * y - az * z;
}
