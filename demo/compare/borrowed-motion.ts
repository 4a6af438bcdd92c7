// Motion for a model that has none of its own.
import { defineRig } from 'posewire/codec';
import { AnimationClip, type Object3D, Quaternion, QuaternionKeyframeTrack, Vector3, VectorKeyframeTrack } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import type { Humanoid } from './humanoid.js';
import { Puppet, skeletonNodes } from './puppet.js';
import type { Clip } from './subject.js';

const BAKE_RATE = 60;
const SWAY_SECONDS = 8;

/** The limb joints that are lined up with the mannequin's T-pose, each with the joint that it points at. */
const AIMS = { UpperArm: 'LowerArm', LowerArm: 'Hand', UpperLeg: 'LowerLeg', LowerLeg: 'Foot' };

const place = (node: Object3D): Vector3 => node.getWorldPosition(new Vector3());
const turn = (node: Object3D): Quaternion => node.getWorldQuaternion(new Quaternion());

/** Has a humanoid `model` copy the turns that `animation` gives the bones of a `mannequin` at rest. */
export function borrowClip(mannequin: Object3D, animation: AnimationClip, model: Object3D, humanoid: Humanoid): Clip {
  const copy = clone(model);
  const from = (bone: string): Object3D => mannequin.getObjectByName(bone)!;
  const to = (bone: string): Object3D => copy.getObjectByName(humanoid.get(bone)!)!;
  const span = (find: typeof from, a: string, b: string): Vector3 =>
    place(find(b))
      .sub(place(find(a)))
      .normalize();

  const across = span(to, 'rightUpperLeg', 'leftUpperLeg');
  const faceForward = new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), Math.atan2(across.z, across.x));
  const bones = mannequin
    .getObjectsByProperty('isBone', true)
    .flatMap(({ name }) => (humanoid.has(name) ? [name] : []));
  const lineUps = new Map<Object3D | null, Quaternion>();
  const offsets = bones.map((bone) => {
    const [, side, part] = /^(left|right)?(.*)/.exec(bone)!;
    const next = side + AIMS[part as keyof typeof AIMS];
    const lineUp = humanoid.has(next)
      ? new Quaternion().setFromUnitVectors(span(to, bone, next).applyQuaternion(faceForward), span(from, bone, next))
      : // Hands and fingers go with their arm; feet stay flat.
        (!/Foot/.test(bone) && lineUps.get(from(bone).parent)) || new Quaternion();
    lineUps.set(from(bone), lineUp);
    return turn(from(bone))
      .invert()
      .multiply(lineUp)
      .multiply(faceForward)
      .multiply(turn(to(bone)));
  });
  const hipsScale = place(to('hips')).y / place(from('hips')).y;

  const performer = new Puppet(mannequin, animation);
  return bake(model, bones.map(to), animation.duration, (seconds) => {
    performer.poseAt(seconds);
    const hips = to('hips');
    hips.position.copy(hips.parent!.worldToLocal(place(from('hips')).multiplyScalar(hipsScale)));
    bones.forEach((bone, index) => {
      const node = to(bone);
      node.quaternion
        .copy(
          turn(node.parent!)
            .invert()
            .multiply(turn(from(bone)))
            .multiply(offsets[index]!),
        )
        .normalize();
    });
  });
}

/** Rocks every joint of any skeleton a few degrees, each out of step with the others. */
export function swayClip(model: Object3D): Clip {
  const nodes = skeletonNodes(clone(model));
  const rests = nodes.map((node) => node.quaternion.clone());
  return bake(model, nodes, SWAY_SECONDS, (seconds) => {
    const phase = (2 * Math.PI * seconds) / SWAY_SECONDS;
    nodes.forEach((node, index) => {
      node.quaternion.copy(rests[index]!);
      node.rotateX(0.1 * Math.sin(3 * phase + index)).rotateZ(0.1 * Math.sin(4 * phase + 2 * index));
    });
  });
}

/** Records what `poseAt` does to the rotations of `nodes`, and to the position of the first. */
function bake(model: Object3D, nodes: Object3D[], duration: number, poseAt: (seconds: number) => void): Clip {
  const times = Array.from({ length: Math.floor(duration * BAKE_RATE) + 1 }, (_, frame) => frame / BAKE_RATE);
  const positions: number[] = [];
  const rotations = nodes.map((): number[] => []);
  for (const time of times) {
    poseAt(time);
    positions.push(...nodes[0]!.position);
    nodes.forEach((node, index) => rotations[index]!.push(...node.quaternion));
  }
  const animation = new AnimationClip('borrowed', -1, [
    new VectorKeyframeTrack(`${nodes[0]!.name}.position`, times, positions),
    ...nodes.map((node, index) => new QuaternionKeyframeTrack(`${node.name}.quaternion`, times, rotations[index]!)),
  ]);
  return { animation, sample: (rate) => sample(new Puppet(clone(model), animation), animation.duration, rate) };
}

function sample(puppet: Puppet, duration: number, rate: number): Awaited<ReturnType<Clip['sample']>> {
  const { nodes, parents } = puppet;
  const scales = nodes.map((node) => node.parent!.getWorldScale(new Vector3()));
  const frames = Array.from({ length: Math.floor(duration * rate) + 1 }, (_, frame) => {
    puppet.poseAt(frame / rate);
    const locals = nodes.map((node, index) =>
      parents[index]! < 0
        ? [...place(node), ...turn(node)]
        : [...node.position.clone().multiply(scales[index]!), ...node.quaternion],
    );
    return Float32Array.from(locals.flat());
  });
  const rig = defineRig({ names: nodes.map((node) => node.name), parents, rest: frames[0]! });
  return { name: 'borrowed', rig, rate, frames };
}
