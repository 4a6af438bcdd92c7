import { createErrorMeter, type Pose, type Rig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { Quaternion } from 'three';
import { BONE_LENGTH } from '../../src/pose/index.js';

/**
 * A pose as integers, seven a bone and all zero at rest: the offset from the rest position, then the turn from the
 * rest rotation as its smallest three components, then which component was left out (0 for w, 3 for x).
 */
export type Frame = Int32Array;

/** How a rival shares out its precision. The search finds the coarsest size at which a shape keeps an error. */
export interface Shape {
  /** A bone's angle step is divided by its reach to this power: 0 gives every bone the same precision. */
  readonly leverPower: number;
  /** The position step, as a share of the size. */
  readonly positionShare: number;
  /** Keep the last value while it is no further off than rounding could be, so that fewer bones change. */
  readonly holds: boolean;
  /** Rotation components have exactly this many bits. The size then only decides when a rotation is sent again. */
  readonly rotationBits?: number;
}

/** A clip on a lattice. */
export interface Quantized {
  readonly frames: readonly Frame[];
  quantize(pose: Pose, previous: Frame): Frame;
  restore(frame: Frame, out: Pose): void;
}

/** The furthest that a point can be from a cubic lattice, in steps. */
const HALF_DIAGONAL = Math.sqrt(3) / 2;

/** How far from each bone the points lie that it carries, at rest. */
function reachOf({ parents, rest, radii }: Rig): number[] {
  const reach = Array.from(radii, (radius) => Math.max(radius, 0.001));
  for (let bone = parents.length - 1; bone >= 0; bone--) {
    const parent = parents[bone]!;
    const length = Math.hypot(...rest.subarray(BONE_LENGTH * bone, BONE_LENGTH * bone + 3));
    if (parent >= 0) reach[parent] = Math.max(reach[parent]!, length + reach[bone]!);
  }
  return reach;
}

class Lattice {
  readonly #rest: Pose;
  readonly #restTurns: Quaternion[];
  readonly #inverseRestTurns: Quaternion[];
  readonly #positionStep: number;
  /** Per bone, in quaternion components, which are half angles. */
  readonly #turnSteps: number[];
  readonly #turnHolds: number[];
  readonly #positionHold: number;
  readonly #turn = new Quaternion();
  readonly #parts = new Float64Array(4);

  constructor(rig: Rig, { leverPower, positionShare, holds, rotationBits }: Shape, sizeMetres: number) {
    const wanted = reachOf(rig).map((reach) => sizeMetres / 2 / reach ** leverPower);
    this.#rest = rig.rest;
    this.#restTurns = wanted.map((_, bone) => new Quaternion().fromArray(rig.rest, BONE_LENGTH * bone + 3));
    this.#inverseRestTurns = this.#restTurns.map((turn) => turn.clone().invert());
    this.#positionStep = positionShare * sizeMetres;
    this.#turnSteps = wanted.map((step) => (rotationBits ? Math.SQRT2 / (2 ** rotationBits - 2) : step));
    this.#positionHold = holds ? HALF_DIAGONAL : 0;
    this.#turnHolds = wanted.map((step, bone) => (this.#positionHold * step) / this.#turnSteps[bone]!);
  }

  quantize(pose: Pose, previous: Frame): Frame {
    const frame = previous.slice();
    const parts = this.#parts;
    for (let bone = 0, at = 0; at < frame.length; bone++, at += BONE_LENGTH) {
      for (let k = 0; k < 3; k++) parts[k] = (pose[at + k]! - this.#rest[at + k]!) / this.#positionStep;
      this.#round(frame, at, this.#positionHold);

      const turn = this.#turn.fromArray(pose, at + 3);
      turn.premultiply(this.#inverseRestTurns[bone]!).normalize().toArray(parts);
      let largest = 3;
      for (let k = 0; k < 3; k++) if (Math.abs(parts[k]!) > Math.abs(parts[largest]!)) largest = k;
      const scale = Math.sign(parts[largest]!) / this.#turnSteps[bone]!;
      for (let k = 0; k < 3; k++) parts[k] = scale * parts[k < largest ? k : k + 1]!;
      this.#round(frame, at + 3, frame[at + 6] === 3 - largest ? this.#turnHolds[bone]! : 0);
      frame[at + 6] = 3 - largest;
    }
    return frame;
  }

  restore(frame: Frame, out: Pose): void {
    const parts = this.#parts;
    for (let bone = 0, at = 0; at < frame.length; bone++, at += BONE_LENGTH) {
      const largest = 3 - frame[at + 6]!;
      let square = 0;
      for (let k = 0; k < 3; k++) {
        out[at + k] = this.#rest[at + k]! + frame[at + k]! * this.#positionStep;
        const part = frame[at + 3 + k]! * this.#turnSteps[bone]!;
        parts[k < largest ? k : k + 1] = part;
        square += part * part;
      }
      parts[largest] = Math.sqrt(Math.max(0, 1 - square));
      const turn = this.#turn.fromArray(parts).premultiply(this.#restTurns[bone]!);
      turn.normalize().toArray(out, at + 3);
    }
  }

  /** Rounds the first three parts into the frame, unless what it holds is within `hold` steps of them. */
  #round(frame: Frame, at: number, hold: number): void {
    let square = 0;
    for (let k = 0; k < 3; k++) square += (this.#parts[k]! - frame[at + k]!) ** 2;
    if (square > hold * hold) for (let k = 0; k < 3; k++) frame[at + k] = Math.round(this.#parts[k]!);
  }
}

/** The clip on the coarsest lattice found that keeps every frame within the limit, if any does. */
export function coarsestLattice(
  { rig, frames: poses }: PoseClip,
  shape: Shape,
  limitMm: number,
): Quantized | undefined {
  const meter = createErrorMeter(rig);
  const shown = new Float32Array(rig.poseLength);
  const rest = new Int32Array(rig.poseLength);
  /** Poses that earlier sizes missed, the latest first. Most sizes miss one of these too. */
  const hardPoses: Pose[] = [];
  const attempt = (sizeMetres: number): Quantized | undefined => {
    const lattice = new Lattice(rig, shape, sizeMetres);
    const misses = (pose: Pose, frame: Frame): boolean => {
      lattice.restore(frame, shown);
      return 1000 * meter.measure(pose, shown) > limitMm;
    };
    if (!shape.holds && hardPoses.some((pose) => misses(pose, lattice.quantize(pose, rest)))) return undefined;
    const frames: Frame[] = [];
    for (const pose of poses) {
      const frame = lattice.quantize(pose, frames.at(-1) ?? rest);
      if (misses(pose, frame)) {
        hardPoses.unshift(pose);
        return undefined;
      }
      frames.push(frame);
    }
    return {
      frames,
      quantize: (pose, previous) => lattice.quantize(pose, previous),
      restore: (frame, out) => lattice.restore(frame, out),
    };
  };
  // Downwards in steps of 4%, not by bisection: error is not monotonic in the size, and a miss shows within few frames.
  for (let share = 2; share > 1 / 64; share /= 1.04) {
    const found = attempt((share * limitMm) / 1000);
    if (found) return found;
  }
  return undefined;
}
