import { blendPoses, BONE_LENGTH, type Pose, type Rig } from '../pose/index.js';
import { basePose } from './base-pose.js';
import type { ClipList } from './clip.js';
import { FREE, type LayeredPose, ON_BASE } from './layered-pose.js';
import { CLIP_LIMITS } from './limits.js';
import { PackedMix } from './mix.js';
import { advance, interpolateMixes, measureGap, moment } from './mix-timeline.js';

/** A step below this, in metres or in a quaternion's units, only corrects rounding. */
const SMALL_STEP = 0.005;
/** Values this close differ only by float32's rounding. */
const SAME = 2e-6;

const start = /* @__PURE__ */ new PackedMix();
const between = /* @__PURE__ */ new PackedMix(2 * CLIP_LIMITS.mixEntries);
/** As long as the largest pose. */
const first = /* @__PURE__ */ new Float32Array(11_264);
const second = /* @__PURE__ */ new Float32Array(11_264);

/**
 * Writes the whole pose `amount` of the way from `from`, after it has run on for `runOnMs`, to `to`. Above 1 it
 * extrapolates. When a clip is lacking it returns false, and writes only the root bones.
 */
export function evaluatePose(
  rig: Rig,
  clips: ClipList,
  from: LayeredPose,
  to: LayeredPose,
  amount: number,
  runOnMs: number,
  out: Pose,
): boolean {
  const isAtStart = from === to || amount === 0;
  if (from.lacks(clips) || (!isAtStart && to.lacks(clips))) {
    blendPoses(rig, from.pose, to.pose, amount, first);
    copyRoots(rig, first, out);
    return false;
  }
  advance(start.copy(from.mix), (from.mix.pace * runOnMs) / 1000);
  moment.amount = isAtStart ? 0 : amount;
  if (isAtStart) compose(rig, clips, start, from, from, out);
  else evaluateBetween(rig, clips, from, to, out);
  return true;
}

/**
 * As `evaluatePose`, but gives two poses for the caller to blend by `amount`. They agree wherever a clip has a say. The
 * rest, such as roots and a wheel that the game spins, have their two ends, which a caller may join better than by a line.
 */
export function evaluateSpan(
  rig: Rig,
  clips: ClipList,
  from: LayeredPose,
  to: LayeredPose,
  amount: number,
  runOnMs: number,
  outFrom: Pose,
  outTo: Pose,
): boolean {
  const isWhole = evaluatePose(rig, clips, from, to, amount, runOnMs, outFrom);
  outTo.set(outFrom);
  if (!isWhole) {
    copyRoots(rig, from.pose, outFrom);
    copyRoots(rig, to.pose, outTo);
  } else if (from !== to) {
    moment.amount = amount;
    splitUnmixed(rig, from, to, outFrom, outTo);
  }
  return isWhole;
}

/** Puts back the two ends of each bone and value that is, in the whole pose, only their blend. */
function splitUnmixed(rig: Rig, from: LayeredPose, to: LayeredPose, outFrom: Pose, outTo: Pose): void {
  const { boneCount, parents, rest, scaleOffset, poseLength } = rig;
  const { states: fromStates, pose: fromPose } = from;
  const { states: toStates, pose: toPose } = to;
  for (let bone = 0; bone < boneCount; bone++) {
    if ((fromStates[bone]! | toStates[bone]!) === ON_BASE) continue;
    const at = BONE_LENGTH * bone;
    const end = at + BONE_LENGTH;
    let k = parents[bone]! < 0 ? end : at;
    if (k < end) addStep(first, rest, fromPose, toPose, at, true);
    while (k < end && Math.abs(first[k]! - outFrom[k]!) < SAME) k++;
    if (k === end) copyEnds(fromPose, toPose, at, end, outFrom, outTo);
  }
  for (let at = scaleOffset; at < poseLength; at++) {
    const value = fromPose[at]! + (toPose[at]! - fromPose[at]!) * moment.amount;
    if (Math.abs(value - outFrom[at]!) < SAME * (1 + Math.abs(value)))
      copyEnds(fromPose, toPose, at, at + 1, outFrom, outTo);
  }
}

function copyEnds(from: Pose, to: Pose, begin: number, end: number, outFrom: Pose, outTo: Pose): void {
  for (let at = begin; at < end; at++) {
    outFrom[at] = from[at]!;
    outTo[at] = to[at]!;
  }
}

/** Copies the root bones, which no clip moves. */
export function copyRoots(rig: Rig, source: Pose, out: Pose): void {
  const { parents } = rig;
  for (let bone = 0; bone < parents.length; bone++) {
    if (parents[bone]! >= 0) continue;
    for (let at = BONE_LENGTH * bone; at < BONE_LENGTH * (bone + 1); at++) out[at] = source[at]!;
    for (let at = rig.scaleOffset + 3 * bone, k = 0; rig.scales && k < 3; k++) out[at + k] = source[at + k]!;
  }
}

