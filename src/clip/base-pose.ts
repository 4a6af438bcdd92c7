// The pose that a mix gives, blended as three.js's mixer blends. Only + - × ÷ and square roots are used here, which
// every engine rounds alike.
import { BONE_LENGTH, type Pose, type Rig } from '../pose/index.js';
import { type Clip, type ClipList, MOVE, SCALE, TRACK_LENGTH, TURN, WEIGHT } from './clip.js';
import {
  ADDITIVE,
  blendOfKey,
  ENTRY_LENGTH,
  FILL,
  indexOfKey,
  loopOfKey,
  NORMAL,
  ONCE,
  type PackedMix,
  PING_PONG,
  SHARE,
  TIME,
} from './mix.js';

/** At the first value of each rotation, vector and weight: the weight that it has had so far. No pose is longer. */
const totals = /* @__PURE__ */ new Float64Array(11_264);
const sample = /* @__PURE__ */ new Float32Array(/* @__PURE__ */ new ArrayBuffer(16));
/** Doubles that functions share. One that is passed as an argument would be boxed. */
const work = { time: 0.5, weight: 0.5, between: 0.5, share: 0.5 };

/**
 * Writes the base. Every clip of the mix must be in `clips`. A track for a root, or for something that the rig does not
 * have, is passed over.
 */
export function basePose(rig: Rig, clips: ClipList, mix: PackedMix, out: Pose): void {
  out.set(rig.rest);
  const { count, entries } = mix;
  // The usual case: one clip at full weight, which leaves nothing to blend.
  if (count === 1 && entries[SHARE]! >= 1 && blendOfKey(entries[0]!) === NORMAL) {
    const clip = clips[indexOfKey(entries[0]!)]!;
    work.time = entries[TIME]!;
    return writeClip(rig, clip, seek(clip, loopOfKey(entries[0]!)), out);
  }
  totals.fill(0, 0, rig.poseLength);
  addEntries(rig, clips, mix, NORMAL, out);
  addEntries(rig, clips, mix, FILL, out);
  fillWithRest(rig, out);
  addEntries(rig, clips, mix, ADDITIVE, out);
}

function addEntries(rig: Rig, clips: ClipList, { count, entries }: PackedMix, blend: number, out: Pose): void {
  for (let at = 0; at < ENTRY_LENGTH * count; at += ENTRY_LENGTH) {
    const key = entries[at]!;
    work.weight = entries[at + SHARE]!;
    if (blendOfKey(key) !== blend || !(work.weight > 0)) continue;
    const clip = clips[indexOfKey(key)]!;
    work.time = entries[at + TIME]!;
    addClip(rig, clip, seek(clip, loopOfKey(key)), blend, out);
  }
}

/** Where a time falls among a clip's keys: the index of the last, and the share of the way to the next. */
export function placeAmongKeys(clip: Clip, loop: number, time: number): number {
  work.time = time;
  return seek(clip, loop) + work.between;
}

/** Returns the last key at or before `work.time`, and leaves in `work.between` how far that is on to the next. */
function seek({ duration, times }: Clip, loop: number): number {
  let { time } = work;
  if (loop !== ONCE && duration > 0) {
    const period = loop === PING_PONG ? 2 * duration : duration;
    time -= period * Math.floor(time / period);
    if (time > duration) time = period - time;
  }
  time = Math.min(time, duration);
  let low = 0;
  for (let high = times.length; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (times[middle]! <= time) low = middle;
    else high = middle;
  }
  const isBetween = low + 1 < times.length && time > times[low]!;
  work.between = isBetween ? (time - times[low]!) / (times[low + 1]! - times[low]!) : 0;
  return low;
}

function writeClip(rig: Rig, { tracks, values }: Clip, key: number, out: Pose): void {
  for (let track = 0; track < tracks.length; track += TRACK_LENGTH) {
    const kind = tracks[track]!;
    const at = placeInPose(rig, kind, tracks[track + 1]!);
    if (at >= 0) sampleTrack(kind, values, tracks[track + 2]! + key * tracks[track + 3]!, tracks[track + 3]!, out, at);
  }
}

function addClip(rig: Rig, { tracks, values }: Clip, key: number, blend: number, out: Pose): void {
  const { weight } = work;
  for (let track = 0; track < tracks.length; track += TRACK_LENGTH) {
    const kind = tracks[track]!;
    const at = placeInPose(rig, kind, tracks[track + 1]!);
    if (at < 0) continue;
    const total = totals[at]!;
    const added = blend === FILL ? 1 - total : weight;
    if (!(added > 0)) continue;
    totals[at] = total + added;
    const stride = tracks[track + 3]!;
    const isFirst = total === 0 && blend !== ADDITIVE;
    sampleTrack(kind, values, tracks[track + 2]! + key * stride, stride, isFirst ? out : sample, isFirst ? at : 0);
    if (isFirst) continue;

    const share = (work.share = blend === ADDITIVE ? added : added / (total + added));
    if (kind === TURN) {
      if (blend === ADDITIVE) turnBySample(out, at);
      slerp(out, at, sample, 0, out, at);
      continue;
    }
    const keep = blend === ADDITIVE ? 1 : 1 - share;
    for (let k = 0; k < (kind === WEIGHT ? 1 : 3); k++) out[at + k] = out[at + k]! * keep + sample[k]! * share;
  }
}

