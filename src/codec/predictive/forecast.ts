// What the references say about a frame, in wrapping 32-bit integers alone. Writer and reader both start from it.
import type { Frame, References } from '../frame-codec.js';
import { BONE_VALUES, type Lattice, stepsAt } from './lattice.js';
import {
  KIND_EXTRA,
  KIND_MOVE,
  KIND_ROOT_MOVE,
  KIND_TURN,
  levelOf,
  type Model,
  MODE_FAR,
  MODE_KEYFRAME,
  MODE_MID,
  MODE_NEAR,
  MODE_SINGLE,
  PAST_LEVELS,
  TRUSTS,
} from './model.js';

/** Levels below this are for values with no motion in their past, by how fine their step is. */
const RESTING_LEVELS = 6;
const EXTRA_FINENESS = 8;

/** One frame's forecast at a time: `begin`, then `predict` for each part of the frame that has changed. */
export class Forecast {
  mode = MODE_KEYFRAME;
  /** What an unchanged triple equals. */
  base: Frame;
  /** Per triple: 4 × its kind + a class of its past. */
  readonly classes: Uint8Array;
  /** Per value: the guess that its residual is from, and how large its past says that residual is. */
  readonly guesses: Int32Array;
  readonly levels: Uint8Array;
  readonly #refinementAt: number;
  readonly #model: Model;
  readonly #restFrame: Frame;
  readonly #kinds: Uint8Array;
  /** Per value: the level of how many steps a typical motion takes. */
  readonly #fineness: Uint8Array;
  readonly #restingLevels: Uint8Array;
  #second: Frame;
  #third: Frame | undefined;
  /** With several references: how many gaps ahead the frame is, in 16ths. With one: the level of its age. */
  #stretch = 0;

