// What the references say about a frame, in wrapping 32-bit integers alone. Writer and reader both start from it.
import type { Frame, References } from '../frame-codec.js';
import { KIND_TURN, type Part, SCRATCH_LENGTH } from './frame-layout.js';
import { gridsAt, type Lattice } from './lattice.js';
import {
  levelOf,
  MODE_FAR,
  MODE_KEYFRAME,
  MODE_MID,
  MODE_NEAR,
  MODE_SINGLE,
  NEARBY_LEVELS,
  PAST_LEVELS,
  SLOTS,
  TRUSTS,
} from './model.js';

/** Past levels below this are for values with no motion in their past, by how fine their step is. */
const RESTING_LEVELS = 6;
const MOST_UNREST = 511;
const EXTRA_FINENESS = 8;

const row = /* @__PURE__ */ new Int32Array(/* @__PURE__ */ new ArrayBuffer(32));
/** What `predict` leaves: three guesses, and three residual contexts that still need their nearby level added. */
export const FORECAST_ROW = row;

/** The references, copied to where V8 can compile in their address. */
const a = /* @__PURE__ */ new Int32Array(SCRATCH_LENGTH);
const b = /* @__PURE__ */ new Int32Array(SCRATCH_LENGTH);
const c = /* @__PURE__ */ new Int32Array(SCRATCH_LENGTH);
/** What `begin` leaves: what an unchanged triple equals. */
export const FORECAST_BASE = a;
/** The mode's weights, times how far ahead the frame is. */
const stretched = /* @__PURE__ */ new Int32Array(32);
let stretchedFrom: readonly number[] | undefined;
let stretchedBy = 0;

/** By a value's unrest: NEARBY_LEVELS × its past level. Looked up, as this runs for every value that moves. */
const MOVING_CONTEXTS = /* @__PURE__ */ Uint16Array.from(
  { length: MOST_UNREST + 1 },
  (_, unrest) => NEARBY_LEVELS * (RESTING_LEVELS + levelOf(unrest)),
);

const RESTING_CONTEXTS = /* @__PURE__ */ Uint16Array.from(
  { length: 64 },
  (_, fineness) => NEARBY_LEVELS * Math.min(fineness >> 1, RESTING_LEVELS - 1),
);

/** One frame's forecast at a time: `begin`, then for each part that has changed `beginPart`, and `predict` per triple. */
export class Forecast {
  mode = MODE_KEYFRAME;
  /** What an unchanged triple equals. */
  base: Frame;
  /** The start of `FORECAST_BASE`, as long as a frame. A reader turns it into the new frame, triple by triple. */
  readonly copyOfBase: Frame;
  readonly #refinementAt: number;
  readonly #weights: readonly number[];
  readonly #restFrame: Frame;
  /** Per value: the level of how many steps a typical motion takes. */
  readonly #fineness: Uint8Array;
  /** How many references are in use. */
  #count = 0;
  #context = 0;
  #perAxis = 0;
  /** With several references: how many gaps ahead the frame is, in 16ths. With one: the level of its age. */
  #stretch = 0;

  constructor(lattice: Lattice, weights: readonly number[], restFrame: Frame) {
    this.#refinementAt = lattice.refinementAt;
    this.#weights = weights;
    this.copyOfBase = a.subarray(0, restFrame.length);
    this.base = this.#restFrame = restFrame;
    this.#fineness = new Uint8Array(lattice.refinementAt).fill(EXTRA_FINENESS);
    gridsAt(lattice, 0).forEach(({ moveStep, swingStep, twistStep }, bone) => {
      const move = lattice.shapes[bone]!.isRoot ? finenessOf(0.02 / moveStep) : 0;
      const swing = finenessOf(0.01 / swingStep);
      this.#fineness.set([swing, swing, finenessOf(0.01 / twistStep)], 3 * bone);
      this.#fineness.set([move, move, move], lattice.movesAt + 3 * bone);
    });
  }

