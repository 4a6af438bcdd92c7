import {
  type AnimationAction,
  type AnimationClip,
  AnimationMixer,
  type Bone,
  type Object3D,
  Quaternion,
  type SkinnedMesh,
  Texture,
  Vector3,
} from 'three';

/** A model's bones, parents first; or all its nodes, when it is made of rigid parts. */
export function skeletonNodes(model: Object3D): Object3D[] {
  const all: Object3D[] = [];
  model.traverse((node) => node !== model && all.push(node));
  // For a bone that several meshes share, three's FBX loader nests copies of it, which are not bones of the file.
  const bones = all.filter((node) => (node as Bone).isBone && (node.name === '' || node.name !== node.parent!.name));
  return bones.length > 0 ? bones : all;
}

const scratch = { position: new Vector3(), rotation: new Quaternion(), scale: new Vector3() };

/** One copy of a model, which a clip or the network poses. */
export class Puppet {
  readonly object: Object3D;
  readonly nodes: Object3D[];
  /** Each node's parent among `nodes`, or -1. */
  readonly parents: number[];
  readonly #worldPose: Float32Array;
  readonly #action: AnimationAction | undefined;

  constructor(object: Object3D, animation?: AnimationClip) {
    this.object = object;
    this.nodes = skeletonNodes(object);
    this.parents = this.nodes.map((node) => this.nodes.indexOf(node.parent!));
    this.#worldPose = new Float32Array(7 * this.nodes.length);
    this.#action = animation && new AnimationMixer(object).clipAction(animation).play();
  }

  poseAt(seconds: number): void {
    if (!this.#action) return;
    this.#action.time = seconds;
    this.#action.getMixer().update(0);
  }

  /** Each node's world position and rotation, laid out as a pose. The next call reuses the array. */
  worldPose(): Float32Array {
    const { position, rotation, scale } = scratch;
    this.object.updateMatrixWorld(true);
    this.nodes.forEach((node, index) => {
      node.matrixWorld.decompose(position, rotation, scale);
      position.toArray(this.#worldPose, 7 * index);
      rotation.toArray(this.#worldPose, 7 * index + 3);
    });
    return this.#worldPose;
  }

  /** Frees what it holds on the GPU. three uploads again whatever another copy goes on using. */
  dispose(): void {
    this.object.removeFromParent();
    for (const mesh of this.object.getObjectsByProperty('isMesh', true) as SkinnedMesh[]) {
      mesh.skeleton?.dispose();
      mesh.geometry.dispose();
      const values = [mesh.material].flat().flatMap((material) => Object.values(material));
      for (const value of values) if (value instanceof Texture) value.dispose();
    }
  }
}
