import type { Audio, BatchedMesh, BufferAttribute, Object3D, PointLight, Skeleton, Texture } from 'three';
import { isSkinned } from './mesh-reach.js';
import { findOutsideBones } from './outside-bones.js';
import { type Roots, walk } from './tree-walk.js';

/** The skeletons that a tree's meshes have to themselves. Any other belongs to the model that it was copied from. */
export function ownSkeletons(root: Object3D, roots: Roots): Skeleton[] {
  const nodes = new Set<Object3D>();
  for (const top of [root, ...findOutsideBones(root, roots).keys()]) walk(top, roots, (node) => nodes.add(node));
  const skeletons = [...nodes].filter(isSkinned).map(({ skeleton }) => skeleton);
  return skeletons.filter(({ bones }) => bones.every((bone) => !bone || nodes.has(bone)));
}

/** Frees what renderers hold for this tree alone, and the bone textures of any `former` parts. It can be drawn again. */
export function freeTree(root: Object3D, roots: Roots, former: readonly Skeleton[]): void {
  for (const skeleton of new Set([...former, ...ownSkeletons(root, roots)])) skeleton.dispose();
  walk(root, roots, freeNode);
}

/**
 * Takes CSS2D and CSS3D objects off the page. Each clears itself only when it is the very node that is removed. Its
 * renderer puts it back if it is drawn again.
 */
export function removeLabels(root: Object3D, roots: Roots): void {
  walk(root, roots, (node) => {
    if ('isCSS2DObject' in node || 'isCSS3DObject' in node) (node as unknown as { element: Element }).element.remove();
  });
}

/** Stops the sounds that would otherwise play for ever, from where the tree last was. */
export function stopLoops(root: Object3D, roots: Roots): void {
  walk(root, roots, (node) => {
    const sound = node as Audio;
    if (sound.isPlaying && sound.loop && sound.hasPlaybackControl) sound.stop();
  });
}

/** A node's own `dispose` is no use here: it may free what is shared, or leave the node unfit to be drawn. */
function freeNode(node: Object3D): void {
  // WebGPURenderer keeps a mesh for as long as its material, unless told.
  node.dispatchEvent({ type: 'dispose' } as never);
  (node as PointLight).shadow?.dispose?.();
  if ('isBatchedMesh' in node) (node as BatchedMesh).geometry.dispose();
  else if (!('isInstancedMesh' in node)) return;
  // Which attributes and textures hold the instances varies with three's version.
  for (const part of Object.values(node).flat() as (Partial<BufferAttribute & Texture> | null)[]) {
    if (part?.isBufferAttribute || part?.isTexture) part.dispose?.();
  }
}
