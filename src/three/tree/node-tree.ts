import type { Bone, Camera, Mesh, Object3D, SkinnedMesh } from 'three';
import { describe } from '../../base/index.js';
import type { Mask } from '../api.js';
import { type Adapter, adapters, originals, OWN_NODE_MARK } from './adapter.js';
import { findHands, ownName } from './hand-joints.js';
import { HandLayout, isLink } from './hand-layout.js';
import { findOutsideBones, takeOutsideBones } from './outside-bones.js';
import { type Roots, walk } from './tree-walk.js';

/** An object's nodes in the order of a rig's bones. */
export interface NodeTree {
  readonly nodes: readonly Object3D[];
  readonly names: readonly string[];
  readonly parents: readonly number[];
  /** The bone of each listed node, and of each node that an adapter's stand-in speaks for. */
  readonly bones: ReadonlyMap<Object3D, number>;
  readonly adapters: readonly Adapter[];
  /** The model that each adapter's stand-in takes the place of. */
  readonly models: ReadonlyMap<Object3D, Object3D>;
  /** The topmost bones that lie outside the object, each with the mesh that it is listed under. */
  readonly skins: ReadonlyMap<Object3D, SkinnedMesh>;
  /** How a sender's tracked hands are listed, if it has any. */
  readonly hands: HandLayout | undefined;
  /** For a hand's joint, the bone of its mesh that copies it, and the other way round. */
  readonly twins: ReadonlyMap<Object3D, Object3D>;
  /** The nodes that hold such bones inside a hand. */
  readonly handModels: readonly Object3D[];
}

/** Short enough for a rig in any script, with room for a prefix. The end is kept, since that is where names differ. */
export const shortName = (name: string): string => name.slice(-72);

/** A name without what loaders rewrite: `mixamorig:Hips` and `mixamorigHips` are one. */
export const plainName = (name: string): string => name.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();

const nameOf = (node: Object3D): string => shortName(ownName(node));

/** Returns `value` as its scene holds it, if it is an `Object3D`, and throws an error that names it otherwise. */
export function checkObject(name: string, value: Object3D): Object3D {
  if (value?.isObject3D) return unwrap(value);
  throw new TypeError(`${name} must be an Object3D, such as gltf.scene, got ${describe(value)}`);
}

/**
 * Finds the real node behind a Proxy. A node that was read from reactive state is one, and equals no node of the scene,
 * but its parent and children still refer to the real node.
 */
function unwrap(node: Object3D): Object3D {
  const { parent, children } = Object.getOwnPropertyDescriptors(node);
  const near = [children?.value?.[0]?.parent, ...(parent?.value?.children ?? [])];
  return near.find((other) => other?.id === node.id) ?? node;
}

/** Returns `mask` if it is one, and throws otherwise. */
export function checkMask(mask: Mask | undefined, name = 'mask'): Mask | undefined {
  if (mask === undefined || typeof mask === 'function') return mask;
  if (Array.isArray(mask) && mask.every((name) => typeof name === 'string')) return mask;
  throw new TypeError(`${name} must be an array of names or a function, got ${describe(mask)}`);
}

/** The mask as a test of any node of `root`. A stand-in answers to its own name, and to that of the node that it is for. */
export function maskTest(mask: Mask | undefined, root: Object3D): (node: Object3D) => boolean {
  if (typeof mask === 'function') return (node) => mask(originals.get(node) ?? node);
  const names = new Set(mask?.map((name) => plainName(shortName(name))));
  const test = (node: Object3D | null): boolean =>
    node !== null && node !== root.parent && (names.has(plainName(nameOf(node))) || test(node.parent));
  return names.size > 0 ? (node) => test(node) || test(originals.get(node) ?? null) : () => false;
}

/**
 * Lists a tree, less the branches that hold only masked nodes, cameras and sounds. The skeleton comes first and the
 * rest by depth, so that a bone keeps its index, which other avatars may ride, when something is hung on the tree.
 * `isMasked` is given for a tree that is to be sent.
 */
