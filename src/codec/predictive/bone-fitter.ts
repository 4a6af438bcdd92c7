// Puts a pose's bones on the lattice, root first. Each bone aims at its true place from the parent that the receiver
// will show, float32 rounding and all, so error never piles up along a limb. Only the gap between the true and the
// shown bone is carried down, never a world transform: that is cheaper, and as exact 2 km out as at the origin.
import type { Pose } from '../../pose/index.js';
import type { Frame } from '../frame-codec.js';
import { type BoneGrid, restoreRotation } from './bone-grid.js';
import { SCRATCH_LENGTH } from './frame-layout.js';
import { Joint } from './joint.js';
import { gridsAt, type Lattice, refinementFactor } from './lattice.js';

/** No move or scale is more steps than this from rest. */
export const LARGEST_VALUE = 2 ** 30;
/** How far a bone may be from its parent along any axis, in units of `maxError`. Float32 gives out soon after. */
export const RANGE_IN_MAX_ERRORS = 4e6;

/** Shares of `maxError`: all that a bone may use, and how far a resting bone may leave its child. */
const USABLE_SHARE = 0.99;
const KEPT_TIP_SHARE = 0.7;
/** A rotation parameter keeps its last value within this many steps, so that noise at a boundary does not flicker. */
const STICKY_STEPS = 0.6;

/** The bone in hand. It lives here because a double that is passed to a function is boxed. */
// oxfmt-ignore
const work = {
  // Where it should be in its shown parent's space, in metres, and its unit quaternion there.
  px: 0.5, py: 0.5, pz: 0.5, qx: 0.5, qy: 0.5, qz: 0.5, qw: 0.5,
  // Metres per unit of that space, its radius now, and how far its origin misses.
  unit: 0.5, radius: 0.5, missSquared: 0.5,
  // The limits for this pose.
  range: 0.5, limitSquared: 0.5, tipLimitSquared: 0.5, factorSquared: 0.5,
};
// Copies of the pose and the frame, and the shown rotation. V8 compiles in the address and length of a
// constant array that has a buffer of its own, which more than pays for the copying.
const pose = /* @__PURE__ */ new Float32Array(SCRATCH_LENGTH);
const values = /* @__PURE__ */ new Int32Array(SCRATCH_LENGTH);
const shownTurn = /* @__PURE__ */ new Float32Array(/* @__PURE__ */ new ArrayBuffer(16));

export class BoneFitter {
  readonly joints: Joint[] = [];
  readonly #lattice: Lattice;
  /** Bones by depth. Neighbours then seldom wait on each other, and the processor overlaps their long divisions. */
  readonly #order: number[];
  readonly #fitted: Int32Array;

  constructor(lattice: Lattice) {
    const { rig, shapes, maxErrorMetres } = lattice;
    const world = new Joint();
    shapes.forEach((shape, bone) => {
      this.joints.push(new Joint(shape.isRoot ? world : this.joints[rig.parents[bone]!], shape, maxErrorMetres));
    });
    this.#lattice = lattice;
    this.#fitted = values.subarray(0, lattice.scalesAt);
    const depths: number[] = [];
    for (const parent of rig.parents) depths.push(parent < 0 ? 0 : depths[parent]! + 1);
    this.#order = depths.map((_, bone) => bone).sort((a, b) => depths[a]! - depths[b]!);
  }

