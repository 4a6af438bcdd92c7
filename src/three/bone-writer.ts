import type { Object3D, Quaternion, Vector3 } from 'three';
import { BONE_LENGTH, type Pose } from '../pose/index.js';

/** A node whose parent is its bone's parent, so that local values go straight into it. */
export interface DirectBone {
  readonly node: Object3D;
  readonly bone: number;
  /** Units of the parent's space per metre. */
  readonly perMetre: number;
  /** The node's static scale. */
  readonly fold: number;
}

/**
 * Blends two poses straight into nodes. This is most of what a crowd costs, and most of that is reaching into three's
 * objects and the Euler angles that a quaternion's setter works out. So it touches only what has changed.
 */
export class BoneWriter {
  readonly #bones: readonly DirectBone[];
  readonly #nodes: Object3D[];
  readonly #positions: Vector3[];
  readonly #quaternions: Quaternion[];
  readonly #offsets: Int32Array;
  /** What was last written, laid out as a pose. */
  readonly #shown: Float32Array;

  constructor(bones: readonly DirectBone[], poseLength: number) {
    this.#bones = bones;
    this.#nodes = bones.map(({ node }) => node);
    this.#positions = bones.map(({ node }) => node.position);
    this.#quaternions = bones.map(({ node }) => node.quaternion);
    this.#offsets = Int32Array.from(bones, ({ bone }) => BONE_LENGTH * bone);
    this.#shown = new Float32Array(poseLength).fill(NaN);
  }

  /** Positions blend linearly, and rotations by normalised linear blending, the short way round. */
  write(from: Pose, to: Pose, amount: number): void {
    const offsets = this.#offsets;
    const shown = this.#shown;
    for (let i = 0; i < offsets.length; i++) {
      const at = offsets[i]!;
      const moved = blendVector(from, to, amount, at, shown);
      if (moved) this.#positions[i]!.fromArray(shown, at).multiplyScalar(this.#bones[i]!.perMetre);

      const ax = from[at + 3]!;
      const ay = from[at + 4]!;
      const az = from[at + 5]!;
      const aw = from[at + 6]!;
      const side = ax * to[at + 3]! + ay * to[at + 4]! + az * to[at + 5]! + aw * to[at + 6]! < 0 ? -1 : 1;
      const x = Math.fround(ax + (side * to[at + 3]! - ax) * amount);
      const y = Math.fround(ay + (side * to[at + 4]! - ay) * amount);
      const z = Math.fround(az + (side * to[at + 5]! - az) * amount);
      const w = Math.fround(aw + (side * to[at + 6]! - aw) * amount);
      if (x !== shown[at + 3] || y !== shown[at + 4] || z !== shown[at + 5] || w !== shown[at + 6]) {
        shown[at + 3] = x;
        shown[at + 4] = y;
        shown[at + 5] = z;
        shown[at + 6] = w;
        const unit = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
        this.#quaternions[i]!.set(x * unit, y * unit, z * unit, w * unit);
      } else if (!moved) continue;

      const node = this.#nodes[i]!;
      if (!node.matrixAutoUpdate) node.updateMatrix();
    }
  }

  writeScales(from: Pose, to: Pose, amount: number, scaleOffset: number): void {
    for (const { node, bone, fold } of this.#bones) {
      const at = scaleOffset + 3 * bone;
      if (!blendVector(from, to, amount, at, this.#shown)) continue;
      node.scale.fromArray(this.#shown, at).multiplyScalar(fold);
      if (!node.matrixAutoUpdate) node.updateMatrix();
    }
  }
}

/** Blends three floats into `shown`, and says whether that changed it. */
function blendVector(from: Pose, to: Pose, amount: number, at: number, shown: Float32Array): boolean {
  const x = Math.fround(from[at]! + (to[at]! - from[at]!) * amount);
  const y = Math.fround(from[at + 1]! + (to[at + 1]! - from[at + 1]!) * amount);
  const z = Math.fround(from[at + 2]! + (to[at + 2]! - from[at + 2]!) * amount);
  if (x === shown[at] && y === shown[at + 1] && z === shown[at + 2]) return false;
  shown[at] = x;
  shown[at + 1] = y;
  shown[at + 2] = z;
  return true;
}
