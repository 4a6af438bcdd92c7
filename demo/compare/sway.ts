// Motion for a skeleton that has none of its own, and that no humanoid's fits.
import { defineRig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { AnimationClip, Euler, type Object3D, Quaternion, QuaternionKeyframeTrack, Vector3 } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { perform, Puppet, skeletonNodes } from './puppet.js';
import type { Clip } from './subject.js';

const KEY_RATE = 60;
const SECONDS = 8;

/** Rocks every joint a few degrees, each out of step with the others. */
export function swayClip(model: Object3D): Clip {
  const times = Array.from({ length: SECONDS * KEY_RATE + 1 }, (_, key) => key / KEY_RATE);
  const tracks = skeletonNodes(model).map(({ name, quaternion }, index) => {
    const values = times.flatMap((seconds) => {
      const phase = (2 * Math.PI * seconds) / SECONDS;
      const rock = new Euler(0.1 * Math.sin(3 * phase + index), 0, 0.1 * Math.sin(4 * phase + 2 * index));
      return new Quaternion().setFromEuler(rock).premultiply(quaternion).toArray();
    });
    return new QuaternionKeyframeTrack(`${name}.quaternion`, times, values);
  });
  const animation = new AnimationClip('sway', SECONDS, tracks);
  return { animation, sample: (rate) => sample(new Puppet(clone(model), (copy) => perform(copy, animation)), rate) };
}

function sample(puppet: Puppet, rate: number): PoseClip {
  const { nodes, parents } = puppet;
  const frames = Array.from({ length: SECONDS * rate + 1 }, (_, frame) => {
    puppet.poseAt(frame / rate);
    const world = puppet.worldPose();
    const place = (node: number): Vector3 => (node < 0 ? new Vector3() : new Vector3().fromArray(world, 7 * node));
    const turn = (node: number): Quaternion =>
      node < 0 ? new Quaternion() : new Quaternion().fromArray(world, 7 * node + 3).normalize();
    const locals = parents.flatMap((parent, node) => {
      const toParent = turn(parent).invert();
      return [...place(node).sub(place(parent)).applyQuaternion(toParent), ...turn(node).premultiply(toParent)];
    });
    return Float32Array.from(locals);
  });
  const rig = defineRig({ names: nodes.map((node) => node.name), parents, rest: frames[0]! });
  return { name: 'sway', rig, rate, frames };
}
