import { MathUtils, Quaternion } from 'three';
import { createTransform, type Transform } from './transforms.js';

/** At its fastest a glide closes its gap at 0.6 of the prop's own speed, so the prop neither turns back nor leaps. */
const SLOWNESS = 2.5;
const MIN_MS = 200;
const MAX_MS = 2500;
/** A slower prop glides as one of this speed would, and one that is further out of place than this jumps. */
const MIN_METRES_PER_SECOND = 2;
const MAX_METRES = 10;

const turn = /* @__PURE__ */ new Quaternion();

/**
 * A new owner takes a prop from where its screen showed it, which is some way behind where the old owner had it.
 * A glide carries on from the place on this screen, and closes that gap.
 */
export class Glide {
  readonly #gap = createTransform();
  #startMs = -Infinity;
  #lengthMs = MIN_MS;

  /** Starts at `from`, towards poses that are now at `place`. Lengths are in world units, `unit` to the metre. */
  start(from: Transform, place: Transform, unitsPerSecond: number, unit: number, nowMs: number): void {
    const { position, quaternion } = this.#gap;
    position.subVectors(from.position, place.position);
    quaternion.copy(place.quaternion).invert().premultiply(from.quaternion);
    const speed = Math.max(unitsPerSecond, MIN_METRES_PER_SECOND * unit);
    this.#lengthMs = MathUtils.clamp((1000 * SLOWNESS * position.length()) / speed, MIN_MS, MAX_MS);
    this.#startMs = position.length() <= MAX_METRES * unit ? nowMs : -Infinity;
  }

  stop(): void {
    this.#startMs = -Infinity;
  }

  /** Moves `place` by what is left of the gap, and says whether anything is. */
  apply(place: Transform, nowMs: number): boolean {
    const share = 1 - MathUtils.smoothstep(nowMs - this.#startMs, 0, this.#lengthMs);
    if (share === 0) return false;
    place.position.addScaledVector(this.#gap.position, share);
    place.quaternion.premultiply(turn.identity().slerp(this.#gap.quaternion, share));
    return true;
  }
}
