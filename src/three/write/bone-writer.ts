import type { Bone, Object3D, Quaternion, Vector3 } from 'three';
import { BONE_LENGTH, type Pose, turnAmount } from '../../pose/index.js';
import { deferEuler, type QuaternionFields } from './deferred-euler.js';

// The two poses, copied to where V8 can compile in their address and length. The largest has 11,264 values.
const from = /* @__PURE__ */ new Float32Array(11_264);
const to = /* @__PURE__ */ new Float32Array(11_264);
const fromBits = /* @__PURE__ */ new Int32Array(from.buffer);
const toBits = /* @__PURE__ */ new Int32Array(to.buffer);
/** The bones that have turned. */
const turned = /* @__PURE__ */ new Int32Array(1024);

/** A node whose parent is its bone's parent, so that local values go straight into it. */
export interface DirectBone {
  readonly node: Object3D;
  readonly bone: number;
  /** Units of the parent's space per metre. */
  readonly perMetre: number;
  /** The node's static scale. Undefined for a node that keeps the scale that it has here. */
  readonly fold: number | undefined;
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
  readonly #shownBits: Int32Array;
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
    this.#shownBits = new Int32Array(this.#shown.buffer);
  }

  /** `scaleOffset` is for a rig with scales. */
  write(fromPose: Pose, toPose: Pose, amount: number, scaleOffset: number | undefined): void {
    from.set(fromPose);
    to.set(toPose);
    if (scaleOffset !== undefined) this.#writeScales(amount, scaleOffset);
    this.#writeTurns(this.#writePositions(amount), amount);
    for (const node of this.#manual) node.updateMatrix();
  }

  /** Leaves the nodes as three made them. */
  release(): void {
    for (const resume of this.#resumes) resume();
  }

  #writeScales(amount: number, scaleOffset: number): void {
    for (let i = 0; i < this.#bones.length; i++) {
      const { node, bone, fold } = this.#bones[i]!;
      const at = scaleOffset + 3 * bone;
      if (fold && (blendVector(amount, at, this.#shown) || !this.#isDeferred[i]))
        node.scale.fromArray(this.#shown, at).multiplyScalar(fold);
    }
  }

  /** Writes the positions, and lists the rotations to write. Returns how many those are. */
  #writePositions(amount: number): number {
    const offsets = this.#offsets;
    const shown = this.#shown;
    const isDeferred = this.#isDeferred;
    const shownBits = this.#shownBits;
    let count = 0;
    for (let i = 0; i < offsets.length; i++) {
      // The mask changes nothing, but shows V8 that every index is in range.
      const at = offsets[i]! & 8191;
      const isShared = !isDeferred[i];
      const moves = (differs(at, shownBits) | differs(at + 1, shownBits) | differs(at + 2, shownBits)) !== 0;
      if ((moves && blendVector(amount, at, shown)) || isShared) {
        const perMetre = this.#perMetre[i]!;
        this.#positions[i]!.set(shown[at]! * perMetre, shown[at + 1]! * perMetre, shown[at + 2]! * perMetre);
      }
      const xy = differs(at + 3, shownBits) | differs(at + 4, shownBits);
      const zw = differs(at + 5, shownBits) | differs(at + 6, shownBits);
      if ((xy | zw) !== 0 || isShared) turned[count++] = i;
    }
    return count;
  }

  /** A loop of its own, so that the processor fetches several quaternions at once. */
  // oxfmt-ignore
  #writeTurns(count: number, amount: number): void {
    const offsets = this.#offsets, shown = this.#shown, quaternions = this.#quaternions, isDeferred = this.#isDeferred;
    for (let k = 0; k < count; k++) {
      const i = turned[k & 1023]!;
      const at = (offsets[i]! & 8191) + 3;
      const ax = from[at]!, ay = from[at + 1]!, az = from[at + 2]!, aw = from[at + 3]!;
      const bx = to[at]!, by = to[at + 1]!, bz = to[at + 2]!, bw = to[at + 3]!;
      // Linearly, and the short way round.
      const dot = ax * bx + ay * by + az * bz + aw * bw;
      const side = dot < 0 ? -1 : 1, share = turnAmount(dot, amount);
      let x = (shown[at] = ax + (side * bx - ax) * share), y = (shown[at + 1] = ay + (side * by - ay) * share);
      let z = (shown[at + 2] = az + (side * bz - az) * share), w = (shown[at + 3] = aw + (side * bw - aw) * share);
      const unit = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
      x *= unit; y *= unit; z *= unit; w *= unit;
      const quaternion = quaternions[i]!;
      if (isDeferred[i]) {
        quaternion._x = x; quaternion._y = y; quaternion._z = z; quaternion._w = w;
      } else if (quaternion.x !== x || quaternion.y !== y || quaternion.z !== z || quaternion.w !== w) {
        quaternion.set(x, y, z, w);
      }
    }
  }
}

/** Zero when a value is the same in both poses, and already shown. */
function differs(at: number, shown: Int32Array): number {
  return (fromBits[at]! ^ toBits[at]!) | (fromBits[at]! ^ shown[at]!);
}

/** Blends three floats into `shown`, and says whether that changed it. */
function blendVector(amount: number, at: number, shown: Float32Array): boolean {
  const x = Math.fround(from[at]! + (to[at]! - from[at]!) * amount);
  const y = Math.fround(from[at + 1]! + (to[at + 1]! - from[at + 1]!) * amount);
  const z = Math.fround(from[at + 2]! + (to[at + 2]! - from[at + 2]!) * amount);
  if (x === shown[at] && y === shown[at + 1] && z === shown[at + 2]) return false;
  shown[at] = x;
  shown[at + 1] = y;
  shown[at + 2] = z;
  return true;
}
