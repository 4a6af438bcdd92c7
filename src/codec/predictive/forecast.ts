// What the references say about a frame, in wrapping 32-bit integers alone. Writer and reader both start from it.
import type { Frame, References } from '../frame-codec.js';
import { type Lattice, ROW_LENGTH, ROW_MOVE_STEP, ROW_SWING_STEP, ROW_TWIST_STEP } from './lattice.js';
import {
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

const [KIND_ROOT_MOVE, KIND_MOVE, KIND_TURN, KIND_EXTRA] = [0, 1, 2, 3];
/** Levels below this are for values with no motion in their past, by how fine their step is. */
const RESTING_LEVELS = 6;
export const W = { own: 4, all: 2, speed: 1, ownSpeed: 0 };

/** A frame's forecast. The arrays are shared scratch, valid from `begin` and `predict` until the next `begin`. */
export class Forecast {
  mode = MODE_KEYFRAME;
  /** What an unchanged triple equals. */
  base: Frame;
  /** Per value: the guess that its residual is from. Only set for triples with a past. */
  readonly guesses: Int32Array;
  /** Per value: how large its past says its residual is. */
  readonly levels: Uint8Array;
  /** Per triple: 4 × its kind + its past, which is 0 when the references agree on it. */
  readonly classes: Uint8Array;
  /** Per triple: whether `guesses` holds its guess. If not, that is `base`. */
  readonly #lattice: Lattice;
  readonly #model: Model;
  readonly #restFrame: Frame;
  readonly #fineness: Uint8Array;
  readonly #kinds: Uint8Array;
  readonly #weights = new Int32Array(2 * TRUSTS);
  #second: Frame;
  #third: Frame | undefined;
  #stretch = 0;

  constructor(lattice: Lattice, model: Model, restFrame: Frame) {
    const length = lattice.refinementAt;
    this.#lattice = lattice;
    this.#model = model;
    this.base = this.#second = this.#restFrame = restFrame;
    this.guesses = new Int32Array(length);
    this.levels = new Uint8Array(length);
    this.classes = new Uint8Array(length / 3);
    this.#fineness = new Uint8Array(length).fill(8);
    this.#kinds = new Uint8Array(length / 3).fill(4 * KIND_EXTRA);
    lattice.shapes.forEach(({ isRoot, parentUnit }, bone) => {
      const step = (offset: number): number => lattice.bones[ROW_LENGTH * bone + offset]!;
      const fineness = (value: number): number => Math.min(levelOf(Math.min(Math.floor(value), 1 << 20)), 15);
      const move = isRoot ? fineness(0.02 / (step(ROW_MOVE_STEP) * parentUnit)) : 0;
      const swing = fineness(0.01 / step(ROW_SWING_STEP));
      this.#fineness.set([move, move, move, swing, swing, fineness(0.01 / step(ROW_TWIST_STEP))], 6 * bone);
      this.#kinds.set([4 * (isRoot ? KIND_ROOT_MOVE : KIND_MOVE), 4 * KIND_TURN], 2 * bone);
    });
  }

  /** Picks the mode. References at another refinement than the frame's are on another grid, and are left out. */
  begin({ count, age, gap, frames }: References, refinement: number): void {
    let usable = 0;
    while (usable < count && frames[usable]![this.#lattice.refinementAt] === refinement) usable++;
    this.base = usable > 0 ? frames[0] : this.#restFrame;
    if (usable < 2) {
      this.mode = usable === 0 ? MODE_KEYFRAME : MODE_SINGLE;
      this.#stretch = usable === 0 ? 0 : Math.min(levelOf(age), 7);
      return;
    }
    this.#second = frames[1];
    this.#third = usable > 2 ? frames[2] : undefined;
    this.mode = age < 2 * gap ? MODE_NEAR : age < 4 * gap ? MODE_MID : MODE_FAR;
    // How many gaps ahead the frame is, in 16ths. Motion says little about more than 8.
    this.#stretch = Math.min(((16 * age) / gap) | 0, 128);
    const row = 2 * TRUSTS * (this.mode - MODE_NEAR);
    for (let i = 0; i < 2 * TRUSTS; i++) this.#weights[i] = (this.#model.weights[row + i]! * this.#stretch) >> 4;
  }

  /** Forecasts the values from `from` up to `to`. */
  predict(from: number, to: number): void {
    if (this.mode >= MODE_NEAR) return this.#extrapolate(from, to);
    const { base, guesses, levels, classes } = this;
    const fineness = this.#fineness;
    for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
      const atRest = (base[k]! | base[k + 1]! | base[k + 2]!) === 0;
      classes[triple] = this.#kinds[triple]! + (atRest ? 0 : 2) + (fineness[k]! > fineness[k + 2]! ? 1 : 0);
      for (let i = k; i < k + 3; i++) {
        guesses[i] = base[i]!;
        levels[i] = fineness[i]! + this.#stretch;
      }
    }
  }

  #extrapolate(from: number, to: number): void {
    const { base: a, guesses, levels, classes } = this;
    const b = this.#second;
    const hasThird = this.#third !== undefined;
    const c = this.#third ?? b;
    const kinds = this.#kinds,
      fineness = this.#fineness,
      weights = this.#weights,
      stretch = this.#stretch;
    const { own, all, speed: ws, ownSpeed } = W;
    for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
      const a0 = a[k]!,
        a1 = a[k + 1]!,
        a2 = a[k + 2]!,
        b0 = b[k]!,
        b1 = b[k + 1]!,
        b2 = b[k + 2]!;
      const v0 = (a0 - b0) | 0,
        v1 = (a1 - b1) | 0,
        v2 = (a2 - b2) | 0;
      const d0 = hasThird ? (v0 - b0 + c[k]!) | 0 : v0 >> 1;
      const d1 = hasThird ? (v1 - b1 + c[k + 1]!) | 0 : v1 >> 1;
      const d2 = hasThird ? (v2 - b2 + c[k + 2]!) | 0 : v2 >> 1;
      if ((v0 | v1 | v2 | d0 | d1 | d2) === 0) {
        classes[triple] = kinds[triple]!;
        guesses[k] = a0;
        guesses[k + 1] = a1;
        guesses[k + 2] = a2;
        levels[k] = levels[k + 1] = Math.min(fineness[k]! >> 1, RESTING_LEVELS - 1);
        levels[k + 2] = Math.min(fineness[k + 2]! >> 1, RESTING_LEVELS - 1);
        continue;
      }
      const s0 = magnitude(v0),
        s1 = magnitude(v1),
        s2 = magnitude(v2),
        e0 = magnitude(d0),
        e1 = magnitude(d1),
        e2 = magnitude(d2);
      const speed = s0 + s1 + s2,
        bend = e0 + e1 + e2;
      classes[triple] = kinds[triple]! + (speed === 0 ? 1 : speed + bend < 6 ? 2 : 3);
      const trust = 2 * trustOf(speed, bend);
      const velocity = weights[trust]!,
        acceleration = weights[trust + 1]!;
      guesses[k] = a0 + ((Math.imul(v0, velocity) + Math.imul(d0, acceleration) + 32) >> 6);
      guesses[k + 1] = a1 + ((Math.imul(v1, velocity) + Math.imul(d1, acceleration) + 32) >> 6);
      guesses[k + 2] = a2 + ((Math.imul(v2, velocity) + Math.imul(d2, acceleration) + 32) >> 6);
      const shared = all * bend + ws * speed;
      levels[k] = movingLevel(shared + own * e0 + ownSpeed * s0, stretch);
      levels[k + 1] = movingLevel(shared + own * e1 + ownSpeed * s1, stretch);
      levels[k + 2] = movingLevel(shared + own * e2 + ownSpeed * s2, stretch);
    }
  }
}

/** |value|, held below 2^16 so that sums of these never overflow. */
function magnitude(value: number): number {
  const sign = value >> 31;
  const size = ((value ^ sign) - sign) | 0;
  return size >>> 16 === 0 ? size : 0xffff;
}

function movingLevel(expected: number, stretch: number): number {
  return Math.min(RESTING_LEVELS + levelOf(Math.imul(expected, stretch) >> 8), PAST_LEVELS - 1);
}

/** How far a triple's velocity can be trusted: by whether it is above rounding noise, and by how little it just changed. */
export function trustOf(speed: number, bend: number): number {
  return (speed < 12 ? 0 : 4) + (bend > speed ? 0 : 2 * bend > speed ? 1 : 4 * bend > speed ? 2 : 3);
}
