import type { Object3D } from 'three';
import { localTransform } from '../space/transforms.js';
import { type Roots, walk } from './tree-walk.js';

const fingerJoints = (finger: string, phalanges: string[]): string[] =>
  ['metacarpal', ...phalanges.map((phalanx) => `phalanx-${phalanx}`), 'tip'].map((joint) => `${finger}-${joint}`);

/** WebXR's names for the joints of a hand, in its order: the wrist, then each finger from the palm to the tip. */
export const JOINT_NAMES = [
  'wrist',
  ...fingerJoints('thumb', ['proximal', 'distal']),
  ...['index', 'middle', 'ring', 'pinky'].flatMap((finger) =>
    fingerJoints(`${finger}-finger`, ['proximal', 'intermediate', 'distal']),
  ),
];

/** For each joint, the index of the one that it hangs from in a real hand. */
export const JOINT_PARENTS = JOINT_NAMES.map((name, joint) => (name.endsWith('metacarpal') ? 0 : joint - 1));

/** A node whose children are the 25 joints of a WebXR hand, side by side, as three lays them out. */
export interface Hand {
  readonly node: Object3D;
  /** In WebXR's order. */
  readonly joints: readonly Object3D[];
  /** The bones of a hand mesh inside it, which only copy the joints, in the same order. Empty without such a mesh. */
  readonly copies: readonly Object3D[];
  /** The nodes between the hand and those. */
  readonly wrappers: readonly Object3D[];
}

/** A node's own name. three names a hand's joints only in `hand.joints`. */
export function ownName(node: Object3D): string {
  const joints = (node.parent as { joints?: Record<string, unknown> } | null)?.joints;
  return String(node.name || Object.keys(joints ?? {}).find((name) => joints![name] === node) || '');
}

export function findHands(root: Object3D, roots: Roots): Hand[] {
  const sets = new Map<Object3D, Object3D[]>();
  walk(root, roots, (node) => {
    if (node.children.length < JOINT_NAMES.length) return;
    const named = new Map(node.children.filter((child) => !roots.has(child)).map((child) => [ownName(child), child]));
    if (JOINT_NAMES.every((name) => named.has(name)))
      sets.set(
        node,
        JOINT_NAMES.map((name) => named.get(name)!),
      );
  });
  return [...sets].flatMap(([node, joints]) => {
    // The set is gone if it was an earlier hand's mesh.
    if (!sets.has(node)) return [];
    const inner = [...sets.keys()].find((other) => other !== node && sharesSpace(other, node));
    const copies = sets.get(inner!) ?? [];
    sets.delete(inner!);
    const wrappers: Object3D[] = [];
    for (let above = inner; above && above !== node; above = above.parent!) wrappers.push(above);
    return [{ node, joints, copies, wrappers }];
  });
}

/** Whether `node` is inside `hand` with nothing in between that moves, turns or scales it. */
function sharesSpace(node: Object3D | null, hand: Object3D): boolean {
  if (!node || node === hand) return node === hand;
  const { position, quaternion, scale } = localTransform(node);
  const offBy = Math.hypot(
    ...position,
    quaternion.x,
    quaternion.y,
    quaternion.z,
    scale.x - 1,
    scale.y - 1,
    scale.z - 1,
  );
  return offBy < 1e-6 && sharesSpace(node.parent, hand);
}
