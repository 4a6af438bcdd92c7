import type { Object3D, SkinnedMesh } from 'three';
import { isSkinned } from '../three/index.js';

/** A node and those above it, nearest first, short of `root`. */
export function lineage(node: Object3D | null | undefined, root?: Object3D): Object3D[] {
  const nodes: Object3D[] = [];
  for (; node && node !== root; node = node.parent) nodes.push(node);
  return nodes;
}

export function isBelow(node: Object3D, ancestor: Object3D | undefined): boolean {
  return lineage(node.parent).includes(ancestor!);
}

/** Everything below `root`, parents first. */
export function descendants(root: Object3D): Object3D[] {
  return root.children.flatMap((child) => [child, ...descendants(child)]);
}

/** A model's skinned meshes, among which may be its root. */
export function skinsOf(model: Object3D): SkinnedMesh[] {
  return [model, ...descendants(model)].filter(isSkinned);
}
