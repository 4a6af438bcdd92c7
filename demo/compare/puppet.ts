import {
  type AnimationClip,
  AnimationMixer,
  type Bone,
  type Object3D,
  Quaternion,
  type SkinnedMesh,
  Texture,
  Vector3,
} from 'three';

/** A model's bones, parents first. Those of a visitor's file have been marked, and need not be `Bone`s. */
export function skeletonNodes(model: Object3D): Object3D[] {
  const all: Object3D[] = [];
  model.traverse((node) => node !== model && all.push(node));
  const marked = all.filter(({ userData }) => userData.isJoint);
  return marked.length > 0 ? marked : all.filter((node) => (node as Bone).isBone);
}

const scratch = { position: new Vector3(), rotation: new Quaternion(), scale: new Vector3() };

/** What poses one copy of a model. */
export interface Performer {
  /** Given when it should be published with the model. */
  readonly mixer?: AnimationMixer;
  poseAt(seconds: number): void;
}

/** Plays one animation on a model. */
export function perform(object: Object3D, animation: AnimationClip): Performer {
  const action = new AnimationMixer(object).clipAction(animation).play();
  return {
    poseAt(seconds) {
      action.time = seconds;
      action.getMixer().update(0);
    },
  };
}

/** One copy of a model, which a clip or the network poses. */
export class Puppet {
  readonly object: Object3D;
  readonly nodes: Object3D[];
  /** Each node's parent among `nodes`, or -1. */
  readonly parents: number[];
  readonly performer: Performer | undefined;
  readonly #worldPose: Float32Array;

  constructor(object: Object3D, direct?: (object: Object3D) => Performer) {
    this.object = object;
    this.nodes = skeletonNodes(object);
    const nearest = (node: Object3D | null): number =>
      !node || this.nodes.includes(node) ? this.nodes.indexOf(node!) : nearest(node.parent);
    this.parents = this.nodes.map((node) => nearest(node.parent));
    this.#worldPose = new Float32Array(7 * this.nodes.length);
    this.performer = direct?.(object);
  }

  /** Whether a node is a lone root bone, which marks the floor under a character and is no part of its body. */
  marksFloor(node: number): boolean {
    const { parents } = this;
    return parents[node]! < 0 && parents.length > 4 && parents.filter((parent) => parent === node).length === 1;
  }

  poseAt(seconds: number): void {
    this.performer?.poseAt(seconds);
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
