import { MathUtils, Quaternion, Vector3 } from 'three';
import type { Transform } from './transforms.js';

const turn = /* @__PURE__ */ new Quaternion();

/**
 * Hides a jump in an object's place. It keeps the gap between where the object was drawn and where its poses now put
 * it, and adds a fading share of that gap to the poses, so the object keeps moving while the gap closes.
 */
export class Glide {
  readonly #offset = new Vector3();
  readonly #turn = new Quaternion();
  #startMs = -Infinity;
  #lengthMs = 1;

  /** Starts at `from`, and takes `lengthMs` to join the poses, which are now at `place`. */
  start(from: Transform, place: Transform, nowMs: number, lengthMs: number): void {
    this.#offset.subVectors(from.position, place.position);
    this.#turn.copy(place.quaternion).invert().premultiply(from.quaternion);
    this.#startMs = nowMs;
    this.#lengthMs = lengthMs;
  }

  stop(): void {
    this.#startMs = -Infinity;
  }

  /** Moves `place` by what is left of the gap. Returns false once nothing is left. */
  apply(place: Transform, nowMs: number): boolean {
    const share = 1 - MathUtils.smoothstep(nowMs - this.#startMs, 0, this.#lengthMs);
    if (share === 0) return false;
    place.position.addScaledVector(this.#offset, share);
    place.quaternion.premultiply(turn.identity().slerp(this.#turn, share));
    return true;
  }
}
