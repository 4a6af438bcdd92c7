// Puts a pose's bones on the lattice, root first. Each bone aims at its true place from the parent that the receiver
// will show, float32 rounding and all, so error never piles up along a limb. Only the gap between the true and the
// shown bone is carried down, never a world transform: that is cheaper, and as exact 2 km out as at the origin.
import type { Pose } from '../../pose/index.js';
import type { Frame } from '../frame-codec.js';
import { type Lattice, refinementFactor, restoreRotation, ROW_LENGTH, ROW_REST, stepsAt } from './lattice.js';

/** No move or scale is more steps than this from rest. */
export const LARGEST_VALUE = 2 ** 30;
/** How far a bone may be from its parent along any axis, in units of `maxError`. Float32 gives out soon after. */
export const RANGE_IN_MAX_ERRORS = 4e6;
/** Floats per bone in `BoneFitter.spaces`. */
export const SPACE_LENGTH = 6;

/** Shares of `maxError`: all that a bone may use, a miss that earns no new move, and a resting bone's child's miss. */
const USABLE_SHARE = 0.99;
const KEPT_MOVE_SHARE = 0.8;
const KEPT_ROOT_MOVE_SHARE = 0.5;
const KEPT_TIP_SHARE = 0.7;
/** A rotation parameter keeps its last value within this many steps, so that noise at a boundary does not flicker. */
const STICKY_STEPS = 0.6;

/** Per bone in `traits`: its tip (3), its width², its radius, how far it leans, and the miss² that earns no new move. */
const TRAITS_LENGTH = 7;
/** Per bone in `gaps`: true minus shown origin (3) in the true bone's space, and the turn from that to the shown (4). */
const GAP_LENGTH = 7;

// The bone in hand. Kept here because a double that is passed to a function is boxed.
/** Where it should be in its shown parent's space: a position in metres, then a unit quaternion. */
const target = /* @__PURE__ */ new Float64Array(7);
/** Metres per unit of its shown parent's space, its radius now, and its origin's miss². */
const sizes = /* @__PURE__ */ new Float64Array(3);
const shownTurn = /* @__PURE__ */ new Float32Array(4);

export class BoneFitter {
  /**
   * For scaled poses, per bone after one slot for the world: metres per unit of its true and of its shown space, the
   * signs of its scale, and how much it has grown since rest.
   */
  readonly spaces: Float64Array;
  readonly #lattice: Lattice;
  readonly #traits: Float64Array;
  readonly #gaps: Float64Array;
  /** Each bone's true rotation when it last counted as turning, and the same for the pose in hand. */
  #settled: Float32Array;
  #settling: Float32Array;
  #steps: Float64Array;
  #factor = 1;

  constructor(lattice: Lattice) {
    const { rig, shapes, maxErrorMetres } = lattice;
    this.#lattice = lattice;
    this.#steps = stepsAt(lattice, 0);
    this.spaces = new Float64Array(SPACE_LENGTH * (rig.boneCount + 1)).fill(1);
    this.#gaps = new Float64Array(GAP_LENGTH * (rig.boneCount + 1));
    this.#gaps[6] = 1;
    this.#settled = new Float32Array(4 * rig.boneCount);
    this.#settling = new Float32Array(4 * rig.boneCount);
    this.#traits = new Float64Array(TRAITS_LENGTH * rig.boneCount);
    shapes.forEach(({ axis, length, width, radius, isRoot }, bone) => {
      // Leaning trades error at the tip for error at the radius, so a short or a bulky bone leans less.
      const lean = isRoot || length < 0.02 ? 0 : 0.4 / (length * length + radius * radius + 0.0036);
      const keptMove = (isRoot ? KEPT_ROOT_MOVE_SHARE : KEPT_MOVE_SHARE) * maxErrorMetres;
      const tip = axis.map((part) => part * length);
      this.#traits.set([...tip, width * width, radius, lean, keptMove * keptMove], TRAITS_LENGTH * bone);
    });
  }

