// Bakes an animation by posing the model and reading it as any pose is read. Units, masks, pivots, Euler tracks and
// adapters then need no second treatment here.
import {
  InterpolateDiscrete,
  type Interpolant,
  type KeyframeTrack,
  LoopRepeat,
  type Object3D,
  Quaternion,
  WrapAroundEnding,
  ZeroSlopeEnding,
} from 'three';
import { type Clip, CLIP_LIMITS, defineClipInSteps, MOVE, SCALE, TURN, WEIGHT, widthOf } from '../../clip/index.js';
import { WEIGHT_STEP } from '../../codec/index.js';
import { BONE_LENGTH, type Pose, type Rig } from '../../pose/index.js';
import { type Action, isNodeNumber, originalValue, type Property } from './mixer-internals.js';

/** What a bake needs of a published object. */
export interface Subject {
  readonly rig: Rig;
  readonly maxError: number;
  /** Reads the object as it is now. The pose is valid until the next call. */
  read(): Pose;
}

/** An animation as three holds it: properties, and a value for each at any time. */
export interface Animation {
  readonly duration: number;
  readonly isAdditive: boolean;
  readonly properties: readonly Property[];
  valueOf(property: number, time: number): ArrayLike<number>;
  /** The times of its keys, and those at which some value jumps. */
  readonly keys: ReadonlySet<number>;
  readonly jumps: ReadonlySet<number>;
}

export interface Baked {
  /** Undefined when it moves nothing in the rig, or is past a limit. */
  readonly clip: Clip | undefined;
  readonly movesNothing: boolean;
  /** Whether it ends far from where it began, as one with root motion does. */
  readonly travels: boolean;
}

/** A rotation, position, scale or weight that an animation drives, and where it is in a pose and in a key. */
interface Channel {
  readonly kind: number;
  readonly index: number;
  readonly poseAt: number;
  readonly keyAt: number;
}

/** The share of `maxError` that one step of a clip's values may move a limb by, and how many steps a curve may cut. */
const STEP_SHARE = 0.15;
const CURVE_STEPS = 1.5;
/** Curves are not split into pieces shorter than this. */
const SHORTEST_SECONDS = 1 / 500;
/** Where between two keys a curve is tested. An ease in and out passes through the middle. */
const TEST_SHARE = 0.3;
const JUST_BEFORE_SECONDS = 1e-6;
/** Setting a bake up takes about as long as reading this many poses. */
const SET_UP_POSES = 12;
const TRAVEL_METRES = 0.1;
/** Added to each value to see what it drives, and the least change that then counts. */
const [NUDGE, NOTICED] = [0.37, 1e-5];

const turn = /* @__PURE__ */ new Quaternion();
const other = /* @__PURE__ */ new Quaternion();

export function animationOf(action: Action, isAdditive: boolean): Animation {
  const { tracks, duration } = action.getClip();
  const used = tracks.flatMap((track, i) =>
    isNodeNumber(action._propertyBindings[i]) ? [{ track, property: action._propertyBindings[i]! }] : [],
  );
  const ending = action.loop === LoopRepeat ? WrapAroundEnding : ZeroSlopeEnding;
  const interpolants = used.map(({ track }) => {
    const interpolant = (track as KeyframeTrack & { createInterpolant(): Interpolant }).createInterpolant();
    return Object.assign(interpolant, { settings: { endingStart: ending, endingEnd: ending } });
  });
  const keys = new Set([0, Math.fround(duration)]);
  const jumps = new Set<number>();
  for (const { track } of used) {
    const isDiscrete = track.getInterpolation() === InterpolateDiscrete;
    track.times.forEach((time, key, times) => {
      if (!(time > 0 && time <= Math.fround(duration))) return;
      keys.add(time);
      if (isDiscrete || time === times[key - 1]) jumps.add(time);
    });
  }
  const properties = used.map(({ property }) => property);
  return { duration, isAdditive, properties, keys, jumps, valueOf: (i, time) => interpolants[i]!.evaluate(time) };
}

/** The values that a mixer falls back on, as they are now. */
export function originalsOf(properties: readonly Property[]): Animation {
  const values = properties.map((property) => originalValue(property).slice());
  return {
    duration: 0,
    isAdditive: false,
    properties,
    keys: new Set([0]),
    jumps: new Set(),
    valueOf: (i) => values[i]!,
  };
}