/** Where a track's values go in a pose, or -1. */
function placeInPose(rig: Rig, kind: number, index: number): number {
  if (kind === WEIGHT) return rig.weightOffset + index < rig.poseLength ? rig.weightOffset + index : -1;
  if (index >= rig.boneCount || rig.parents[index]! < 0) return -1;
  if (kind === SCALE) return rig.scales ? rig.scaleOffset + 3 * index : -1;
  return BONE_LENGTH * index + (kind === MOVE ? 0 : 3);
}

/** Writes the value that is `work.between` of the way from the key at `from` to the next, `stride` further on. */
function sampleTrack(kind: number, values: Float32Array, from: number, stride: number, out: Pose, at: number): void {
  const { between } = work;
  if (stride === 0 || between === 0) {
    out[at] = values[from]!;
    if (kind === WEIGHT) return;
    out[at + 1] = values[from + 1]!;
    out[at + 2] = values[from + 2]!;
    if (kind === TURN) out[at + 3] = values[from + 3]!;
  } else if (kind === TURN) {
    work.share = between;
    slerp(values, from, values, from + stride, out, at);
  } else {
    for (let k = 0; k < (kind === WEIGHT ? 1 : 3); k++) {
      out[at + k] = values[from + k]! + (values[from + stride + k]! - values[from + k]!) * between;
    }
  }
}

function fillWithRest({ rest, scaleOffset, weightOffset, poseLength }: Rig, out: Pose): void {
  for (let at = 0, width = 4; at < poseLength; at += width) {
    width = at >= weightOffset ? 1 : at < scaleOffset && width === 3 ? 4 : 3;
    const total = totals[at]!;
    if (total === 0 || total >= 1) continue;
    work.share = 1 - total;
    if (width === 4) slerp(out, at, rest, at, out, at);
    else for (let k = at; k < at + width; k++) out[k] = out[k]! * total + rest[k]! * (1 - total);
  }
}

/** sample = the rotation at `at` × sample. */
// oxfmt-ignore
function turnBySample(pose: Pose, at: number): void {
  const ax = pose[at]!, ay = pose[at + 1]!, az = pose[at + 2]!, aw = pose[at + 3]!;
  const bx = sample[0]!, by = sample[1]!, bz = sample[2]!, bw = sample[3]!;
  sample[0] = aw * bx + ax * bw + ay * bz - az * by;
  sample[1] = aw * by - ax * bz + ay * bw + az * bx;
  sample[2] = aw * bz + ax * by - ay * bx + az * bw;
  sample[3] = aw * bw - ax * bx - ay * by - az * bz;
}

/** By i: 1 / (i (2i + 1)). */
const SERIES = /* @__PURE__ */ Float64Array.from({ length: 17 }, (_, i) => 1 / (i * (2 * i + 1)));

/**
 * Turns rotation a towards b by `work.share`, at an even speed. With d = 1 - cos θ, the weight sin tθ / sin θ is
 * t (1 + c₁ (1 + c₂ (1 + …))), where cᵢ = d (i² - t²) / (i (2i + 1)).
 */
// oxfmt-ignore
function slerp(a: Float32Array, aAt: number, b: Float32Array, bAt: number, out: Float32Array, at: number): void {
  const ax = a[aAt]!, ay = a[aAt + 1]!, az = a[aAt + 2]!, aw = a[aAt + 3]!;
  const bx = b[bAt]!, by = b[bAt + 1]!, bz = b[bAt + 2]!, bw = b[bAt + 3]!;
  const dot = ax * bx + ay * by + az * bz + aw * bw;
  const d = 1 - Math.abs(dot), t = work.share, s = 1 - t;
  let keep = 1, take = 1;
  for (let i = d < 0.0005 ? 0 : d < 0.03 ? 2 : d < 0.25 ? 5 : 16; i > 0; i--) {
    const factor = d * SERIES[i]!;
    keep = 1 + factor * (i * i - s * s) * keep;
    take = 1 + factor * (i * i - t * t) * take;
  }
  keep *= s;
  take *= dot < 0 ? -t : t;
  let x = ax * keep + bx * take, y = ay * keep + by * take, z = az * keep + bz * take, w = aw * keep + bw * take;
  let square = x * x + y * y + z * z + w * w;
  if (!(square > 1e-12)) { x = ax; y = ay; z = az; w = aw; square = 1; }
  const unit = 1 / Math.sqrt(square);
  out[at] = x * unit; out[at + 1] = y * unit; out[at + 2] = z * unit; out[at + 3] = w * unit;
}