  /** Fills the bones of `out`. Returns the first bone that cannot be brought within the bound, or -1. */
  fit(pose: Pose, previous: Frame, refinement: number, scaled: boolean, out: Frame): number {
    this.#steps = stepsAt(this.#lattice, refinement);
    this.#factor = refinementFactor(refinement);
    for (let bone = 0, count = this.#lattice.rig.boneCount; bone < count; bone++) {
      for (let k = 6 * bone; k < 6 * bone + 6; k++) out[k] = previous[k]!;
      if (!this.#aim(pose, bone, scaled)) return bone;
      // Cheapest first: keep all, then turn with a lean, then turn to the nearest, and only then move.
      this.#placeOrigin(bone, false, out);
      if (this.#isResting(pose, bone) && this.#fits(bone, out) && this.#landsChildren(bone)) continue;
      this.#turn(bone, true, previous, out);
      if (this.#fits(bone, out)) continue;
      this.#turn(bone, false, previous, out);
      if (this.#fits(bone, out)) continue;
      this.#placeOrigin(bone, true, out);
      if (!this.#fits(bone, out)) return bone;
    }
    return -1;
  }

  /** Makes the last `fit` count. Until then it has changed nothing, so a pose that throws leaves no trace. */
  commit(): void {
    const settled = this.#settling;
    this.#settling = this.#settled;
    this.#settled = settled;
  }

  /** target = the parent's gap × the true local transform. False when the bone is out of range. */
  #aim(pose: Pose, bone: number, scaled: boolean): boolean {
    const { rig, maxErrorMetres } = this.#lattice;
    const gaps = this.#gaps;
    const slot = rig.parents[bone]! + 1;
    const up = GAP_LENGTH * slot;
    const at = 7 * bone;
    let px = pose[at]!,
      py = pose[at + 1]!,
      pz = pose[at + 2]!;
    let ex = gaps[up]!,
      ey = gaps[up + 1]!,
      ez = gaps[up + 2]!;
    let ux = gaps[up + 3]!,
      uy = gaps[up + 4]!,
      uz = gaps[up + 5]!;
    const uw = gaps[up + 6]!;
    sizes[0] = 1;
    sizes[1] = this.#traits[TRAITS_LENGTH * bone + 4]!;
    if (scaled) {
      const { spaces } = this;
      const space = SPACE_LENGTH * slot;
      const unit = spaces[space]!,
        sx = spaces[space + 2]!,
        sy = spaces[space + 3]!,
        sz = spaces[space + 4]!;
      px *= unit;
      py *= unit;
      pz *= unit;
      ex *= sx;
      ey *= sy;
      ez *= sz;
      ux *= sy * sz;
      uy *= sx * sz;
      uz *= sx * sy;
      sizes[0] = spaces[space + 1]!;
      sizes[1] *= spaces[SPACE_LENGTH * (bone + 1) + 5]!;
    }
    const range = RANGE_IN_MAX_ERRORS * maxErrorMetres;
    if (!(Math.abs(px) <= range && Math.abs(py) <= range && Math.abs(pz) <= range)) return false;

    px += ex;
    py += ey;
    pz += ez;
    const cx = 2 * (uy * pz - uz * py),
      cy = 2 * (uz * px - ux * pz),
      cz = 2 * (ux * py - uy * px);
    target[0] = px + uw * cx + uy * cz - uz * cy;
    target[1] = py + uw * cy + uz * cx - ux * cz;
    target[2] = pz + uw * cz + ux * cy - uy * cx;

    const lx = pose[at + 3]!,
      ly = pose[at + 4]!,
      lz = pose[at + 5]!,
      lw = pose[at + 6]!;
    const x = uw * lx + ux * lw + uy * lz - uz * ly;
    const y = uw * ly - ux * lz + uy * lw + uz * lx;
    const z = uw * lz + ux * ly - uy * lx + uz * lw;
    const w = uw * lw - ux * lx - uy * ly - uz * lz;
    const square = x * x + y * y + z * z + w * w;
    const norm = Math.abs(square - 1) < 1e-6 ? 1 : 1 / Math.sqrt(square);
    target[3] = x * norm;
    target[4] = y * norm;
    target[5] = z * norm;
    target[6] = w * norm;
    return true;
  }

  /** Keeps the move in `out` if it is close enough, or takes the nearest. Records the miss in the true bone's space. */
  #placeOrigin(bone: number, nearest: boolean, out: Frame): void {
    const { bones } = this.#lattice;
    const rest = ROW_LENGTH * bone + ROW_REST;
    const f = 6 * bone;
    const step = this.#steps[3 * bone]!;
    const unit = sizes[0]!;
    const dx = target[0]! - unit * Math.fround(bones[rest]! + out[f]! * step);
    const dy = target[1]! - unit * Math.fround(bones[rest + 1]! + out[f + 1]! * step);
    const dz = target[2]! - unit * Math.fround(bones[rest + 2]! + out[f + 2]! * step);
    const miss = dx * dx + dy * dy + dz * dz;
    const kept = this.#traits[TRAITS_LENGTH * bone + 6]! * this.#factor * this.#factor;
    if ((nearest || miss > kept) && this.#moveToNearest(bone, out)) return this.#placeOrigin(bone, false, out);

    const x = target[3]!,
      y = target[4]!,
      z = target[5]!,
      w = target[6]!;
    const cx = 2 * (dy * z - dz * y),
      cy = 2 * (dz * x - dx * z),
      cz = 2 * (dx * y - dy * x);
    const gaps = this.#gaps;
    const own = GAP_LENGTH * (bone + 1);
    gaps[own] = dx + w * cx + cy * z - cz * y;
    gaps[own + 1] = dy + w * cy + cz * x - cx * z;
    gaps[own + 2] = dz + w * cz + cx * y - cy * x;
    sizes[2] = miss;
  }

  /** False when the move is the nearest already. Under a scale of zero there is no nearest, and it stays. */
  #moveToNearest(bone: number, out: Frame): boolean {
    const rest = ROW_LENGTH * bone + ROW_REST;
    let moved = false;
    for (let axis = 0; axis < 3; axis++) {
      const steps = Math.floor(
        (target[axis]! / sizes[0]! - this.#lattice.bones[rest + axis]!) / this.#steps[3 * bone]! + 0.5,
      );
      if (!(Math.abs(steps) <= LARGEST_VALUE) || steps === out[6 * bone + axis]) continue;
      out[6 * bone + axis] = steps;
      moved = true;
    }
    return moved;
  }

  /**
   * Whether the true rotation has stayed put. Only then may a bone hold on to a lattice point that is not its nearest:
   * a slowly turning one would move in jumps.
   */
  #isResting(pose: Pose, bone: number): boolean {
    const settled = this.#settled;
    const settling = this.#settling;
    const at = 7 * bone + 3;
    const k = 4 * bone;
    const x = pose[at]!,
      y = pose[at + 1]!,
      z = pose[at + 2]!,
      w = pose[at + 3]!;
    const sx = settled[k]!,
      sy = settled[k + 1]!,
      sz = settled[k + 2]!,
      sw = settled[k + 3]!;
    const dot = x * sx + y * sy + z * sz + w * sw;
    const squares = (x * x + y * y + z * z + w * w) * (sx * sx + sy * sy + sz * sz + sw * sw);
    // The sine of half the angle between them, against 0.4 of a step. Neither sign nor length matters.
    const sine = 0.8 * this.#steps[3 * bone + 1]!;
    const resting = squares - dot * dot < sine * sine * squares;
    settling[k] = resting ? sx : x;
    settling[k + 1] = resting ? sy : y;
    settling[k + 2] = resting ? sz : z;
    settling[k + 3] = resting ? sw : w;
    return resting;
  }

  /**
   * Rounds the target's swing, then the twist that is left after that swing. With `lean`, the target is first turned
   * by tip × miss, towards where the main child should be.
   */
  #turn(bone: number, lean: boolean, previous: Frame, out: Frame): void {
    const { bones } = this.#lattice;
    const traits = this.#traits;
    const gaps = this.#gaps;
    const t = TRAITS_LENGTH * bone,
      own = GAP_LENGTH * (bone + 1),
      row = ROW_LENGTH * bone,
      f = 6 * bone + 3;
    const gain = lean ? traits[t + 5]! : 0;
    const ex = gaps[own]! * gain,
      ey = gaps[own + 1]! * gain,
      ez = gaps[own + 2]! * gain;
    const tx = traits[t]!,
      ty = traits[t + 1]!,
      tz = traits[t + 2]!;
    const lx = ty * ez - tz * ey,
      ly = tz * ex - tx * ez,
      lz = tx * ey - ty * ex;
    const qx = target[3]!,
      qy = target[4]!,
      qz = target[5]!,
      qw = target[6]!;
    const wx = qx + qw * lx + qy * lz - qz * ly;
    const wy = qy + qw * ly - qx * lz + qz * lx;
    const wz = qz + qw * lz + qx * ly - qy * lx;
    const ww = qw - qx * lx - qy * ly - qz * lz;
    const x = bones[row]! * wx + bones[row + 4]! * wy + bones[row + 8]! * wz + bones[row + 12]! * ww;
    const y = bones[row + 1]! * wx + bones[row + 5]! * wy + bones[row + 9]! * wz + bones[row + 13]! * ww;
    const z = bones[row + 2]! * wx + bones[row + 6]! * wy + bones[row + 10]! * wz + bones[row + 14]! * ww;
    // The nudge gives a swing of exactly half a turn, which has no twist of its own, one to go by.
    const w = bones[row + 3]! * wx + bones[row + 7]! * wy + bones[row + 11]! * wz + bones[row + 15]! * ww + 1e-12;

    const swingStep = this.#steps[3 * bone + 1]!;
    const twistStep = this.#steps[3 * bone + 2]!;
    const slack = lean ? STICKY_STEPS : 0.5;
    const upright = Math.sqrt(z * z + w * w);
    const perStep = 1 / (upright * (1 + upright) * swingStep);
    const a = (out[f] = roundFrom(previous[f]!, (x * w - y * z) * perStep, slack)) * swingStep;
    const b = (out[f + 1] = roundFrom(previous[f + 1]!, (x * z + y * w) * perStep, slack)) * swingStep;

    const straight = 1 - a * a - b * b;
    const sine = straight * z - 2 * (a * y - b * x);
    const cosine = straight * w + 2 * (a * x + b * y);
    // Stay on the last twist's side until well past half a turn, so that hovering there costs nothing.
    const last = previous[f + 2]! * twistStep;
    let side = 2 * last * sine + (1 - last * last) * cosine < 0 ? -1 : 1;
    if (side * cosine < -0.3) side = -side;
    out[f + 2] = roundFrom(previous[f + 2]!, (side * sine) / ((2 - straight + side * cosine) * twistStep), slack);
  }

  /**
   * Records the rotation's gap, and checks the bound. With miss e, and u the gap's vector part, the worst point at
   * radius r is off by the root of e² + 4r|e × u| + 4r²u².
   */
  #fits(bone: number, out: Frame): boolean {
    const { bones, maxErrorMetres } = this.#lattice;
    restoreRotation(bones, this.#steps, out, bone, shownTurn, 0);
    const sx = shownTurn[0]!,
      sy = shownTurn[1]!,
      sz = shownTurn[2]!,
      sw = shownTurn[3]!;
    const qx = target[3]!,
      qy = target[4]!,
      qz = target[5]!,
      qw = target[6]!;
    const gaps = this.#gaps;
    const own = GAP_LENGTH * (bone + 1);
    const x = (gaps[own + 3] = sw * qx - sx * qw - sy * qz + sz * qy);
    const y = (gaps[own + 4] = sw * qy + sx * qz - sy * qw - sz * qx);
    const z = (gaps[own + 5] = sw * qz - sx * qy + sy * qx - sz * qw);
    gaps[own + 6] = sw * qw + sx * qx + sy * qy + sz * qz;

    const ex = gaps[own]!,
      ey = gaps[own + 1]!,
      ez = gaps[own + 2]!;
    const cx = ey * z - ez * y,
      cy = ez * x - ex * z,
      cz = ex * y - ey * x;
    const limit = USABLE_SHARE * maxErrorMetres;
    const diameterSquared = 4 * sizes[1]! * sizes[1]!;
    const spare = limit * limit - sizes[2]! - diameterSquared * (x * x + y * y + z * z);
    return spare >= 0 && 4 * diameterSquared * (cx * cx + cy * cy + cz * cz) <= spare * spare;
  }

  /** Whether the gap that `fits` recorded leaves the bone's children close enough to need no move of their own. */
  #landsChildren(bone: number): boolean {
    const traits = this.#traits;
    const t = TRAITS_LENGTH * bone;
    const tx = traits[t]!,
      ty = traits[t + 1]!,
      tz = traits[t + 2]!;
    if (tx === 0 && ty === 0 && tz === 0) return true;
    const gaps = this.#gaps;
    const own = GAP_LENGTH * (bone + 1);
    const twice = 2 * gaps[own + 6]!;
    const x = twice * gaps[own + 3]!,
      y = twice * gaps[own + 4]!,
      z = twice * gaps[own + 5]!;
    const dx = gaps[own]! + y * tz - z * ty,
      dy = gaps[own + 1]! + z * tx - x * tz,
      dz = gaps[own + 2]! + x * ty - y * tx;
    const limit = KEPT_TIP_SHARE * this.#lattice.maxErrorMetres * this.#factor;
    return dx * dx + dy * dy + dz * dz + (x * x + y * y + z * z) * traits[t + 3]! <= limit * limit;
  }
}

/** `last` if that is within `slack` of `wanted`, and the nearest integer otherwise. */
function roundFrom(last: number, wanted: number, slack: number): number {
  return Math.abs(wanted - last) <= slack ? last : Math.floor(wanted + 0.5) | 0;
}
