import type { Bone, Mesh } from 'three';
import { DEFAULT_RADIUS, type Rig } from '../../pose/index.js';
import { isSkinned, measureReach } from '../tree/mesh-reach.js';
import { type NodeTree, plainName, shortName } from '../tree/node-tree.js';
import { morphNames, readMorphs, type RigTraits } from '../tree/rig-traits.js';

/** A bone and a node that are the same thing. */
export type RootPair = readonly [bone: number, node: number];

/**
 * Where a rig and a tree start to agree. That is at both roots, unless one end has wrapped the model: its root is then
 * a node further down at that end, known by its name or, without one, by what it draws.
 */
export function matchRoots(rig: Rig, { traits, units }: RigTraits, tree: NodeTree): RootPair {
  const boneNames = rig.names.map((name) => plainName(shortName(name)));
  const nodeNames = tree.names.map(plainName);
  const isSame = (bone: number, node: number): boolean => boneNames[bone] !== '' && boneNames[bone] === nodeNames[node];
  if (isSame(0, 0)) return [0, 0];
  // A rig that was not made from an object starts at a joint, and so does a published Bone.
  const namesake = tree.nodes.findIndex((node, index) => isSame(0, index) && (!units || (node as Bone).isBone));
  if (namesake >= 0 || !units) return [0, Math.max(namesake, 0)];

  const morphs = readMorphs(rig, traits);
  const isAlike = (bone: number, index: number): boolean => {
    const node = tree.nodes[index]!;
    const own = traits.filter((trait) => trait.bone === bone);
    if (own.some(({ kind }) => kind === 'size')) return tree.models.has(node);
    const names = morphs.filter((morph) => morph.bone === bone).map(({ name }) => name);
    if (names.length > 0) return names.sort().join() === morphNames(node).sort().join();
    if (isSkinned(node) || rig.radii[bone] === Math.fround(DEFAULT_RADIUS)) return false;
    return Math.abs(((measureReach(node)?.radii[0] ?? 0) * units[bone]!) / rig.radii[bone]! - 1) < 1e-4;
  };
  const isTwin = (bone: number, node: number): boolean => {
    const bones = boneNames.filter((_, other) => isSame(other, node)).length;
    const nodes = nodeNames.filter((_, other) => isSame(bone, other)).length;
    return isSame(bone, node) ? bones === 1 && nodes === 1 : bones + nodes === 0 && isAlike(bone, node);
  };
  if (isAlike(0, 0)) return [0, 0];
  // Without a name to go by, only what draws nothing itself is taken for a wrapper.
  const mayWrap = (node: number): boolean => isSame(0, node) || !(tree.nodes[0] as Mesh).geometry;
  const inner = tree.nodes.findIndex((_, node) => mayWrap(node) && isTwin(0, node));
  if (inner > 0) return [0, inner];
  const mayBeWrapped = (bone: number): boolean =>
    isSame(bone, 0) || tree.models.has(tree.nodes[0]!) || rig.radii[bone]! > rig.radii[0]!;
  const wrapped = boneNames.findIndex((_, bone) => mayBeWrapped(bone) && isTwin(bone, 0));
  return [Math.max(wrapped, 0), 0];
}
