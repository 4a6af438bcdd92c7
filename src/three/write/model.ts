import type { Bone, Object3D, Skeleton } from 'three';
import { ownSkeletons } from '../tree/freeing.js';
import { isSkinned } from '../tree/mesh-reach.js';
import { watchTree } from '../tree/node-tree.js';
import { type Roots, walk } from '../tree/tree-walk.js';
import { followBones } from './culling-bounds.js';

/** Frames between full comparisons of a tree with its remembered shape. */
const CHECK_INTERVAL = 128;

/**
 * What a spawned object's tree looked like when it was last read. It also makes the bounds of the tree's skinned meshes
 * follow their bones.
 */
export class Model {
  readonly skeletons: readonly Skeleton[];
  /** Whether a skinned mesh here is moved by another model's bones. */
  readonly hasOutsideBones: boolean;
  readonly #hasChanged: () => boolean;
  readonly #undo: (() => void)[] = [];
  #frame: number;
  #hasLostPart = false;
  /** Games turn `matrixAutoUpdate` off for a whole tree or skeleton at once, so one bone speaks for all. */
  readonly #probe: Object3D;
  readonly #wasAutomatic: boolean;

  constructor(object: Object3D, roots: Roots) {
    this.skeletons = ownSkeletons(object, roots);
    this.#hasChanged = watchTree(object, roots);
    // Avatars that join together must not all be checked in the same frame.
    this.#frame = object.id;
    this.#probe = object.getObjectByProperty('isBone', true) ?? object.children[0] ?? object;
    this.#wasAutomatic = this.#probe.matrixAutoUpdate;
    const onRemoved = (): void => void (this.#hasLostPart = true);
    let skinnedMeshes = 0;
    walk(object, roots, (node) => {
      if (isSkinned(node)) {
        skinnedMeshes++;
        this.#undo.push(followBones(node, () => this.#frame));
      }
      // Swapping a model or an item removes a mesh or a group, so that is seen at once.
      if (node === object || (node as Bone).isBone) return;
      node.addEventListener('removed', onRemoved);
      this.#undo.push(() => node.removeEventListener('removed', onRemoved));
    });
    this.hasOutsideBones = skinnedMeshes > this.skeletons.length;
  }

  /** Whether the tree has changed. A crowd cannot afford to walk every tree every frame, so only `eager` does. */
  isStale(eager: boolean): boolean {
    if (this.#hasLostPart || this.#probe.matrixAutoUpdate !== this.#wasAutomatic) return true;
    return (++this.#frame % CHECK_INTERVAL === 0 || eager) && this.#hasChanged();
  }

  release(): void {
    for (const undo of this.#undo) undo();
  }
}
