import { DEFAULT_RADIUS, type Rig } from '../../pose/index.js';
import { isLink } from '../tree/hand-layout.js';
import { type NodeTree, plainName, shortName } from '../tree/node-tree.js';
import type { RootPair } from './root-matching.js';

/** A name without Mixamo's namespace, which varies by download, or the suffix that loaders add to a repeat. */
const stem = (name: string): string => plainName(name.replace(/^mixamorig\d*|_\d+$/g, ''));

/**
 * For each of a rig's bones, the index of its node in `tree`, or -1. Names that are unique at both ends match
 * wherever they are. The rest match by their place beside those. `isAt` says whether a node lies at a bone's rest
 * position, which settles ties. It starts from `roots`.
 */
export function matchBones(
  rig: Rig,
  tree: NodeTree,
  roots: RootPair,
  isAt: (bone: number, node: number) => boolean,
): number[] {
  const boneNames = rig.names.map(shortName);
  // A hand's joints are matched as the siblings that they are in the scene.
  const parents: number[] = [];
  for (const parent of rig.parents) parents.push(isLink(boneNames[parent]) ? parents[parent]! : parent);
  const matches = boneNames.map(() => -1);
  const taken = new Set<number>();
  const isFree = (bone: number, node: number): boolean =>
    matches[bone] === -1 && node >= 0 && !taken.has(node) && !isLink(boneNames[bone]);
  const match = (bone: number, node: number): void => {
    if (!isFree(bone, node)) return;
    matches[bone] = node;
    taken.add(node);
  };

  match(...roots);
  // What wraps the model at one end has no match at the other.
  for (let node = tree.parents[roots[1]]!; node >= 0; node = tree.parents[node]!) taken.add(node);
  // The model inside a hand has no match either when each joint is sent once, since its bones move with the joints.
  for (const node of rig.names.some(isLink) ? tree.handModels : []) taken.add(tree.bones.get(node)!);

  for (const key of [String, plainName, stem]) {
    const nodes = uniqueKeys(tree.names.map((name, node) => (taken.has(node) ? '' : key(name))));
    const bones = uniqueKeys(boneNames.map((name, bone) => (matches[bone]! >= 0 ? '' : key(name))));
    for (const [name, bone] of bones) match(bone, nodes.get(name) ?? -1);
  }

  const [boneStems, nodeStems] = [boneNames.map(stem), tree.names.map(stem)];
  const sameName = (bone: number, node: number): boolean => boneStems[bone] === nodeStems[node];
  const mayMatch = (bone: number, node: number): boolean =>
    sameName(bone, node) || !boneStems[bone] || !nodeStems[node];
  for (let bone = rig.boneCount - 1; bone > 0; bone--) {
    const [above, nodeAbove] = [parents[bone]!, tree.parents[matches[bone]!] ?? -1];
    if (mayMatch(above, nodeAbove)) match(above, nodeAbove);
  }

  const [boneTree, nodeTree] = [
    branches(parents.map((parent, bone) => (isLink(boneNames[bone]) ? -1 : parent))),
    branches(tree.parents),
  ];
  const sameSize = (bone: number, node: number): boolean => boneTree.sizes[bone] === nodeTree.sizes[node];
  // With no names to go by, a group that only the sender has is not the mesh that is inside it.
  const wrapsMesh = (bone: number, node: number): boolean =>
    !boneStems[bone] &&
    'geometry' in tree.nodes[node]! &&
    rig.radii[bone] === Math.fround(DEFAULT_RADIUS) &&
    boneTree.sizes[bone]! > nodeTree.sizes[node]!;
  const tiers: ((bone: number, node: number) => boolean)[] = [
    (bone, node) => sameName(bone, node) && sameSize(bone, node) && isAt(bone, node),
    (bone, node) => sameName(bone, node) && sameSize(bone, node),
    (bone, node) => sameName(bone, node) && !wrapsMesh(bone, node),
    (bone, node) => mayMatch(bone, node) && sameSize(bone, node),
  ];
  // A bone with no match looks for its children's matches where its own would have been.
  const homes: number[] = [];
  matches.forEach((_, bone) => {
    const home = (homes[bone] = matches[bone]! >= 0 ? matches[bone]! : (homes[rig.parents[bone]!] ?? 0));
    const twin = tree.bones.get(tree.twins.get(tree.nodes[home]!)!);
    const near = [...nodeTree.children[home]!, ...(nodeTree.children[twin!] ?? [])];
    // It also looks further down, past any wrappers that only this end has.
    const inside = (node: number): number[] => (taken.has(node) ? [] : nodeTree.children[node]!);
    const below = near.flatMap(inside);
    for (const node of below) if (inside(node).length === 1 || below.length === 1) below.push(...inside(node));
    for (const fits of tiers) {
      for (const child of boneTree.children[bone]!) {
        const isMatch = (node: number): boolean => isFree(child, node) && fits(child, node);
        if (matches[child] === -1) match(child, near.find(isMatch) ?? below.find(isMatch) ?? -1);
      }
    }
  });
  return matches;
}

/** The index of each key, or -1 for one that repeats. Empty keys are left out. */
function uniqueKeys(keys: string[]): Map<string, number> {
  const indices = new Map<string, number>();
  keys.forEach((key, index) => key && indices.set(key, indices.has(key) ? -1 : index));
  return indices;
}

/** Each node's children, and how many nodes its branch holds. */
function branches(parents: ArrayLike<number>): { children: number[][]; sizes: number[] } {
  const children = Array.from(parents, (): number[] => []);
  const sizes = children.map(() => 1);
  for (let node = parents.length - 1; node > 0; node--) {
    if (parents[node]! < 0) continue;
    children[parents[node]!]!.unshift(node);
    sizes[parents[node]!]! += sizes[node]!;
  }
  return { children, sizes };
}