  /** Fills the bones of `out`. Returns the first bone that cannot be brought within the bound, or -1. */
  fit(given: Pose, lastPose: Pose, previous: Frame, refinement: number, scaled: boolean, out: Frame): number {
    const { joints } = this;
    const { maxErrorMetres } = this.#lattice;
    const grids = gridsAt(this.#lattice, refinement);
    const factor = refinementFactor(refinement);
    work.factorSquared = factor * factor;
    work.range = RANGE_IN_MAX_ERRORS * maxErrorMetres;
    work.limitSquared = USABLE_SHARE * USABLE_SHARE * maxErrorMetres * maxErrorMetres;
    work.tipLimitSquared = KEPT_TIP_SHARE * KEPT_TIP_SHARE * maxErrorMetres * maxErrorMetres * work.factorSquared;
    pose.set(given);
    values.set(previous);
    const order = this.#order;
    // The masks change nothing, but spare V8 its checks for overflow.
    const movesAt = this.#lattice.movesAt & 4095;
    for (let i = 0; i < order.length; i++) {
      const bone = order[i]! & 1023;
      const turnAt = 3 * bone;
      const moveAt = movesAt + turnAt;
      const joint = joints[bone]!;
      const grid = grids[bone]!;
      if (!aim(joint, 7 * bone, scaled)) return bone;
      placeOrigin(joint, grid, moveAt);
      // Cheapest first: keep the rotation, then turn with a lean, then turn to the nearest, and only then move.
      if (isResting(lastPose, 7 * bone + 3) && fits(joint, grid, turnAt) && landsChildren(joint)) continue;
      turn(joint, grid, turnAt, true);
      if (!fits(joint, grid, turnAt) && !fitsAtNearest(joint, grid, turnAt, moveAt)) return bone;
    }
    out.set(this.#fitted);
    return -1;
  }
}

/** target = the parent's gap × the true local transform. False when the bone is out of range. */
// oxfmt-ignore
function aim(joint: Joint, at: number, scaled: boolean): boolean {
  const { parent } = joint;
  let px = pose[at]!, py = pose[at + 1]!, pz = pose[at + 2]!;
  let ex = parent.missX, ey = parent.missY, ez = parent.missZ;
  let ux = parent.turnX, uy = parent.turnY, uz = parent.turnZ;
  const uw = parent.turnW;
  work.unit = 1;
  work.radius = joint.radius;
  if (scaled) {
    const { unit, mirrored } = parent;
    const sx = mirrored & 1 ? -1 : 1, sy = mirrored & 2 ? -1 : 1, sz = mirrored & 4 ? -1 : 1;
    px *= unit; py *= unit; pz *= unit;
    ex *= sx; ey *= sy; ez *= sz;
    ux *= sy * sz; uy *= sx * sz; uz *= sx * sy;
    work.unit = parent.shownUnit;
    work.radius *= joint.growth;
  }
  const { range } = work;
  if (!(Math.abs(px) <= range && Math.abs(py) <= range && Math.abs(pz) <= range)) return false;

  px += ex; py += ey; pz += ez;
  const cx = 2 * (uy * pz - uz * py), cy = 2 * (uz * px - ux * pz), cz = 2 * (ux * py - uy * px);
  work.px = px + uw * cx + uy * cz - uz * cy;
  work.py = py + uw * cy + uz * cx - ux * cz;
  work.pz = pz + uw * cz + ux * cy - uy * cx;

  const lx = pose[at + 3]!, ly = pose[at + 4]!, lz = pose[at + 5]!, lw = pose[at + 6]!;
  let x = uw * lx + ux * lw + uy * lz - uz * ly;
  let y = uw * ly - ux * lz + uy * lw + uz * lx;
  let z = uw * lz + ux * ly - uy * lx + uz * lw;
  let w = uw * lw - ux * lx - uy * ly - uz * lz;
  const square = x * x + y * y + z * z + w * w;
  if (!(Math.abs(square - 1) < 1e-6)) {
    const norm = 1 / Math.sqrt(square);
    x *= norm; y *= norm; z *= norm; w *= norm;
  }
  work.qx = x; work.qy = y; work.qz = z; work.qw = w;
  return true;
}

/** Keeps the move if it is close enough, or takes the nearest. Records the miss in the true bone's space. */
// oxfmt-ignore
function placeOrigin(joint: Joint, grid: BoneGrid, at: number): void {
  const { unit, qx, qy, qz, qw } = work;
  const dx = work.px - unit * Math.fround(grid.restX + values[at]! * grid.moveStep);
  const dy = work.py - unit * Math.fround(grid.restY + values[at + 1]! * grid.moveStep);
  const dz = work.pz - unit * Math.fround(grid.restZ + values[at + 2]! * grid.moveStep);
  const missSquared = dx * dx + dy * dy + dz * dz;
  if (missSquared > joint.keptMissSquared * work.factorSquared && moveToNearest(grid, at)) return placeOrigin(joint, grid, at);

  const cx = 2 * (dy * qz - dz * qy), cy = 2 * (dz * qx - dx * qz), cz = 2 * (dx * qy - dy * qx);
  joint.missX = dx + qw * cx + cy * qz - cz * qy;
  joint.missY = dy + qw * cy + cz * qx - cx * qz;
  joint.missZ = dz + qw * cz + cx * qy - cy * qx;
  work.missSquared = missSquared;
}

/** False when the move is the nearest already. Under a scale of zero there is no nearest, and it stays. */
function moveToNearest({ restX, restY, restZ, moveStep }: BoneGrid, at: number): boolean {
  const x = Math.floor((work.px / work.unit - restX) / moveStep + 0.5);
  const y = Math.floor((work.py / work.unit - restY) / moveStep + 0.5);
  const z = Math.floor((work.pz / work.unit - restZ) / moveStep + 0.5);
  if (!(Math.abs(x) + Math.abs(y) + Math.abs(z) < LARGEST_VALUE)) return false;
  if (x === values[at]! && y === values[at + 1]! && z === values[at + 2]!) return false;
  values[at] = x;
  values[at + 1] = y;
  values[at + 2] = z;
  return true;
}

/**
 * Whether the true rotation is as in the last pose, but for float noise and the sign of its quaternion. Only such a
 * bone may hold on to a lattice point that is not its nearest: a slowly turning one would move in jumps.
 */
const isResting = (lastPose: Pose, at: number): boolean =>
  isAsBefore(lastPose, at) &&
  isAsBefore(lastPose, at + 1) &&
  isAsBefore(lastPose, at + 2) &&
  isAsBefore(lastPose, at + 3);

const isAsBefore = (lastPose: Pose, at: number): boolean =>
  Math.abs(Math.abs(pose[at]!) - Math.abs(lastPose[at]!)) < 1e-5;

/**
 * Rounds the target's swing and twist. With `lean`, the target is first turned
 * by tip × miss, towards where the main child should be.
 */
// oxfmt-ignore
function turn(joint: Joint, grid: BoneGrid, at: number, lean: boolean): void {
  let { qx, qy, qz, qw } = work;
  if (lean && joint.lean > 0) {
    const { tipX, tipY, tipZ, missX, missY, missZ } = joint;
    const lx = joint.lean * (tipY * missZ - tipZ * missY);
    const ly = joint.lean * (tipZ * missX - tipX * missZ);
    const lz = joint.lean * (tipX * missY - tipY * missX);
    const x = qx, y = qy, z = qz;
    qx += qw * lx + y * lz - z * ly;
    qy += qw * ly - x * lz + z * lx;
    qz += qw * lz + x * ly - y * lx;
    qw -= x * lx + y * ly + z * lz;
  }
  const m = grid.basis;
  const x = m[0]! * qx + m[4]! * qy + m[8]! * qz + m[12]! * qw;
  const y = m[1]! * qx + m[5]! * qy + m[9]! * qz + m[13]! * qw;
  const z = m[2]! * qx + m[6]! * qy + m[10]! * qz + m[14]! * qw;
  // The nudge gives a swing of exactly half a turn, which has no twist of its own, one to go by.
  const w = m[3]! * qx + m[7]! * qy + m[11]! * qz + m[15]! * qw + 1e-12;

  const { swingStep, twistStep } = grid;
  const slack = lean ? STICKY_STEPS : 0.5;
  const upright = Math.sqrt(z * z + w * w);
  const perStep = 1 / (upright * (1 + upright) * swingStep);
  values[at] = roundFrom(values[at]!, (x * w - y * z) * perStep, slack);
  values[at + 1] = roundFrom(values[at + 1]!, (x * z + y * w) * perStep, slack);

  let sine = z, cosine = w, length = upright;
  if (!lean) {
    // Rounding a wide swing twists it a little. Taking that back is slower, but it is what makes the nearest fit.
    const a = values[at]! * swingStep, b = values[at + 1]! * swingStep, straight = 1 - a * a - b * b;
    sine = straight * z - 2 * (a * y - b * x);
    cosine = straight * w + 2 * (a * x + b * y);
    length = 2 - straight;
  }
  // Stay on the last twist's side until well past half a turn, so that hovering there costs nothing.
  const last = values[at + 2]! * twistStep;
  let side = 1 - 2 * +(2 * last * sine + (1 - last * last) * cosine < 0);
  if (side * cosine < -0.3 * length) side = -side;
  values[at + 2] = roundFrom(values[at + 2]!, (side * sine) / ((length + side * cosine) * twistStep), slack);
}

/** `last` if that is within `slack` of `wanted`, and the nearest integer otherwise. No branch, as none would predict. */
function roundFrom(last: number, wanted: number, slack: number): number {
  const change = wanted - last;
  return (last + (Math.floor(change + 0.5) & -+(Math.abs(change) > slack))) | 0;
}

/**
 * Records the rotation's gap, and checks the bound. With miss e, and u the gap's vector part, the worst point at
 * radius r is off by the root of e² + 4r|e × u| + 4r²u², which is at most that of 2e² + 8r²u².
 */
// oxfmt-ignore
function fits(joint: Joint, grid: BoneGrid, at: number): boolean {
  restoreRotation(grid, values[at]!, values[at + 1]!, values[at + 2]!, shownTurn, 0);
  const sx = shownTurn[0]!, sy = shownTurn[1]!, sz = shownTurn[2]!, sw = shownTurn[3]!;
  const { qx, qy, qz, qw, limitSquared } = work;
  const x = (joint.turnX = sw * qx - sx * qw - sy * qz + sz * qy);
  const y = (joint.turnY = sw * qy + sx * qz - sy * qw - sz * qx);
  const z = (joint.turnZ = sw * qz - sx * qy + sy * qx - sz * qw);
  joint.turnW = sw * qw + sx * qx + sy * qy + sz * qz;

  const diameterSquared = 4 * work.radius * work.radius;
  const spare = limitSquared - work.missSquared - diameterSquared * (x * x + y * y + z * z);
  if (2 * spare >= limitSquared) return true;
  const { missX, missY, missZ } = joint;
  const cx = missY * z - missZ * y, cy = missZ * x - missX * z, cz = missX * y - missY * x;
  return spare >= 0 && 4 * diameterSquared * (cx * cx + cy * cy + cz * cz) <= spare * spare;
}

function fitsAtNearest(joint: Joint, grid: BoneGrid, turnAt: number, moveAt: number): boolean {
  turn(joint, grid, turnAt, false);
  if (fits(joint, grid, turnAt)) return true;
  moveToNearest(grid, moveAt);
  placeOrigin(joint, grid, moveAt);
  return fits(joint, grid, turnAt);
}

/** Whether the gap that `fits` recorded leaves the bone's children close enough to need no move of their own. */
// oxfmt-ignore
function landsChildren(joint: Joint): boolean {
  if (!joint.hasLength) return true;
  const { tipX, tipY, tipZ } = joint;
  const twice = 2 * joint.turnW, x = twice * joint.turnX, y = twice * joint.turnY, z = twice * joint.turnZ;
  const dx = joint.missX + y * tipZ - z * tipY;
  const dy = joint.missY + z * tipX - x * tipZ;
  const dz = joint.missZ + x * tipY - y * tipX;
  return dx * dx + dy * dy + dz * dz + (x * x + y * y + z * z) * joint.widthSquared <= work.tipLimitSquared;
}