  /** Picks the mode. References at another refinement than the frame's are on another grid, and are left out. */
  begin({ count, age, gap, frames }: References, refinement: number): void {
    let usable = 0;
    while (usable < count && frames[usable]![this.#refinementAt] === refinement) usable++;
    this.#count = usable;
    this.base = usable > 0 ? frames[0] : this.#restFrame;
    a.set(this.base);
    if (usable < 2) {
      this.mode = usable === 0 ? MODE_KEYFRAME : MODE_SINGLE;
      this.#stretch = usable === 0 ? 0 : Math.min(levelOf(age), 7);
      return;
    }
    b.set(frames[1]);
    c.set(frames[usable > 2 ? 2 : 1]);
    this.mode = age < 2 * gap ? MODE_NEAR : age < 4 * gap ? MODE_MID : MODE_FAR;
    // Motion says little about what comes more than 8 gaps later.
    this.#stretch = Math.min(((16 * age) / gap) | 0, 128);
    // The stretch decides the mode too, and is the same in most packets.
    if (stretchedBy === this.#stretch && stretchedFrom === this.#weights) return;
    stretchedBy = this.#stretch;
    stretchedFrom = this.#weights;
    const first = 2 * TRUSTS * (this.mode - MODE_NEAR);
    for (let i = 0; i < 2 * TRUSTS; i++) stretched[i] = (stretchedFrom[first + i]! * stretchedBy) >> 4;
  }

  /** Says which kind of triples the next calls of `predict` are for. Returns the first context of their flags. */
  beginPart({ kind }: Part): number {
    const plane = PAST_LEVELS * NEARBY_LEVELS;
    this.#context = plane * (SLOTS * this.mode + (kind === KIND_TURN ? 1 : 0));
    this.#perAxis = kind === KIND_TURN ? plane : 0;
    return 16 * (4 * this.mode + kind);
  }

  /** Whether the triple is the same in several references. Its past is then of class 0, and it seldom needs `predict`. */
  rests(k: number): boolean {
    return (
      ((a[k]! ^ b[k]!) | (a[k + 1]! ^ b[k + 1]!) | (a[k + 2]! ^ b[k + 2]!)) === 0 &&
      ((c[k]! ^ b[k]!) | (c[k + 1]! ^ b[k + 1]!) | (c[k + 2]! ^ b[k + 2]!)) === 0 &&
      this.#count > 1
    );
  }

  /** With no motion to go by, the guess is the base, and the steps say how far off that will be. */
  #standStill(k: number): number {
    const fineness = this.#fineness;
    for (let axis = 0; axis < 3; axis++) {
      row[axis] = a[k + axis]!;
      row[3 + axis] = this.#context + axis * this.#perAxis + NEARBY_LEVELS * (fineness[k + axis]! + this.#stretch);
    }
    const awayFromRest = (a[k]! | a[k + 1]! | a[k + 2]!) === 0 ? 0 : 2;
    return awayFromRest + (fineness[k]! > fineness[k + 2]! ? 1 : 0);
  }

  /**
   * Fills `FORECAST_ROW` for the triple at `at`, and returns the class of its past, from 0 to 3. With references a, b
   * and c, guess = a + velocity × weight + acceleration × weight. Two alone imply an acceleration of half of a - b.
   * Working on one triple at a time lets the processor do this while it waits on the range coder.
   */
  // oxfmt-ignore
  predict(at: number): number {
    if (this.#count < 2) return this.#standStill(at);
    // The mask changes nothing, but spares V8 its checks for overflow.
    const k = at & 16_383;
    const v0 = (a[k]! - b[k]!) | 0, v1 = (a[k + 1]! - b[k + 1]!) | 0, v2 = (a[k + 2]! - b[k + 2]!) | 0;
    let d0 = (v0 - b[k]! + c[k]!) | 0, d1 = (v1 - b[k + 1]! + c[k + 1]!) | 0, d2 = (v2 - b[k + 2]! + c[k + 2]!) | 0;
    if ((v0 | v1 | v2 | d0 | d1 | d2) === 0) return this.#stayAtRest(k);
    if (this.#count === 2) { d0 >>= 1; d1 >>= 1; d2 >>= 1; }
    const s0 = magnitude(v0), s1 = magnitude(v1), s2 = magnitude(v2), speed = s0 + s1 + s2;
    const e0 = magnitude(d0), e1 = magnitude(d1), e2 = magnitude(d2), bend = e0 + e1 + e2;
    const shared = speed + 2 * bend, stretch = this.#stretch, context = this.#context, perAxis = this.#perAxis;
    row[3] = context + movingContext(shared + 3 * (s0 + 2 * e0), stretch);
    row[4] = context + perAxis + movingContext(shared + 3 * (s1 + 2 * e1), stretch);
    row[5] = context + perAxis + perAxis + movingContext(shared + 3 * (s2 + 2 * e2), stretch);
    const trust = 2 * trustOf(speed, bend);
    const velocity = stretched[trust]!, acceleration = stretched[trust + 1]!;
    row[0] = a[k]! + ((Math.imul(v0, velocity) + Math.imul(d0, acceleration) + 32) >> 6);
    row[1] = a[k + 1]! + ((Math.imul(v1, velocity) + Math.imul(d1, acceleration) + 32) >> 6);
    row[2] = a[k + 2]! + ((Math.imul(v2, velocity) + Math.imul(d2, acceleration) + 32) >> 6);
    // The class is 1 with no speed, 2 while speed and bend add up to 5 or less, and 3 above that.
    return 1 + ((0 - speed) >>> 31) * (1 + ((5 - speed - bend) >>> 31));
  }

  /** A triple that has not moved is guessed to stay, and its step says how far off that will be. */
  #stayAtRest(k: number): number {
    const context = this.#context + RESTING_CONTEXTS[this.#fineness[k]!]!;
    row[0] = a[k]!;
    row[1] = a[k + 1]!;
    row[2] = a[k + 2]!;
    row[3] = context;
    row[4] = context + this.#perAxis;
    row[5] = context + 2 * this.#perAxis;
    return 0;
  }
}

/** How far a triple's velocity can be trusted: by whether it is above rounding noise, and by how little it changed. */
export function trustOf(speed: number, bend: number): number {
  // A shift by 31 yields -1 for a negative difference. Branches here would be mispredicted half the time.
  return (
    3 + (((11 - speed) >> 31) & 4) + ((speed - bend) >> 31) + ((speed - 2 * bend) >> 31) + ((speed - 4 * bend) >> 31)
  );
}

function finenessOf(steps: number): number {
  return levelOf(Math.min(Math.floor(steps), 255));
}

/** The low 16 bits of |value|, so that sums of these never overflow. */
const magnitude = (value: number): number => Math.abs(value) & 0xffff;

const movingContext = (unrest: number, stretch: number): number =>
  MOVING_CONTEXTS[Math.min(Math.imul(unrest, stretch) >> 8, MOST_UNREST)]!;
