// Rebuilds what clients showed of an avatar at a past moment: its pose, and where its bones were in the room.

import { isCell, type Parent, placeOf } from '../../avatar/index.js';
import { evaluateSpan, LayeredPose } from '../../clip/index.js';
import {
  blendPoses,
  BONE_LENGTH,
  MATRIX_LENGTH,
  type Pose,
  type Rig,
  turnAmount,
  worldMatrices,
} from '../../pose/index.js';
import type { BoneRefusal } from '../api.js';
import type { Moment } from './pose-history.js';
import { moveIntoFrame, type RigidFrame, rigidFrameOf, translation } from './rigid-frame.js';

/** Riders of riders are followed this far. One that is changing mounts has two, so the work can double at each. */
const MAX_MOUNTS = 8;

/** Gives the moment at which to read the mount with an id, if it is in the room. */
export type FindMount = (id: string) => Moment | undefined;

interface Scratch {
  readonly layers: readonly [LayeredPose, LayeredPose];
  readonly from: Pose;
  readonly to: Pose;
  readonly blended: Pose;
  readonly world: Float64Array;
}

const scratches = /* @__PURE__ */ new WeakMap<Rig, Scratch>();

/** Writes a moment's pose. While its parent changes, the roots are those of the nearer end, in that end's space. */
export function poseAt(moment: Moment, out: Pose): void {
  const { from, to } = restoreEnds(moment);
  const { rig, parent } = moment.from;
  blendAsShown(rig, from, to, moment.amount, out);
  if (parent === moment.to.parent) return;
  const nearer = moment.amount < 0.5 ? from : to;
  for (const at of rootOffsets(rig)) out.set(nearer.subarray(at, at + BONE_LENGTH), at);
}

/** Where a bone of the moment's rig was in the room, and how it was turned. */
export function boneFrameAt(moment: Moment, bone: number, find: FindMount, depth = 0): RigidFrame | BoneRefusal {
  const { rig, parent } = moment.from;
  // Mounts may share this rig's scratch, so they come first.
  const fromFrame = parentFrameAt(parent, find, depth);
  if (typeof fromFrame === 'string') return fromFrame;
  const toFrame = moment.to.parent === parent ? fromFrame : parentFrameAt(moment.to.parent, find, depth);
  if (typeof toFrame === 'string') return toFrame;

  const { from, to, blended, world } = restoreEnds(moment);
  // A pose is float32, so it is measured from somewhere near.
  const origin = toFrame.position;
  for (const at of rootOffsets(rig)) {
    moveIntoFrame(from, at, fromFrame, origin);
    moveIntoFrame(to, at, toFrame, origin);
  }
  blendAsShown(rig, from, to, moment.amount, blended);
  return rigidFrameOf(worldMatrices(rig, blended, world), MATRIX_LENGTH * bone, origin);
}

function parentFrameAt(parent: Parent, find: FindMount, depth: number): RigidFrame | BoneRefusal {
  if (!parent) return translation([0, 0, 0]);
  if (isCell(parent)) return translation(placeOf(parent));
  if ('anchor' in parent) return 'on-anchor';
  const mount = depth < MAX_MOUNTS ? find(parent.avatar) : undefined;
  if (!mount || parent.bone >= mount.from.rig.boneCount) return 'no-mount';
  return boneFrameAt(mount, parent.bone, find, depth + 1);
}

/** Fills the scratch of the moment's rig with the two whole poses to blend. */
function restoreEnds({ from, to, amount, runOnMs }: Moment): Scratch {
  const { rig, clips } = from;
  const scratch = scratches.get(rig) ?? createScratch(rig);
  const [first, second] = scratch.layers;
  from.frame.restore(first);
  to.frame.restore(second);
  // With no clip, or one that has not come, the layers hold all that is known.
  scratch.from.set(first.pose);
  scratch.to.set(second.pose);
  if (first.count + second.count > 0) {
    evaluateSpan(rig, clips, first, from === to ? first : second, amount, runOnMs, scratch.from, scratch.to);
  }
  return scratch;
}

function createScratch(rig: Rig): Scratch {
  const scratch: Scratch = {
    layers: [new LayeredPose(rig), new LayeredPose(rig)],
    from: rig.rest.slice(),
    to: rig.rest.slice(),
    blended: rig.rest.slice(),
    world: new Float64Array(MATRIX_LENGTH * rig.boneCount),
  };
  scratches.set(rig, scratch);
  return scratch;
}

function rootOffsets({ parents }: Rig): number[] {
  return [...parents.keys()].filter((bone) => parents[bone]! < 0).map((bone) => BONE_LENGTH * bone);
}

/** Blends as the plugin does: an about-face happens at once, and a root turns at an even speed. */
function blendAsShown(rig: Rig, from: Pose, to: Pose, amount: number, out: Pose): void {
  blendPoses(rig, from, to, amount, out);
  for (let bone = 0, at = 3; bone < rig.boneCount; bone++, at += BONE_LENGTH) {
    let dot = 0;
    for (let k = at; k < at + 4; k++) dot += from[k]! * to[k]!;
    const share = turnAmount(dot, amount);
    if ((share === amount && rig.parents[bone]! >= 0) || Math.abs(dot) > 0.9999) continue;
    const angle = Math.acos(Math.abs(dot));
    const keep = Math.sin((1 - share) * angle) / Math.sin(angle);
    const take = Math.sin(share * angle) / Math.sin(dot < 0 ? -angle : angle);
    for (let k = at; k < at + 4; k++) out[k] = from[k]! * keep + to[k]! * take;
  }
}
