// The pose that a mix gives, blended as three.js's mixer blends. Only + - × ÷ and square roots are used here, which
// every engine rounds alike.
import { BONE_LENGTH, type Rig } from '../pose/index.js';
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

/** The largest pose has 11,264 values. After them come two quaternions of scratch. */
const [SAMPLE, OTHER, LENGTH] = [11_264, 11_268, 11_272];
const base = /* @__PURE__ */ new Float64Array(LENGTH);
/** At the first value of each rotation, vector and weight: the weight that it has had so far. */
const totals = /* @__PURE__ */ new Float64Array(LENGTH);
/** Doubles that functions share. One that is passed as an argument would be boxed. */
const work = { time: 0.5, weight: 0.5, between: 0.5, share: 0.5 };

/**
 * Works out the base, which is valid until the next call, and longer than a pose. Every clip of the mix must be in
 * `clips`. A track for a root, or for something that the rig does not have, is passed over.
 */
export function basePose(rig: Rig, clips: ClipList, mix: PackedMix): Float64Array {
  base.set(rig.rest);
  totals.fill(0, 0, rig.poseLength);
  if (addEntries(rig, clips, mix, NORMAL)) {
    addEntries(rig, clips, mix, FILL);
    fillWithRest(rig);
  }
  addEntries(rig, clips, mix, ADDITIVE);
  return base;
}

/** Adds the entries of one blend. Returns false when they are one clip at full weight, which leaves nothing to fill. */
function addEntries(rig: Rig, clips: ClipList, { count, entries }: PackedMix, blend: number): boolean {
  for (let at = 0; at < ENTRY_LENGTH * count; at += ENTRY_LENGTH) {
    const key = entries[at]!;
    work.weight = entries[at + SHARE]!;
    if (blendOfKey(key) !== blend || !(work.weight > 0)) continue;
    const clip = clips[indexOfKey(key)]!;
    work.time = entries[at + TIME]!;
    addClip(rig, clip, seek(clip, loopOfKey(key)), blend);
  }
  return count > 1 || entries[SHARE]! < 1 || blendOfKey(entries[0]!) !== NORMAL;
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

function addClip(rig: Rig, { tracks, values }: Clip, key: number, blend: number): void {
  const { weight, between } = work;
  for (let track = 0; track < tracks.length; track += TRACK_LENGTH) {
    const kind = tracks[track]!;
    const at = placeInPose(rig, kind, tracks[track + 1]!);
    if (at < 0) continue;
    const total = totals[at]!;
    const added = blend === FILL ? 1 - total : weight;
    if (!(added > 0)) continue;
    const share = blend === ADDITIVE ? added : added / (total + added);
    totals[at] = total + added;
    const stride = tracks[track + 3]!;
    const from = tracks[track + 2]! + key * stride;
    const to = between > 0 ? from + stride : from;
    if (kind !== TURN) {
      for (let axis = 0; axis < (kind === WEIGHT ? 1 : 3); axis++) {
        const value = values[from + axis]! + (values[to + axis]! - values[from + axis]!) * between;
        base[at + axis] = base[at + axis]! * (blend === ADDITIVE ? 1 : 1 - share) + value * share;
      }
      continue;
    }
    const isWhole = total === 0 && blend !== ADDITIVE;
    sampleTurn(values, from, to, isWhole ? at : SAMPLE);
    if (isWhole) continue;
    work.share = share;
    if (blend === ADDITIVE) turnBySample(at);
    slerp(at, SAMPLE);
  }
}

/** Where a track's values go in a pose, or -1. */
function placeInPose(rig: Rig, kind: number, index: number): number {
  if (kind === WEIGHT) return index < rig.weights.length ? rig.weightOffset + index : -1;
  if (index >= rig.boneCount || rig.parents[index]! < 0) return -1;
  if (kind === SCALE) return rig.scales ? rig.scaleOffset + 3 * index : -1;
  return BONE_LENGTH * index + (kind === MOVE ? 0 : 3);
}

function sampleTurn(values: Float32Array, from: number, to: number, at: number): void {
  for (let k = 0; k < 4; k++) base[at + k] = values[from + k]!;
  if (from === to) return;
  for (let k = 0; k < 4; k++) base[OTHER + k] = values[to + k]!;
  work.share = work.between;
  slerp(at, OTHER);
}

function fillWithRest({ rest, scaleOffset, weightOffset, poseLength }: Rig): void {
  for (let at = 0, width = 0; at < poseLength; at += width) {
    width = at >= weightOffset ? 1 : at < scaleOffset && at % BONE_LENGTH === 3 ? 4 : 3;
    const total = totals[at]!;
    if (total === 0 || total >= 1) continue;
    for (let k = 0; k < width; k++) {
      if (width === 4) base[OTHER + k] = rest[at + k]!;
      else base[at + k] = base[at + k]! * total + rest[at + k]! * (1 - total);
    }
    work.share = 1 - total;
    if (width === 4) slerp(at, OTHER);
  }
}

/** sample = the rotation at `at` × sample. */
// oxfmt-ignore
function turnBySample(at: number): void {
  const ax = base[at]!, ay = base[at + 1]!, az = base[at + 2]!, aw = base[at + 3]!;
  const bx = base[SAMPLE]!, by = base[SAMPLE + 1]!, bz = base[SAMPLE + 2]!, bw = base[SAMPLE + 3]!;
  base[SAMPLE] = aw * bx + ax * bw + ay * bz - az * by;
  base[SAMPLE + 1] = aw * by - ax * bz + ay * bw + az * bx;
  base[SAMPLE + 2] = aw * bz + ax * by - ay * bx + az * bw;
  base[SAMPLE + 3] = aw * bw - ax * bx - ay * by - az * bz;
}

/**
 * Turns the rotation at `at` towards that at `toward` by `work.share`, at an even speed. With d = 1 - cos θ, the weight
 * sin tθ / sin θ is t (1 + b₁ (1 + b₂ (1 + …))), where bᵢ = d (i² - t²) / (i (2i + 1)).
 */
// oxfmt-ignore
function slerp(at: number, toward: number): void {
  const ax = base[at]!, ay = base[at + 1]!, az = base[at + 2]!, aw = base[at + 3]!;
  const bx = base[toward]!, by = base[toward + 1]!, bz = base[toward + 2]!, bw = base[toward + 3]!;
  const dot = ax * bx + ay * by + az * bz + aw * bw;
  const d = 1 - Math.abs(dot), t = work.share, s = 1 - t;
  let keep = 1, take = 1;
  for (let i = d < 0.0005 ? 0 : d < 0.03 ? 2 : d < 0.25 ? 5 : 16; i > 0; i--) {
    const factor = d / (i * (2 * i + 1));
    keep = 1 + factor * (i * i - s * s) * keep;
    take = 1 + factor * (i * i - t * t) * take;
  }
  keep *= s;
  take *= dot < 0 ? -t : t;
  const x = ax * keep + bx * take, y = ay * keep + by * take, z = az * keep + bz * take, w = aw * keep + bw * take;
  const square = x * x + y * y + z * z + w * w;
  if (!(square > 1e-12)) return;
  const unit = 1 / Math.sqrt(square);
  base[at] = x * unit; base[at + 1] = y * unit; base[at + 2] = z * unit; base[at + 3] = w * unit;
}
