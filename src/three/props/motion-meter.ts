import { Quaternion, Vector3 } from 'three';
import type { Transform } from '../space/transforms.js';

/** Motion is measured over at least this long, since a short frame would magnify the codec's rounding. */
const SPAN_MS = 25;
/** After a longer gap between two places, nothing is known of the motion. */
const MAX_GAP_MS = 300;

const turn = /* @__PURE__ */ new Quaternion();
const axis = /* @__PURE__ */ new Vector3();

/** How fast something moves and spins, from where it has been. */
export class MotionMeter {
  /** Per second. The spin is its axis times its radians. */
  readonly velocity = new Vector3();
  readonly spin = new Vector3();
  readonly #position = new Vector3();
  readonly #quaternion = new Quaternion();
  #timeMs = NaN;

  /** Keeps the last motion, and measures afresh from the next place. */
  cut(): void {
    this.#timeMs = NaN;
  }

  stop(): void {
    this.velocity.setScalar(0);
    this.spin.setScalar(0);
  }

  /** Moves `place` on by `elapsedMs` of this motion. */
  advance({ position, quaternion }: Transform, elapsedMs: number): void {
    const seconds = elapsedMs / 1000;
    position.addScaledVector(this.velocity, seconds);
    quaternion.premultiply(turn.setFromAxisAngle(axis.copy(this.spin).normalize(), this.spin.length() * seconds));
  }

  add(position: Vector3, quaternion: Quaternion, timeMs: number): void {
    const elapsedMs = timeMs - this.#timeMs;
    if (elapsedMs >= 0 && elapsedMs < SPAN_MS) return;
    if (elapsedMs > 0 && elapsedMs <= MAX_GAP_MS) {
      const perSecond = 1000 / elapsedMs;
      this.velocity.subVectors(position, this.#position).multiplyScalar(perSecond);
      const { x, y, z, w } = turn.copy(this.#quaternion).invert().premultiply(quaternion);
      const sine = this.spin.set(x, y, z).length();
      this.spin.setLength(2 * Math.atan2(sine, Math.abs(w)) * (w < 0 ? -perSecond : perSecond));
    }
    this.#position.copy(position);
    this.#quaternion.copy(quaternion);
    this.#timeMs = timeMs;
  }
}