/** A bake that goes on a little at a time, so that a long clip does not hold up a frame. */
export class ClipBake {
  result: Baked | undefined;
  readonly animation: Animation;
  readonly #subject: Subject;
  readonly #steps: Generator<number, Baked>;
  /** By kind: the power of two that values are rounded to. */
  readonly #stepBits: number[];
  #channels: Channel[] = [];
  /** The pose that an additive animation adds to. */
  #neutral: Pose | undefined;

  /** With `overRest`, what is as in the rig's rest pose is left out. */
  constructor(subject: Subject, animation: Animation, overRest = false) {
    this.#subject = subject;
    this.animation = animation;
    this.#steps = this.#bake(overRest);
    // Radii tell a giant from a person, and unlike the rest pose they are the same whenever the model is published.
    const lever = Math.max(1, 2 * Math.max(...subject.rig.radii));
    const bits = (step: number): number => Math.min(24, Math.ceil(-Math.log2(step)));
    const metres = STEP_SHARE * subject.maxError;
    this.#stepBits = [bits(metres / lever / 4), bits(metres), bits(metres / lever), bits(WEIGHT_STEP / 8)];
  }

  /** Goes on until it has handled about `values` values, and returns how many. The game's objects are left as they were. */
  advance(values: number): number {
    const restore = remember(this.animation.properties);
    let count = 0;
    try {
      while (count < values && !this.result) {
        const step = this.#steps.next();
        if (step.done) this.result = step.value;
        count += step.done ? 1 : step.value;
      }
    } finally {
      restore();
    }
    return count;
  }

  *#bake(overRest: boolean): Generator<number, Baked> {
    const { duration, keys, jumps } = this.animation;
    const { poseLength } = this.#subject.rig;
    this.#findChannels(overRest);
    yield SET_UP_POSES * poseLength;
    if (this.#channels.length === 0) return { clip: undefined, movesNothing: true, travels: false };
    const times = [0];
    const rows = [this.#sample(0)];
    const pending = [...keys].filter((time) => time > 0).sort((a, b) => b - a);
    let sampled = 0;
    for (let time; (time = pending.at(-1)) !== undefined; yield 2 * poseLength) {
      const start = times.at(-1)!;
      const end = this.#sample(jumps.has(time) ? time - JUST_BEFORE_SECONDS : time);
      if (
        time - start > 2 * SHORTEST_SECONDS &&
        this.#isCurved(rows.at(-1)!, end, start + TEST_SHARE * (time - start))
      ) {
        pending.push(Math.fround((start + time) / 2));
        continue;
      }
      pending.pop();
      for (const row of jumps.has(time) ? [end, this.#sample(time + JUST_BEFORE_SECONDS)] : [end]) {
        times.push(time);
        rows.push(row);
        sampled += row.byteLength;
      }
      // Constant tracks take no room in a clip, so several times its limit may yet fit.
      if (sampled > 4 * CLIP_LIMITS.memoryBytes) return { clip: undefined, movesNothing: false, travels: false };
    }

    const tracks: { kind: number; index: number; values: Float32Array }[] = [];
    for (const { kind, index, keyAt } of this.#channels) {
      const width = widthOf(kind);
      const values = new Float32Array(width * rows.length);
      for (let at = 0; at < values.length; at++) values[at] = rows[Math.floor(at / width)]![keyAt + (at % width)]!;
      tracks.push({ kind, index, values });
      yield rows.length;
    }
    const travels = tracks.some(
      ({ kind, values }) =>
        kind === MOVE && [0, 1, 2].some((k) => Math.abs(values[k]! - values.at(k - 3)!) > TRAVEL_METRES),
    );
    const clip = yield* defineClipInSteps({ duration, times, stepBits: this.#stepBits, tracks });
    return { clip, movesNothing: false, travels };
  }

  /** Nudges every property, and sees what that moves. A track that never changes counts too, since it has a weight. */
  #findChannels(overRest: boolean): void {
    const { rig } = this.#subject;
    const { isAdditive, properties, valueOf } = this.animation;
    const start = (i: number): ArrayLike<number> => (isAdditive ? neutralOf(properties[i]!) : valueOf(i, 0));
    const first = this.#pose(start).slice();
    const nudged = this.#pose((i) => {
      if (!isRotation(properties[i]!)) return Array.from(start(i), (value) => value + NUDGE);
      return turn
        .fromArray(start(i))
        .multiply(other.set(NUDGE, NUDGE, NUDGE, 1).normalize())
        .toArray();
    });
    this.#neutral = isAdditive ? first : undefined;
    let keyAt = 0;
    const consider = (kind: number, index: number, poseAt: number): void => {
      const differs = (pose: Pose): boolean =>
        first
          .subarray(poseAt, poseAt + widthOf(kind))
          .some((value, k) => Math.abs(value - pose[poseAt + k]!) > NOTICED);
      if (!differs(nudged) || (overRest && !differs(rig.rest))) return;
      this.#channels.push({ kind, index, poseAt, keyAt });
      keyAt += widthOf(kind);
    };
    for (let bone = 1; bone < rig.boneCount; bone++) {
      consider(MOVE, bone, BONE_LENGTH * bone);
      consider(TURN, bone, BONE_LENGTH * bone + 3);
      if (rig.scales) consider(SCALE, bone, rig.scaleOffset + 3 * bone);
    }
    rig.weights.forEach((_, weight) => consider(WEIGHT, weight, rig.weightOffset + weight));
  }

  #pose(valueOf: (property: number) => ArrayLike<number>): Pose {
    this.animation.properties.forEach(({ binding }, i) => binding.setValue(valueOf(i), 0));
    return this.#subject.read();
  }

