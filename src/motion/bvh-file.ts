import {
  AnimationClip,
  Bone,
  Group,
  type KeyframeTrack,
  MathUtils,
  Quaternion,
  QuaternionKeyframeTrack,
  Vector3,
  VectorKeyframeTrack,
} from 'three';
import { type Bvh, type BvhJoint, parseBvh } from './bvh-parser.js';
import { decodeFileText } from './file-text.js';
import type { ParsedFile } from './motion.js';
import { createNodeNamer } from './node-names.js';

/** A BVH file as bones and one clip called `clipName`. */
export function readBvh(bytes: Uint8Array, clipName: string): ParsedFile {
  const bvh = parseBvh(decodeFileText(bytes));
  const root = new Group();
  const bones: Bone[] = [];
  const nameNode = createNodeNamer();
  for (const joint of bvh.joints) {
    const bone = new Bone();
    bone.name = nameNode(joint.name);
    bone.position.fromArray(joint.offset);
    (bones[joint.parent] ?? root).add(bone);
    bones.push(bone);
  }
  if (bvh.frameCount === 0) return { root, animations: [], notes: bvh.notes };
  const times = Float32Array.from({ length: bvh.frameCount }, (_, frame) => frame * bvh.frameSeconds);
  const relative = positionsAreRelative(bvh);
  const tracks = bvh.joints.flatMap((joint, index) => jointTracks(bvh, joint, bones[index]!.name, times, relative));
  return { root, animations: [new AnimationClip(clipName, -1, tracks)], notes: bvh.notes };
}

/**
 * Exporters disagree on whether position channels replace a joint's offset or add to it. The first frame tells: its
 * values lie near the offsets, or near zero. A root travels, so only its height counts, and only if no other joint moves.
 */
function positionsAreRelative({ joints, values }: Bvh): boolean {
  const lean = { root: 0, inner: 0 };
  for (const { parent, offset, channels } of joints) {
    for (const { kind, axis, column } of channels) {
      if (kind !== 'position' || (parent < 0 && axis !== 1)) continue;
      lean[parent < 0 ? 'root' : 'inner'] += Math.abs(values[column]! - offset[axis]!) - Math.abs(values[column]!);
    }
  }
  return (lean.inner || lean.root) > 0;
}

function jointTracks(bvh: Bvh, joint: BvhJoint, name: string, times: Float32Array, relative: boolean): KeyframeTrack[] {
  if (joint.channels.length === 0) return [];
  const positions = new Float32Array(3 * times.length);
  const scales = new Float32Array(3 * times.length).fill(1);
  const rotations = new Float32Array(4 * times.length);
  const axes = [new Vector3(1, 0, 0), new Vector3(0, 1, 0), new Vector3(0, 0, 1)];
  const rotation = new Quaternion();
  const turn = new Quaternion();
  for (let frame = 0; frame < times.length; frame++) {
    positions.set(joint.offset, 3 * frame);
    rotation.identity();
    for (const { kind, axis, column } of joint.channels) {
      const value = bvh.values[frame * bvh.columns + column]!;
      if (kind === 'rotation') rotation.multiply(turn.setFromAxisAngle(axes[axis]!, MathUtils.degToRad(value)));
      else if (kind === 'scale') scales[3 * frame + axis] = value;
      else positions[3 * frame + axis] = value + (relative ? joint.offset[axis]! : 0);
    }
    rotation.toArray(rotations, 4 * frame);
  }
  const has = (kind: string): boolean => joint.channels.some((channel) => channel.kind === kind);
  const tracks: KeyframeTrack[] = [];
  if (has('position')) tracks.push(new VectorKeyframeTrack(`${name}.position`, times, positions));
  if (has('rotation')) tracks.push(new QuaternionKeyframeTrack(`${name}.quaternion`, times, rotations));
  if (has('scale')) tracks.push(new VectorKeyframeTrack(`${name}.scale`, times, scales));
  return tracks;
}
