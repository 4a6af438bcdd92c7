import {
  Bone,
  type KeyframeTrack,
  Mesh,
  NumberKeyframeTrack,
  type Object3D,
  QuaternionKeyframeTrack,
  VectorKeyframeTrack,
} from 'three';
import { BONE_LENGTH, type Rig } from '../pose/index.js';
import { RecordingError } from '../recording/index.js';
import { influenceIn, readMorphs, readTraits } from '../three/index.js';
import { channelKeys, type Keys } from './track-keys.js';

/** A bone takes kilobytes as three's objects and tracks, and a file can ask for a thousand more in a few bytes. */
const MAX_BONES = 2 ** 16;

/** Throws unless these skeletons together are few enough to build. */
export function checkBoneCount(rigs: readonly Rig[]): void {
  const count = rigs.reduce((sum, { boneCount }) => sum + boneCount, 0);
  if (count <= MAX_BONES) return;
  throw new RecordingError('too-large', `its skeletons have ${count} bones together, and the limit is ${MAX_BONES}`);
}

/** A rig as three's objects. */
export interface Figure {
  readonly rig: Rig;
  readonly bones: readonly Bone[];
  /** An empty mesh that has the rig's morph targets, if there are any. */
  readonly weights: Mesh | undefined;
}

/** The weights that are morph targets, each once. The plugin's rigs also carry visibility and scale as weights. */
export function listMorphs(rig: Rig): ReturnType<typeof readMorphs> {
  const { traits } = readTraits(rig);
  const fineParts = new Map(readMorphs(rig, traits).map(({ at, fine }) => [at, fine]));
  return traits.flatMap(({ bone, kind, name, value: gain }, weight) => {
    const at = rig.weightOffset + weight;
    return kind === 'morph' ? [{ bone, name, at, gain, fine: fineParts.get(at) }] : [];
  });
}

/** Hangs a rig's bones and weights, at rest, under `parent`. */
export function createFigure(rig: Rig, parent: Object3D, nameNode: (name: string) => string): Figure {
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
  const morphs = listMorphs(rig);
  if (morphs.length === 0) return { rig, bones, weights: undefined };
  const weights = Object.assign(new Mesh(), {
    name: nameNode('weights'),
    visible: false,
    morphTargetInfluences: morphs.map((morph) => influenceIn(rig.rest, morph)),
    morphTargetDictionary: Object.fromEntries(morphs.map(({ name }, index) => [name, index])),
  });
  parent.add(weights);
  return { rig, bones, weights };
}

/** The tracks that play `keys` on a figure. */
export function figureTracks({ rig, bones, weights }: Figure, keys: Keys): KeyframeTrack[] {
  const tracks = bones.flatMap(({ name }, bone) => boneTracks(rig, keys, bone, name));
  if (!weights) return tracks;
  const morphs = listMorphs(rig);
  const influences = keys.poses.flatMap((pose) => morphs.map((morph) => influenceIn(pose, morph)));
  return [...tracks, new NumberKeyframeTrack(`${weights.name}.morphTargetInfluences`, keys.times, influences)];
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
