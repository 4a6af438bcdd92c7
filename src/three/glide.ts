import { MathUtils, Quaternion } from 'three';
import { createTransform, type Transform } from './transforms.js';

/** At its fastest a glide closes its gap at 0.6 of the prop's own speed, so the prop neither turns back nor leaps. */
const SLOWNESS = 2.5;
const MIN_MS = 200;
/** No delay puts a prop further back than it goes in this long. A wider gap is the new owner's doing, and closes fast. */
const MAX_LAG_MS = 1000;

const turn = /* @__PURE__ */ new Quaternion();

/**
 * A new owner takes a prop from where its screen showed it, which is some way behind where the old owner had it.
 * A glide carries on from the place on this screen, and closes that gap.
 */
export class Glide {
  readonly #gap = createTransform();
  #startMs = -Infinity;
  #lengthMs = MIN_MS;

  /** Starts at `from`, towards poses that are now at `place`. `speed` is how far the prop was going in a second. */
  start(from: Transform, place: Transform, speed: number, nowMs: number): void {
    const { position, quaternion } = this.#gap;
    position.subVectors(from.position, place.position);
    quaternion.copy(place.quaternion).invert().premultiply(from.quaternion);
    const lagMs = (1000 * position.length()) / speed;
    this.#lengthMs = lagMs <= MAX_LAG_MS ? Math.max(SLOWNESS * lagMs, MIN_MS) : MIN_MS;
    this.#startMs = nowMs;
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