  constructor(lattice: Lattice, model: Model, restFrame: Frame) {
    const length = (this.#refinementAt = lattice.refinementAt);
    this.#model = model;
    this.base = this.#second = this.#restFrame = restFrame;
    this.classes = new Uint8Array(length / 3);
    this.guesses = new Int32Array(restFrame.length);
    this.levels = new Uint8Array(length);
    this.#kinds = new Uint8Array(length / 3).fill(4 * KIND_EXTRA);
    this.#fineness = new Uint8Array(length).fill(EXTRA_FINENESS);
    const steps = stepsAt(lattice, 0);
    lattice.shapes.forEach(({ isRoot }, bone) => {
      const move = isRoot ? finenessOf(0.02 / steps[3 * bone]!) : 0;
      const swing = finenessOf(0.01 / steps[3 * bone + 1]!);
      const twist = finenessOf(0.01 / steps[3 * bone + 2]!);
      this.#fineness.set([move, move, move, swing, swing, twist], BONE_VALUES * bone);
      this.#kinds.set([4 * (isRoot ? KIND_ROOT_MOVE : KIND_MOVE), 4 * KIND_TURN], 2 * bone);
    });
    this.#restingLevels = this.#fineness.map((fineness) => Math.min(fineness >> 1, RESTING_LEVELS - 1));
  }

  /** Picks the mode. References at another refinement than the frame's are on another grid, and are left out. */
  begin({ count, age, gap, frames }: References, refinement: number): void {
    let usable = 0;
    while (usable < count && frames[usable]![this.#refinementAt] === refinement) usable++;
    this.base = usable > 0 ? frames[0] : this.#restFrame;
    if (usable < 2) {
      this.mode = usable === 0 ? MODE_KEYFRAME : MODE_SINGLE;
      this.#stretch = usable === 0 ? 0 : Math.min(levelOf(age), 7);
      return;
    }
    this.#second = frames[1];
    this.#third = usable > 2 ? frames[2] : undefined;
    this.mode = age < 2 * gap ? MODE_NEAR : age < 4 * gap ? MODE_MID : MODE_FAR;
    // Motion says little about what comes more than 8 gaps later.
    this.#stretch = Math.min(((16 * age) / gap) | 0, 128);
  }

  /** Forecasts the values from `from` up to `to`. */
  predict(from: number, to: number): void {
    this.guesses.set(this.base);
    if (this.mode >= MODE_NEAR) this.#extrapolate(from, to);
    else this.#standStill(from, to);
  }

  /** With no motion to go by, the guess is the base, and the steps say how far off that will be. */
  #standStill(from: number, to: number): void {
    const { base, levels, classes } = this;
    const fineness = this.#fineness;
    for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
      const awayFromRest = (base[k]! | base[k + 1]! | base[k + 2]!) === 0 ? 0 : 2;
      const isLong = fineness[k]! > fineness[k + 2]! ? 1 : 0;
      classes[triple] = this.#kinds[triple]! + awayFromRest + isLong;
      for (let i = k; i < k + 3; i++) levels[i] = fineness[i]! + this.#stretch;
    }
  }

  /** guess = a + velocity × weight + acceleration × weight, for references a, b and c. Two alone imply half of a - b. */
  #extrapolate(from: number, to: number): void {
    const { base: a, guesses, levels, classes } = this;
    const b = this.#second;
    const hasThird = this.#third !== undefined;
    const c = this.#third ?? b;
    const stretch = this.#stretch;
    const { weights } = this.#model;
    const row = 2 * TRUSTS * (this.mode - MODE_NEAR);
    classes.set(this.#kinds);
    levels.set(this.#restingLevels);
    for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
      const b0 = b[k]!,
        b1 = b[k + 1]!,
        b2 = b[k + 2]!;
      const v0 = (a[k]! - b0) | 0,
        v1 = (a[k + 1]! - b1) | 0,
        v2 = (a[k + 2]! - b2) | 0;
      const d0 = hasThird ? (v0 - b0 + c[k]!) | 0 : v0 >> 1;
      const d1 = hasThird ? (v1 - b1 + c[k + 1]!) | 0 : v1 >> 1;
      const d2 = hasThird ? (v2 - b2 + c[k + 2]!) | 0 : v2 >> 1;
      if ((v0 | v1 | v2 | d0 | d1 | d2) === 0) continue;

      const s0 = magnitude(v0),
        s1 = magnitude(v1),
        s2 = magnitude(v2);
      const e0 = magnitude(d0),
        e1 = magnitude(d1),
        e2 = magnitude(d2);
      const speed = s0 + s1 + s2;
      const bend = e0 + e1 + e2;
      classes[triple]! += speed === 0 ? 1 : speed + bend < 6 ? 2 : 3;
      const trust = row + 2 * trustOf(speed, bend);
      const velocity = (weights[trust]! * stretch) >> 4;
      const acceleration = (weights[trust + 1]! * stretch) >> 4;
      guesses[k]! += (Math.imul(v0, velocity) + Math.imul(d0, acceleration) + 32) >> 6;
      guesses[k + 1]! += (Math.imul(v1, velocity) + Math.imul(d1, acceleration) + 32) >> 6;
      guesses[k + 2]! += (Math.imul(v2, velocity) + Math.imul(d2, acceleration) + 32) >> 6;
      const shared = speed + 2 * bend;
      levels[k] = movingLevel(shared + 3 * s0 + 6 * e0, stretch);
      levels[k + 1] = movingLevel(shared + 3 * s1 + 6 * e1, stretch);
      levels[k + 2] = movingLevel(shared + 3 * s2 + 6 * e2, stretch);
    }
  }
}

/** How far a triple's velocity can be trusted: by whether it is above rounding noise, and by how little it changed. */
export function trustOf(speed: number, bend: number): number {
  // Each shift yields 1 when its difference is not negative. Branches here would be mispredicted half the time.
  return (
    4 * ((11 - speed) >>> 31) + (~(speed - bend) >>> 31) + (~(speed - 2 * bend) >>> 31) + (~(speed - 4 * bend) >>> 31)
  );
}

function finenessOf(steps: number): number {
  return levelOf(Math.min(Math.floor(steps), 255));
}

/** The low 16 bits of |value|, so that sums of these never overflow. */
function magnitude(value: number): number {
  const sign = value >> 31;
  return ((value ^ sign) - sign) & 0xffff;
}

function movingLevel(unrest: number, stretch: number): number {
  return Math.min(RESTING_LEVELS + levelOf(Math.imul(unrest, stretch) >> 8), PAST_LEVELS - 1);
}