export function listTree(root: Object3D, roots: Roots, isMasked?: (node: Object3D) => boolean): NodeTree {
  const found: Adapter[] = [];
  const models = new Map<Object3D, Object3D>();
  const outside = takeOutsideBones(root, roots);
  const skins = new Map<Object3D, SkinnedMesh>();
  const tracked = findHands(root, roots);
  const hands = isMasked && tracked.length > 0 ? new HandLayout(tracked, root) : undefined;
  const pairs = tracked.flatMap(({ joints, copies }) => copies.map((copy, at) => [copy, joints[at]!] as const));
  const entries: { node: Object3D; parent: Object3D | undefined; rank: number }[] = [];
  /** Returns the node's rank: 0 on the way to a Bone, else its depth, or Infinity when it is left out. */
  const visit = (real: Object3D, parent: Object3D | undefined, depth: number): number => {
    const adapter = adapters.get(real);
    if (adapter) found.push(adapter);
    adapter?.prepare(roots, isMasked);
    const node = adapter?.standIn ?? real;
    if (adapter) models.set(node, real);
    const tops = [...outside.keys()].filter((top) => outside.get(top) === node);
    for (const top of tops) skins.set(top, node as SkinnedMesh);
    const isLocal = (node as Camera).isCamera || /Audio/.test(node.type) || isMasked?.(node);
    const entry = { node, parent, rank: !parent ? 0 : isLocal ? Infinity : (node as Bone).isBone ? 0 : depth };
    entries.push(entry);
    for (const child of [...(hands?.childrenOf(node) ?? node.children), ...tops]) {
      const rank =
        roots.has(child) || child === root ? Infinity : visit(child, node, isLink(node.name) ? depth : depth + 1);
      if (rank < Infinity) entry.rank = Math.min(entry.rank, rank && depth);
    }
    return entry.rank;
  };
  visit(root, undefined, 0);

  const kept = entries.filter(({ rank }) => rank < Infinity).sort((a, b) => a.rank - b.rank);
  const nodes = kept.map(({ node }) => node);
  const bones = new Map(nodes.map((node, bone) => [node, bone]));
  for (const { joints } of found) {
    for (const [real, standIn] of joints) if (bones.has(standIn)) bones.set(real, bones.get(standIn)!);
  }
  for (const [copy, joint] of hands ? pairs : []) if (bones.has(joint)) bones.set(copy, bones.get(joint)!);
  const twins = new Map([...pairs, ...pairs.map(([copy, joint]) => [joint, copy] as const)]);
  const handModels = tracked.flatMap(({ wrappers }) => wrappers);
  const parents = kept.map(({ parent }) => bones.get(parent!) ?? -1);
  return { nodes, names: nodes.map(nameOf), parents, bones, adapters: found, models, skins, hands, twins, handModels };
}

/**
 * The bone to name as the parent of something that rides `node`. Undefined for a node that only the sender's own model
 * has, so that the rider looks further up.
 */
export function riddenBone(tree: NodeTree, node: Object3D): number | undefined {
  const bone = tree.bones.get(node);
  return tree.names[bone!]?.startsWith(OWN_NODE_MARK) && tree.nodes[bone!] !== node ? undefined : bone;
}

/** Something that lies where a listed node does, for other avatars to ride. */
export function frameNode(tree: NodeTree, node: Object3D | undefined): Object3D | undefined {
  return tree.adapters.find(({ frames }) => frames.has(node!))?.frames.get(node!) ?? node;
}

/** Remembers a tree, and returns a test of whether its nodes, their geometry or flags have changed since last asked. */
export function watchTree(root: Object3D, roots: Roots): () => boolean {
  const shape: unknown[] = [];
  let at = 0;
  let same = true;
  const note = (value: unknown): void => {
    if (shape[at] !== value) same = false;
    shape[at++] = value;
  };
  const visit = (node: Object3D): void => {
    note(node);
    note(node === root || node.parent);
    note((node as Mesh).geometry);
    note((node as SkinnedMesh).skeleton);
    note(node.matrixAutoUpdate);
    note(!node.pivot);
  };
  let tops: Object3D[] = [];
  const compare = (): boolean => {
    at = 0;
    same = true;
    for (const top of tops) walk(top, roots, visit);
    if (at !== shape.length) same = false;
    shape.length = at;
    return same;
  };
  const remember = (): true => {
    tops = [root, ...findOutsideBones(root, roots).keys()];
    compare();
    return true;
  };
  remember();
  return () => !compare() && remember();
}
