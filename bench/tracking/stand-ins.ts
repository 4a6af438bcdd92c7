// Hands as three lays them out in a WebXR session, and faces whose meshes repeat their blend shapes.
import {
  Bone,
  BoxGeometry,
  Float32BufferAttribute,
  Group,
  Mesh,
  Object3D,
  Skeleton,
  SkinnedMesh,
  Uint16BufferAttribute,
} from 'three';
import { JOINT_NAMES } from '../../src/three/tree/hand-joints.js';

export type TrackedHand = Group & { joints: Record<string, Group> };

/** What `renderer.xr.getHand` gives once the hand has been seen. */
export function createTrackedHand(): TrackedHand {
  const hand = Object.assign(new Group(), { joints: {} as Record<string, Group>, matrixAutoUpdate: false });
  for (const name of JOINT_NAMES)
    hand.add((hand.joints[name] = Object.assign(new Group(), { matrixAutoUpdate: false })));
  return hand;
}

/** Puts each joint at its `px py pz qx qy qz qw`. */
export function trackHand({ joints }: TrackedHand, places: readonly (readonly number[])[]): void {
  JOINT_NAMES.forEach((name, at) => {
    const joint = joints[name]!;
    joint.position.fromArray(places[at]!);
    joint.quaternion.fromArray(places[at]!, 3).normalize();
    joint.updateMatrix();
  });
}

/** The armature of a hand mesh: a bone for each joint, side by side, and a box of skin around each. */
export function createHandMesh(): Object3D {
  const armature = Object.assign(new Object3D(), { name: 'Armature' });
  const bones = JOINT_NAMES.map((name) => Object.assign(new Bone(), { name }));
  const corners = [...new BoxGeometry(0.02, 0.02, 0.04).attributes.position!.array];
  const each = (values: (bone: number) => number[]): number[] =>
    bones.flatMap((_, bone) => Array.from({ length: corners.length / 3 }, () => values(bone)).flat());
  const mesh = Object.assign(new SkinnedMesh(), { name: 'handMeshNode' });
  mesh.geometry.setAttribute(
    'position',
    new Float32BufferAttribute(
      bones.flatMap(() => corners),
      3,
    ),
  );
  mesh.geometry.setAttribute(
    'skinIndex',
    new Uint16BufferAttribute(
      each((bone) => [bone, 0, 0, 0]),
      4,
    ),
  );
  mesh.geometry.setAttribute(
    'skinWeight',
    new Float32BufferAttribute(
      each(() => [1, 0, 0, 0]),
      4,
    ),
  );
  armature.add(mesh, ...bones);
  mesh.bind(new Skeleton(bones));
  return armature;
}

/** A head of several meshes that all have these blend shapes. Together they move a vertex by up to `reachMetres`. */
export function createFace(meshes: number, shapes: readonly string[], reachMetres: number): Group {
  const geometry = new BoxGeometry(0.2, 0.2, 0.2);
  const { count } = geometry.attributes.position!;
  const moves = Array.from({ length: count }, () => [0, reachMetres / shapes.length, 0]).flat();
  geometry.morphTargetsRelative = true;
  geometry.morphAttributes.position = shapes.map((name) =>
    Object.assign(new Float32BufferAttribute(moves, 3), { name }),
  );
  return new Group().add(
    ...Array.from({ length: meshes }, (_, at) => Object.assign(new Mesh(geometry), { name: `Part${at}` })),
  );
}
