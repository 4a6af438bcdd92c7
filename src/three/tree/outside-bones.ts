// A skinned mesh's bones need not hang under the same object, or in the scene at all.

import type { Bone, Object3D, SkinnedMesh } from 'three';
import { isSkinned } from './mesh-reach.js';
import { type Roots, walk } from './tree-walk.js';

/**
 * The root of the avatar that last took each outside bone. Copies of a model may share their bones, and only one avatar
 * can move them.
 */
const takers = /* @__PURE__ */ new WeakMap<Object3D, Object3D>();

/**
 * The topmost of the bones that move a tree's meshes from outside it, each with its first mesh. It leaves out those of
 * another avatar, and those that the tree has copies of, which belong to the model that it was cloned from.
 */
export function findOutsideBones(root: Object3D, roots: Roots): Map<Object3D, SkinnedMesh> {
  const inside = new Set<Object3D>();
  walk(root, roots, (node) => inside.add(node));
  const copies = new Set([...inside].filter((node) => (node as Bone).isBone).map(({ name }) => name));
  const tops = new Map<Object3D, SkinnedMesh>();
  for (const mesh of [...inside].filter(isSkinned)) {
    for (const bone of mesh.skeleton.bones) {
      const top = bone && !inside.has(bone) && !copies.has(bone.name) && topOf(bone, roots);
      if (!top || tops.has(top)) continue;
      const taker = takers.get(top) ?? root;
      if (taker === root || !roots.has(taker)) tops.set(top, mesh);
    }
  }
  return tops;
}

/** As `findOutsideBones`, and keeps other avatars from having them while this one does. */
export function takeOutsideBones(root: Object3D, roots: Roots): Map<Object3D, SkinnedMesh> {
  const tops = findOutsideBones(root, roots);
  for (const top of tops.keys()) takers.set(top, root);
  return tops;
}

/** Undefined for a bone that is part of an avatar. */
function topOf(bone: Object3D, roots: Roots): Object3D | undefined {
  let top = bone;
  for (let node: Object3D | null = bone; node; node = node.parent) {
    if (roots.has(node)) return undefined;
    if ((node as Bone).isBone) top = node;
  }
  return top;
}