  /** The channels' values at a time. Those of an additive animation are what it adds. */
  #sample(time: number): Float32Array {
    const { properties, valueOf } = this.animation;
    const neutral = this.#neutral;
    const pose = this.#pose((i) => {
      const value = valueOf(i, time);
      return neutral && isScale(properties[i]!) ? Array.from(value, (added) => 1 + added) : value;
    });
    const last = this.#channels.at(-1)!;
    const row = new Float32Array(last.keyAt + widthOf(last.kind));
    for (const { kind, poseAt, keyAt } of this.#channels) {
      if (neutral && kind === TURN) {
        turn.fromArray(neutral, poseAt).invert().multiply(other.fromArray(pose, poseAt)).toArray(row, keyAt);
      } else for (let k = 0; k < widthOf(kind); k++) row[keyAt + k] = pose[poseAt + k]! - (neutral?.[poseAt + k] ?? 0);
    }
    return row;
  }

  /** Whether going straight from one key to the next would miss the animation at `time`. */
  #isCurved(from: Float32Array, to: Float32Array, time: number): boolean {
    const truth = this.#sample(time);
    return this.#channels.some(({ kind, keyAt }) => {
      const tolerance = CURVE_STEPS / (1 << this.#stepBits[kind]!);
      if (kind === TURN) {
        turn.fromArray(from, keyAt).normalize().slerp(other.fromArray(to, keyAt).normalize(), TEST_SHARE).normalize();
        return turn.angleTo(other.fromArray(truth, keyAt).normalize()) > 4 * tolerance;
      }
      for (let k = keyAt; k < keyAt + widthOf(kind); k++) {
        if (Math.abs(from[k]! + (to[k]! - from[k]!) * TEST_SHARE - truth[k]!) > tolerance) return true;
      }
      return false;
    });
  }
}

const isScale = ({ binding }: Property): boolean => binding.parsedPath?.propertyName === 'scale';
const isRotation = ({ binding, valueSize }: Property): boolean =>
  valueSize === 4 && binding.parsedPath?.propertyName === 'quaternion';

/** What an additive track is added to while it is baked. It must not be the model's pose, which players do not share. */
function neutralOf(property: Property): number[] {
  return isRotation(property) ? [0, 0, 0, 1] : Array<number>(property.valueSize).fill(isScale(property) ? 1 : 0);
}

/** Returns the function that puts the properties back as they are now. */
function remember(properties: readonly Property[]): () => void {
  const saved = properties.map(({ binding, valueSize }) => {
    const value = new Float64Array(valueSize);
    binding.getValue(value, 0);
    const node = binding.targetObject as Object3D;
    return { binding, value, node, angles: node.rotation.clone(), turn: node.quaternion.toArray() };
  });
  return () => {
    for (const {
      binding,
      value,
      node,
      angles,
      turn: [_x, _y, _z, _w],
    } of saved) {
      binding.setValue(value, 0);
      // Setting `rotation` or `quaternion` changes the other, and not exactly: an angle of 4 would come back as -2.28.
      // So the fields behind both are written.
      Object.assign(node.rotation, { _x: angles.x, _y: angles.y, _z: angles.z });
      Object.assign(node.quaternion, { _x, _y, _z, _w });
    }
  };
}
