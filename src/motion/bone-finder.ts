import type { Bone, Camera, Light, Mesh, Object3D } from 'three';
import { descendants, findHumanoidBones, isHumanoid } from '../humanoid/index.js';
import { listNames } from './node-names.js';
import { changes, type NodeTrack } from './node-tracks.js';

/** A tree with a chain of this many joints is taken for a skeleton. */
const SKELETON_DEPTH = 3;

/**
 * A file's bones, parents first: its skins' joints, and the nodes that a VRM lists. With neither, they are the nodes that
 * move and the bare nodes below them, less the markers, cameras and targets that a capture keeps beside its skeleton.
 * Where nothing moves, they are those that a humanoid's names give.
 */
export function findBones(root: Object3D, tracks: readonly NodeTrack[]): Object3D[] {
  const nodes = [root, ...descendants(root)];
  const isListed = (node: Object3D): boolean => typeof node.userData.humanBone === 'string';
  if (nodes.some(isBone)) return nodes.filter((node) => (isBone(node) && !isTwin(node)) || isListed(node));

  const animated = new Set(tracks.map(({ node }) => node));
  if (nodes.some(isListed)) {
    const isOnBody = (node: Object3D | null): boolean => node !== null && (isListed(node) || isOnBody(node.parent));
    return nodes.filter((node) => isListed(node) || (animated.has(node) && isOnBody(node) && !isEquipment(node)));
  }
  if (animated.size === 0 && isHumanoid(root)) {
    const named = new Set(findHumanoidBones(root).values());
    return nodes.filter((node) => named.has(node));
  }
  const found = new Set<Object3D>();
  for (const node of nodes) {
    const isBare = found.has(node.parent!) && !(node as Mesh).isMesh;
    if ((animated.has(node) || isBare) && !isEquipment(node)) found.add(node);
  }
  return withoutLooseNodes([...found], tracks);
}

/** The note for the moving nodes that are no part of a skeleton, if there are any. */
export function noteLeftOut(tracks: readonly NodeTrack[]): string[] {
  const names = [...new Set(tracks.filter(changes).map(({ node }) => node))].map(({ name }) => name);
  if (names.length === 0) return [];
  const listed = listNames(names, 4);
  return [`what moves beside the skeleton, such as markers, cameras and gaze targets, was left out: ${listed}`];
}

const isBone = (node: Object3D | null): boolean => (node as Bone | null)?.isBone === true;

/** Where two skins share a bone, three's FBX loader hangs a twin of the same name under it. */
const isTwin = (node: Object3D): boolean => isBone(node.parent) && node.name !== '' && node.parent!.name === node.name;

const isDrawn = (node: Object3D): boolean => node.getObjectByProperty('isMesh', true) !== undefined;

/** A camera or a light, or a mount that holds nothing else. */
function isEquipment(node: Object3D): boolean {
  if ((node as Camera).isCamera || (node as Light).isLight) return true;
  return !(node as Mesh).isMesh && node.children.length > 0 && node.children.every(isEquipment);
}

/** Where one tree is a skeleton, drops the shallow trees that stand by themselves, and the markers that slide about. */
function withoutLooseNodes(nodes: readonly Object3D[], tracks: readonly NodeTrack[]): Object3D[] {
  const depths = new Map(nodes.map((node) => [node, 1]));
  for (const node of nodes.toReversed()) {
    const above = depths.get(node.parent!);
    if (above) depths.set(node.parent!, Math.max(above, depths.get(node)! + 1));
  }
  const isTop = (node: Object3D): boolean => !depths.has(node.parent!);
  const skeletons = nodes.filter((node) => isTop(node) && depths.get(node)! >= SKELETON_DEPTH);
  if (skeletons.length === 0) return [...nodes];

  const changing = (property: NodeTrack['property']): Set<Object3D> =>
    new Set(tracks.filter((track) => track.property === property && changes(track)).map(({ node }) => node));
  const [sliding, turning] = [changing('position'), changing('quaternion')];
  const isMarker = (node: Object3D): boolean =>
    depths.get(node) === 1 && sliding.has(node) && !turning.has(node) && (isTop(node) || isTop(node.parent!));
  // A joint that moves on a still body has an offset somewhere above it. A folder of the scene has none.
  const isFolder = (node: Object3D | null): boolean =>
    !node || (!depths.has(node) && node.position.lengthSq() === 0 && isFolder(node.parent));
  const standsAlone = (node: Object3D): boolean => depths.get(node)! < SKELETON_DEPTH && isFolder(node.parent);
  // In a model made of rigid parts, whatever is drawn is one of them.
  const hasParts = skeletons.some(isDrawn);

  const loose = new Set<Object3D>();
  for (const node of nodes) {
    const isLoose = (isMarker(node) || standsAlone(node)) && !(hasParts && isDrawn(node));
    if (isLoose || loose.has(node.parent!)) loose.add(node);
  }
  return nodes.filter((node) => !loose.has(node));
}
