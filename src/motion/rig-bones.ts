import { Bone, type KeyframeTrack, type Object3D, QuaternionKeyframeTrack, VectorKeyframeTrack } from 'three';
import { BONE_LENGTH, type Rig } from '../pose/index.js';
import { RecordingError } from '../recording/index.js';
import { channelKeys, type Keys } from './track-keys.js';

/** A bone takes kilobytes as three's objects and tracks, and a file can ask for a thousand more in a few bytes. */
const MAX_BONES = 2 ** 16;

/** Throws unless these skeletons together are few enough to build. */
export function checkBoneCount(rigs: readonly Rig[]): void {
  const count = rigs.reduce((sum, { boneCount }) => sum + boneCount, 0);
  if (count <= MAX_BONES) return;
  throw new RecordingError('too-large', `its skeletons have ${count} bones together, and the limit is ${MAX_BONES}`);
}

/** Hangs a rig's bones, at rest, under `parent`. */
export function createBones(rig: Rig, parent: Object3D, nameNode: (name: string) => string): Bone[] {
  const bones: Bone[] = [];
  for (const [index, name] of rig.names.entries()) {
    const bone = new Bone();
    bone.name = nameNode(name);
    bone.position.fromArray(rig.rest, BONE_LENGTH * index);
    bone.quaternion.fromArray(rig.rest, BONE_LENGTH * index + 3);
    if (rig.scales) bone.scale.fromArray(rig.rest, rig.scaleOffset + 3 * index);
    (bones[rig.parents[index]!] ?? parent).add(bone);
    bones.push(bone);
  }
  return bones;
}

/** The tracks that move the node called `name` as `keys` move a bone. The factors turn a pose's units into the node's. */
export function boneTracks(
  rig: Rig,
  keys: Keys,
  bone: number,
  name: string,
  positionFactor = 1,
  scaleFactor = 1,
): KeyframeTrack[] {
  const at = BONE_LENGTH * bone;
  const tracks = [
    new VectorKeyframeTrack(`${name}.position`, ...channelKeys(keys, at, 3, positionFactor)),
    new QuaternionKeyframeTrack(`${name}.quaternion`, ...channelKeys(keys, at + 3, 4)),
  ];
  if (!rig.scales) return tracks;
  return [
    ...tracks,
    new VectorKeyframeTrack(`${name}.scale`, ...channelKeys(keys, rig.scaleOffset + 3 * bone, 3, scaleFactor)),
  ];
}
