import { Bone, BoxGeometry, BufferAttribute, Group, Mesh, type Object3D, Skeleton, SkinnedMesh, Vector3 } from 'three';

/** Makes a node, names it, places it and hangs it on `parent`. */
export function hang<T extends Object3D>(parent: Object3D | undefined, node: T, name: string, x = 0, y = 0, z = 0): T {
  node.name = name;
  node.position.set(x, y, z);
  parent?.add(node);
  return node;
}

/** A box of this size in world metres around each bone, each vertex shared with the bone listed before it. */
export function skin(parent: Object3D, name: string, bones: Bone[], size = 0.2) {
  let root = parent;
  while (root.parent) root = root.parent;
  root.updateMatrixWorld(true);
  const [positions, indices, weights]: [number[], number[], number[]] = [[], [], []];
  bones.forEach((bone, index) => {
    const centre = bone.getWorldPosition(new Vector3());
    for (let corner = 0; corner < 8; corner++) {
      const offset = new Vector3(corner & 1, (corner >> 1) & 1, corner >> 2).subScalar(0.5).multiplyScalar(size);
      positions.push(...parent.worldToLocal(offset.add(centre)));
      indices.push(index, Math.max(index - 1, 0), 0, 0);
      weights.push(0.75, 0.25, 0, 0);
    }
  });
  const mesh = hang(parent, new SkinnedMesh(), name);
  mesh.geometry.setAttribute('position', new BufferAttribute(new Float32Array(positions), 3));
  mesh.geometry.setAttribute('skinIndex', new BufferAttribute(new Uint16Array(indices), 4));
  mesh.geometry.setAttribute('skinWeight', new BufferAttribute(new Float32Array(weights), 4));
  mesh.bind(new Skeleton(bones));
  return mesh;
}

/** A small skinned biped, in metres once its armature has scaled it. */
export function createFigure(armatureScale = 1, prefix = '') {
  const figure = hang(undefined, new Group(), 'Figure');
  const armature = hang(figure, new Group(), 'Armature');
  armature.scale.setScalar(armatureScale);
  const bones: Bone[] = [];
  const bone = (parent: Object3D, name: string, x: number, y: number) => {
    bones.push(hang(parent, new Bone(), prefix + name, x / armatureScale, y / armatureScale));
    return bones.at(-1)!;
  };
  const hips = bone(armature, 'Hips', 0, 1);
  const spine = bone(hips, 'Spine', 0, 0.3);
  bone(spine, 'Head', 0, 0.3);
  bone(bone(spine, 'Arm', 0.2, 0.2), 'Hand', 0.5, 0);
  bone(bone(hips, 'Leg', 0.1, -0.1), 'Foot', 0, -0.8);
  skin(figure, 'Body', bones);
  return figure;
}

/** A rigid box that reaches `length` metres from its origin, in a space of `unit` metres. */
export function createStick(name: string, length: number, unit = 1) {
  const geometry = new BoxGeometry(0.04, length, 0.04).translate(0, length / 2, 0).scale(1 / unit, 1 / unit, 1 / unit);
  return hang(undefined, new Mesh(geometry), name);
}

/** Turns every bone, and moves the object, as a smooth function of time. */
export function dance(object: Object3D, seconds: number) {
  object.position.set(seconds * 0.7, 0, Math.sin(seconds));
  object.rotation.y = seconds * 0.9;
  let index = 0;
  object.traverse((node) => {
    if (!(node as Bone).isBone) return;
    const phase = seconds * 2 + ++index;
    node.rotation.set(0.6 * Math.sin(phase), 0.5 * Math.sin(1.3 * phase), 0.4 * Math.cos(0.7 * phase));
  });
}

export const named = <T extends Object3D = Object3D>(object: Object3D, name: string) =>
  object.getObjectByName(name) as T;