function evaluateBetween(rig: Rig, clips: ClipList, from: LayeredPose, to: LayeredPose, out: Pose): void {
  measureGap(start, to.mix);
  const { amount, seconds } = moment;
  const follows = interpolateMixes(start, to.mix, between);
  if (follows) compose(rig, clips, between, from, to, out);
  else {
    // Each end plays towards the other, so that limbs keep moving through a long gap.
    compose(rig, clips, advance(between.copy(start), seconds * amount), from, from, first);
    compose(rig, clips, advance(between.copy(to.mix), seconds * (amount - 1)), to, to, second);
    blendPoses(rig, first, second, Math.min(amount, 1), out);
  }

  // Steps from two unrelated bases have nothing between them, so such bones go straight from one whole pose to the other.
  let hasEnds = false;
  const { states: fromStates } = from;
  const { states: toStates } = to;
  for (let bone = 0; bone < fromStates.length; bone++) {
    const isFreed = (fromStates[bone]! ^ toStates[bone]!) >= FREE;
    if (!isFreed && (follows || (isNearBase(rig, from, bone) && isNearBase(rig, to, bone)))) continue;
    if (!hasEnds) {
      compose(rig, clips, start, from, from, first);
      compose(rig, clips, to.mix, to, to, second);
      blendPoses(rig, first, second, amount, first);
      hasEnds = true;
    }
    for (let at = BONE_LENGTH * bone; at < BONE_LENGTH * (bone + 1); at++) out[at] = first[at]!;
  }
  for (let at = rig.scaleOffset; hasEnds && !follows && at < rig.poseLength; at++) out[at] = first[at]!;
}

function isNearBase({ rest }: Rig, { states, pose }: LayeredPose, bone: number): boolean {
  if (states[bone] === FREE) return false;
  for (let at = BONE_LENGTH * bone; at < BONE_LENGTH * (bone + 1); at++) {
    if (Math.abs(pose[at]! - rest[at]!) > SMALL_STEP) return false;
  }
  return true;
}

/** Lays the steps of `moment` on the base that `mix` gives. */
function compose(rig: Rig, clips: ClipList, mix: PackedMix, from: LayeredPose, to: LayeredPose, out: Pose): void {
  if (mix.count === 0) return out.set(from.pose);
  const { rest, boneCount, scaleOffset, poseLength } = rig;
  basePose(rig, clips, mix, out);
  const { states: fromStates } = from;
  const { states: toStates } = to;
  for (let bone = 0; bone < boneCount; bone++) {
    const state = fromStates[bone]! | toStates[bone]!;
    if (state !== ON_BASE) addStep(out, rest, from.pose, to.pose, BONE_LENGTH * bone, state >= FREE);
  }
  const { amount } = moment;
  for (let at = scaleOffset; at < poseLength; at++) {
    out[at] = out[at]! - rest[at]! + (from.pose[at]! + (to.pose[at]! - from.pose[at]!) * amount);
  }
}

/** With p between `from` and `to`: position = base - rest + p, and rotation = base × rest⁻¹ × p. A free bone is just p. */
// oxfmt-ignore
function addStep(base: Pose, rest: Pose, from: Pose, to: Pose, boneAt: number, isFree: boolean): void {
  const { amount } = moment, at = boneAt + 3;
  for (let k = boneAt; k < at; k++) base[k] = (isFree ? 0 : base[k]! - rest[k]!) + (from[k]! + (to[k]! - from[k]!) * amount);
  const dot = from[at]! * to[at]! + from[at + 1]! * to[at + 1]! + from[at + 2]! * to[at + 2]! + from[at + 3]! * to[at + 3]!;
  const keep = 1 - amount, take = dot < 0 ? -amount : amount;
  let x = from[at]! * keep + to[at]! * take, y = from[at + 1]! * keep + to[at + 1]! * take;
  let z = from[at + 2]! * keep + to[at + 2]! * take, w = from[at + 3]! * keep + to[at + 3]! * take;
  if (!isFree) {
    const rx = -rest[at]!, ry = -rest[at + 1]!, rz = -rest[at + 2]!, rw = rest[at + 3]!;
    const sx = rw * x + rx * w + ry * z - rz * y, sy = rw * y - rx * z + ry * w + rz * x;
    const sz = rw * z + rx * y - ry * x + rz * w, sw = rw * w - rx * x - ry * y - rz * z;
    const bx = base[at]!, by = base[at + 1]!, bz = base[at + 2]!, bw = base[at + 3]!;
    x = bw * sx + bx * sw + by * sz - bz * sy; y = bw * sy - bx * sz + by * sw + bz * sx;
    z = bw * sz + bx * sy - by * sx + bz * sw; w = bw * sw - bx * sx - by * sy - bz * sz;
  }
  const unit = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
  base[at] = x * unit; base[at + 1] = y * unit; base[at + 2] = z * unit; base[at + 3] = w * unit;
}
