// How one file's model follows another's pose.
import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import {
  createPoseCopier,
  isHumanoid,
  isNamedShape,
  listBlendShapes,
  PARENTS,
  type Performer,
  shapeKey,
} from '../humanoid/index.js';
import { BONE_LENGTH, type Rig } from '../pose/index.js';
import { plainName } from '../three/index.js';
import type { Motion } from './motion.js';

/** Poses `nodes` as the leader is now posed. */
export interface Follower {
  readonly nodes: readonly Object3D[];
  follow(): void;
}

/** A motion whose `scene` is a copy, with the same ids. */
type Model = Pick<Motion, 'scene' | 'rig' | 'bones'>;

/** The indexes of a leader's bone and of its namesake. */
type Pair = readonly [number, number];

/** Undefined when the two have nothing in common. */
export function createFollower(leader: Model, model: Model): Follower | undefined {
  const parts = [followBones(leader, model), followShapes(leader.scene, model.scene)].filter(
    (part) => part !== undefined,
  );
  if (parts.length === 0) return undefined;
  return { nodes: parts.flatMap(({ nodes }) => nodes), follow: () => parts.forEach((part) => part.follow()) };
}

/** Whether any humanoid's motion can be played on this one. */
export function hasHumanoid({ scene }: Motion): boolean {
  return isHumanoid(scene, performer(scene).bones);
}

/** Prefers matching by name wherever that is enough, since retargeting moves only the standard humanoid's bones. */
function followBones(leader: Model, model: Model): Follower | undefined {
  const names = model.rig.names.map(plainName);
  const pairs = leader.rig.names.flatMap((name, bone): Pair[] => {
    const twin = name ? names.indexOf(plainName(name)) : -1;
    return twin < 0 ? [] : [[bone, twin]];
  });
  const mostMatch = pairs.length > Math.min(leader.rig.boneCount, model.rig.boneCount) / 2;
  const [from, to] = [performer(leader.scene), performer(model.scene)];
  const areHumanoids = isHumanoid(from.model, from.bones) && isHumanoid(to.model, to.bones);
  if (mostMatch && (!areHumanoids || areBuiltAlike(leader.rig, model.rig, pairs)))
    return followByName(leader, model, pairs);
  if (!areHumanoids) return undefined;
  const copier = createPoseCopier(from, to);
  return { nodes: copier.nodes, follow: () => copier.copy() };
}

function performer(model: Object3D): Performer {
  const bones: Record<string, Object3D> = {};
  model.traverse((node) => PARENTS.has(node.userData.humanBone) && (bones[node.userData.humanBone] = node));
  return { model, bones };
}

/** Whether nearly all namesakes lie at the same place in their parents' axes. The hips may well differ. */
function areBuiltAlike(a: Rig, b: Rig, pairs: readonly Pair[]): boolean {
  const offset = (rig: Rig, bone: number): Vector3 => new Vector3().fromArray(rig.rest, BONE_LENGTH * bone);
  const alike = pairs.filter(([bone, twin]) => offset(a, bone).distanceTo(offset(b, twin)) < 0.002);
  return alike.length >= 0.85 * pairs.length;
}

/** It works in world space, since the two files may have other units, and other nodes above and between the bones. */
function followByName(leader: Model, model: Model, pairs: readonly Pair[]): Follower {
  const find = ({ scene, bones }: Model, bone: number): Object3D =>
    scene.getObjectByProperty('uuid', bones[bone]!.uuid)!;
  const links = pairs
    .toSorted((a, b) => a[1] - b[1])
    .map(([bone, twin]) => {
      const [from, to] = [find(leader, bone), find(model, twin)];
      return { from, to, scale: to.getWorldScale(new Vector3()).divide(from.getWorldScale(new Vector3())) };
    })
    .filter(({ scale }) => Number.isFinite(scale.lengthSq()));
  const [local, turn] = [new Matrix4(), new Quaternion()];
  return {
    nodes: links.map(({ to }) => to),
    follow() {
      leader.scene.updateMatrixWorld(true);
      for (const { from, to, scale } of links) {
        to.parent!.updateWorldMatrix(true, false);
        local.copy(to.parent!.matrixWorld).invert().multiply(from.matrixWorld).scale(scale);
        if (local.determinant() === 0) continue;
        local.decompose(to.position, turn, to.scale);
        to.quaternion.copy(turn.normalize());
      }
    },
  };
}

function followShapes(leader: Object3D, model: Object3D): Follower | undefined {
  const [leading, own] = [leader, model].map((root) => listBlendShapes(root.getObjectsByProperty('isMesh', true)));
  const named = new Map(
    leading!.filter(({ name }) => isNamedShape(name)).map((shape) => [shapeKey(shape.name), shape]),
  );
  const links = own!.flatMap((to) =>
    named.has(shapeKey(to.name)) ? [{ from: named.get(shapeKey(to.name))!, to }] : [],
  );
  if (links.length === 0) return undefined;
  return {
    nodes: links.flatMap(({ to }) => to.targets.map(({ mesh }) => mesh)),
    follow: () => links.forEach(({ from, to }) => (to.weight = from.weight)),
  };
}
