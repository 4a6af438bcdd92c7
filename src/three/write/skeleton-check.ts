import { type Object3D, Vector3 } from 'three';
import { BONE_LENGTH, type Rig } from '../../pose/index.js';
import { localTransform } from '../space/transforms.js';
import type { DirectBone } from './bone-writer.js';

/** Fewer bones than this are no character. */
export const LEAST_SKELETON = 10;
/** Skeletons differ when this share of their joints lie further from each other than this share of a bone's length. */
const [JOINT_SHARE, LENGTH_SHARE] = [0.15, 0.15];

/** Where each bone was before any avatar moved it, since a pooled object shows one after another. */
const firstOffsets = /* @__PURE__ */ new WeakMap<Object3D, Vector3>();

/**
 * Whether bones that match by name are those of another skeleton. Turning a joint does not move it in its parent's space,
 * so joints that lie elsewhere there mean other lengths, axes or units, and the sender's values would mangle the skin.
 */
export function isOtherSkeleton(rig: Rig, direct: readonly DirectBone[]): boolean {
  const joints = direct.filter(({ node }) => 'isBone' in node && 'isBone' in (node.parent ?? {}));
  const sent = new Vector3();
  const moved = joints.filter(({ node, bone, perMetre }) => {
    if (!firstOffsets.has(node)) firstOffsets.set(node, localTransform(node).position.clone());
    const own = firstOffsets.get(node)!;
    sent.fromArray(rig.rest, BONE_LENGTH * bone).multiplyScalar(perMetre);
    return sent.distanceTo(own) > LENGTH_SHARE * Math.max(sent.length(), own.length(), 0.01 * perMetre);
  });
  return joints.length >= LEAST_SKELETON && moved.length > JOINT_SHARE * joints.length;
}
