import { Matrix4, type Object3D, type SkinnedMesh } from 'three';
import type { Rig } from '../../pose/index.js';
import type { Sample } from '../../room/index.js';
import { blendBone } from '../space/root-motion.js';
import type { RoomSpace } from '../space/room-space.js';
import { copyTransform, createTransform, placeUnder, type Transform, transformBy } from '../space/transforms.js';

const matrix = /* @__PURE__ */ new Matrix4();
const place = /* @__PURE__ */ createTransform();
const link = /* @__PURE__ */ createTransform();
const frames: Matrix4[] = [];

/** A node that hangs elsewhere here than its bone does on the sender. Every root is one. */
export interface LooseBone {
  readonly node: Object3D;
  readonly bone: number;
  /** Metres per unit of the node's own space. Undefined for a node that keeps the scale that it has here. */
  readonly unit: number | undefined;
  /** For a bone outside the tree, the mesh that it moves. */
  readonly skin?: SkinnedMesh;
}

/** Gives the place in the room of each root bone. */
export type RootOf = (bone: number) => Transform;

/** Poses nodes by the place in the room that the rig gives their bones, whatever they hang on here. */
export class LooseWriter {
  /** The root bones that `write` will ask for. */
  readonly roots: readonly number[];
  readonly #rig: Rig;
  readonly #bones: readonly LooseBone[];
  readonly #space: RoomSpace;
  /** The ancestors of the bones, in the rig. */
  readonly #above: number[];

  /** `bones` has parents first. */
  constructor(rig: Rig, bones: readonly LooseBone[], space: RoomSpace) {
    const indices = bones.map(({ bone }) => bone);
    this.#rig = rig;
    this.#bones = bones;
    this.#space = space;
    this.#above = [...ancestors(rig, indices)].sort((a, b) => a - b);
    this.roots = [...new Set([...this.#above, ...indices])].filter((bone) => rig.parents[bone]! < 0);
  }

  write(sample: Sample, rootOf: RootOf): void {
    const { parents } = this.#rig;
    for (const bone of this.#above) {
      const { position, quaternion, scale } = this.#link(bone, sample, rootOf);
      const frame = (frames[bone] ??= new Matrix4()).compose(position, quaternion, scale);
      if (parents[bone]! >= 0) frame.premultiply(frames[parents[bone]!]!);
    }
    for (const { node, bone, unit, skin } of this.#bones) {
      copyTransform(this.#link(bone, sample, rootOf), place);
      place.scale.multiplyScalar(unit ?? 1);
      if (parents[bone]! >= 0) transformBy(frames[parents[bone]!]!, place, place);
      placeUnder(this.#space.parentMatrixOf(node, skin, matrix), node, place, unit === undefined);
    }
    // The renderer updates only what is in the scene.
    for (const { node, skin } of this.#bones) if (skin) node.updateWorldMatrix(true, true);
  }

  #link(bone: number, sample: Sample, rootOf: RootOf): Transform {
    if (this.#rig.parents[bone]! < 0) return rootOf(bone);
    blendBone(this.#rig, sample, bone, link);
    return link;
  }
}

export function ancestors({ parents }: Rig, bones: readonly number[]): Set<number> {
  const found = new Set(bones.map((bone) => parents[bone]!));
  // A set's iterator also visits what is added on the way.
  for (const bone of found) found.add(parents[bone] ?? -1);
  found.delete(-1);
  return found;
}
