import type { Bone, Object3D, Quaternion, Vector3 } from 'three';
import { BONE_LENGTH, type Pose } from '../pose/index.js';
import { deferEuler, type QuaternionFields } from './deferred-euler.js';
import { turnAmount } from './transforms.js';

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
 * Blends two poses straight into nodes. This is most of what a crowd costs, and most of that is waiting for three's
 * scattered objects to come from memory. So it compares in an array of its own, and touches only what has changed.
 * That holds for a bone whose Euler angles are still deferred: a game or mixer that turns it ends that, and from then
 * on it is written every frame, as other nodes are.
 */
export class BoneWriter {
  readonly #bones: readonly DirectBone[];
  readonly #positions: Vector3[];
  readonly #perMetre: number[];
  readonly #quaternions: (Quaternion & QuaternionFields)[];
  readonly #isDeferred: Uint8Array;
  readonly #resumes: (() => void)[] = [];
  readonly #offsets: Int32Array;
  /** What was last written, laid out as a pose. */
  readonly #shown: Float32Array;
  /** The nodes that had `matrixAutoUpdate` off when they were bound. Asking each frame would be a cache miss each. */
  readonly #manual: Object3D[];

  constructor(bones: readonly DirectBone[], poseLength: number) {
    this.#bones = bones;
    this.#positions = bones.map(({ node }) => node.position);
    this.#perMetre = bones.map(({ perMetre }) => perMetre);
    this.#manual = bones.map(({ node }) => node).filter((node) => !node.matrixAutoUpdate);
    this.#quaternions = bones.map(({ node }) => node.quaternion as Quaternion & QuaternionFields);
    this.#isDeferred = new Uint8Array(bones.length);
    bones.forEach(({ node }, i) => {
      if (!(node as Bone).isBone || !Object.hasOwn(node.rotation, '_x')) return;
      this.#resumes.push(deferEuler(node, () => (this.#isDeferred[i] = 0)));
      this.#isDeferred[i] = 1;
    });
    this.#offsets = Int32Array.from(bones, ({ bone }) => BONE_LENGTH * bone);
    this.#shown = new Float32Array(poseLength).fill(NaN);
  }

  write(from: Pose, to: Pose, amount: number): void {
    const offsets = this.#offsets;
    const shown = this.#shown;
    for (let i = 0; i < offsets.length; i++) {
      const at = offsets[i]!;
      const isShared = !this.#isDeferred[i];
      if (blendVector(from, to, amount, at, shown) || isShared) {
        const perMetre = this.#perMetre[i]!;
        this.#positions[i]!.set(shown[at]! * perMetre, shown[at + 1]! * perMetre, shown[at + 2]! * perMetre);
      }
      if (blendRotation(from, to, amount, at + 3, shown) || isShared) this.#turn(i, at + 3);
    }
    for (const node of this.#manual) node.updateMatrix();
  }

  /** For a rig with scales. Call it before `write`. */
  writeScales(from: Pose, to: Pose, amount: number, scaleOffset: number): void {
    for (let i = 0; i < this.#bones.length; i++) {
      const { node, bone, fold } = this.#bones[i]!;
      const at = scaleOffset + 3 * bone;
      if (blendVector(from, to, amount, at, this.#shown) || !this.#isDeferred[i])
        node.scale.fromArray(this.#shown, at).multiplyScalar(fold);
    }
  }

  /** Leaves the nodes as three made them. */
  release(): void {
    for (const resume of this.#resumes) resume();
  }

  #turn(i: number, at: number): void {
    const shown = this.#shown;
    const x = shown[at]!;
    const y = shown[at + 1]!;
    const z = shown[at + 2]!;
    const w = shown[at + 3]!;
    const unit = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
    const quaternion = this.#quaternions[i]!;
    if (this.#isDeferred[i]) {
      quaternion._x = x * unit;
      quaternion._y = y * unit;
      quaternion._z = z * unit;
      quaternion._w = w * unit;
    } else if (
      quaternion.x !== x * unit ||
      quaternion.y !== y * unit ||
      quaternion.z !== z * unit ||
      quaternion.w !== w * unit
    ) {
      quaternion.set(x * unit, y * unit, z * unit, w * unit);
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

/** The same for a quaternion, linearly and the short way round. It is left to be normalised. */
function blendRotation(from: Pose, to: Pose, amount: number, at: number, shown: Float32Array): boolean {
  const ax = from[at]!;
  const ay = from[at + 1]!;
  const az = from[at + 2]!;
  const aw = from[at + 3]!;
  const dot = ax * to[at]! + ay * to[at + 1]! + az * to[at + 2]! + aw * to[at + 3]!;
  const side = dot < 0 ? -1 : 1;
  amount = turnAmount(dot, amount);
  const x = Math.fround(ax + (side * to[at]! - ax) * amount);
  const y = Math.fround(ay + (side * to[at + 1]! - ay) * amount);
  const z = Math.fround(az + (side * to[at + 2]! - az) * amount);
  const w = Math.fround(aw + (side * to[at + 3]! - aw) * amount);
  if (x === shown[at] && y === shown[at + 1] && z === shown[at + 2] && w === shown[at + 3]) return false;
  shown[at] = x;
  shown[at + 1] = y;
  shown[at + 2] = z;
  shown[at + 3] = w;
  return true;
}
