// Two rotations do not say how many turns lie between them, so a wheel that makes over half a turn from one pose to
// the next would be shown going backwards. The sender sees every frame, and so can count.

import { Quaternion, Vector3 } from 'three';
import { isAboutFace } from '../../pose/index.js';

const TURN = 2 * Math.PI;
/** Counts wrap at this many turns, which keeps them exact in either codec. Half of it may lie between two poses. */
const COUNT_PERIOD = 16;
/**
 * A node spins if it turns faster than this. It is faster than a dancer or a tumbler, and slow enough for a relay that
 * sends only one pose in four.
 */
const SPIN_RADIANS_PER_SECOND = 15;
/** How far a step may be from what the last one's speed gives, to count as more of the same. */
const STEADY_RADIANS = 0.6;
/** No step counts as more turns than this, since a longer one would fit the last speed only by chance. */
const MAX_STEP_TURNS = 2;

const change = /* @__PURE__ */ new Quaternion();
const axis = /* @__PURE__ */ new Vector3();
const expected = /* @__PURE__ */ new Vector3();

/** A count of turns, or the difference of two, brought into the range that travels. */
export const wrapTurns = (turns: number): number => turns - COUNT_PERIOD * Math.round(turns / COUNT_PERIOD);

/** Follows one node's rotation from frame to frame, notices when it spins, and from then on counts its turns. */
export class SpinMeter {
  isSpinning = false;
  /**
   * The turns about each of the node's own axes. Until it spins, this has only what it has lately turned in excess of
   * the least speed of a spin.
   */
  readonly turns = new Vector3();
  readonly #last = new Quaternion(NaN);
  /** In radians a millisecond. */
  readonly #velocity = new Vector3();
  readonly #leastSpeed: number;

  /** At a low `rate`, a quarter turn from pose to pose is a spin already. */
  constructor(rate: number) {
    this.#leastSpeed = Math.min(SPIN_RADIANS_PER_SECOND, (rate * TURN) / 4) / 1000;
  }

  /** With `elapsedMs` of Infinity, nothing lies between this rotation and the last. */
  observe(rotation: Quaternion, elapsedMs: number): void {
    const { x, y, z, w } = change.copy(this.#last).conjugate().multiply(rotation);
    this.#last.copy(rotation);
    const sine = axis.set(x, y, z).length();
    expected.copy(this.#velocity).multiplyScalar(elapsedMs);
    this.#velocity.setScalar(0);
    if (sine > 1e-6 && elapsedMs < Infinity) {
      axis.divideScalar(w < 0 ? -sine : sine);
      this.#count(2 * Math.atan2(sine, Math.abs(w)), elapsedMs);
    }
    if (this.isSpinning) return;
    const excess = this.turns.length() - (this.#leastSpeed * elapsedMs) / TURN;
    this.turns.setLength(Math.max(excess, 0));
    this.isSpinning = excess > 1;
  }

  /** A step goes the short way round, unless a longer way keeps up the speed, as it does through a dropped frame. */
  #count(shortest: number, elapsedMs: number): void {
    const nearest = shortest + TURN * Math.round((expected.dot(axis) - shortest) / TURN);
    const isSteady =
      Math.abs(nearest) < MAX_STEP_TURNS * TURN && expected.addScaledVector(axis, -nearest).length() < STEADY_RADIANS;
    const angle = isSteady ? nearest : shortest;
    this.#velocity.copy(axis).multiplyScalar(angle / elapsedMs);
    if (isSteady || !isAboutFace(Math.cos(angle / 2))) this.turns.addScaledVector(axis, angle / TURN);
  }
}
