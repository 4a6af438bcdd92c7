import { blendPoses, BONE_LENGTH, type Pose, type PoseLayout } from '../../pose/index.js';

/**
 * Hides the jump when late data shows that the pose on screen was wrong. It keeps the difference between that pose
 * and the right one, and adds a fading share of it to the live motion, which so never stops or slows to a crossfade.
 */
export class PoseCorrection {
  /** After `apply`: the live pose, and the same with the whole difference added. */
  readonly live: Pose;
  readonly displaced: Pose;
  readonly #layout: PoseLayout;
  readonly #difference: Pose;
  #endMs = -Infinity;
  #durationMs = 1;

  constructor(layout: PoseLayout) {
    this.#layout = layout;
    this.live = new Float32Array(layout.poseLength);
    this.displaced = new Float32Array(layout.poseLength);
    this.#difference = new Float32Array(layout.poseLength);
  }

  /** How much of the difference still shows, from 1 down to 0. */
  shareAt(nowMs: number): number {
    return Math.max(0, Math.min(1, (this.#endMs - nowMs) / this.#durationMs));
  }

  /** Fills `live` and `displaced`. */
  apply(from: Pose, to: Pose, amount: number): void {
    blendPoses(this.#layout, from, to, amount, this.live);
    combinePoses(this.#layout, this.#difference, this.live, 1, this.displaced);
  }

  /** Notes what was on screen at `shownAtMs`, before the data changes. `start` must come before the next `apply`. */
  remember(from: Pose, to: Pose, amount: number, shownAtMs: number): void {
    const share = this.shareAt(shownAtMs);
    if (share === 0) return blendPoses(this.#layout, from, to, amount, this.displaced);
    this.apply(from, to, amount);
    blendPoses(this.#layout, this.live, this.displaced, share, this.displaced);
  }

  /** Starts to fade from what was remembered, given what should have been on screen then. */
  start(from: Pose, to: Pose, amount: number, shownAtMs: number, durationMs: number): void {
    blendPoses(this.#layout, from, to, amount, this.live);
    combinePoses(this.#layout, this.displaced, this.live, -1, this.#difference);
    this.#endMs = Math.max(this.#endMs, shownAtMs + durationMs);
    this.#durationMs = this.#endMs - shownAtMs;
  }

  cancel(): void {
    this.#endMs = -Infinity;
  }
}

/**
 * With `sign` -1, writes the difference that moves `b` to `a`; with 1, `b` moved by the difference `a`. Positions,
 * scales and weights add. Rotations multiply, as `a * b` or `a * conjugate(b)`. `out` may be either input.
 */
function combinePoses(layout: PoseLayout, a: Pose, b: Pose, sign: 1 | -1, out: Pose): void {
  const { scaleOffset, poseLength } = layout;
  for (let at = 0; at < scaleOffset; at += BONE_LENGTH) {
    for (let k = at; k < at + 3; k++) out[k] = a[k]! + sign * b[k]!;
    const ax = a[at + 3]!;
    const ay = a[at + 4]!;
    const az = a[at + 5]!;
    const aw = a[at + 6]!;
    const bx = sign * b[at + 3]!;
    const by = sign * b[at + 4]!;
    const bz = sign * b[at + 5]!;
    const bw = b[at + 6]!;
    out[at + 3] = aw * bx + ax * bw + ay * bz - az * by;
    out[at + 4] = aw * by - ax * bz + ay * bw + az * bx;
    out[at + 5] = aw * bz + ax * by - ay * bx + az * bw;
    out[at + 6] = aw * bw - ax * bx - ay * by - az * bz;
  }
  for (let k = scaleOffset; k < poseLength; k++) out[k] = a[k]! + sign * b[k]!;
}
