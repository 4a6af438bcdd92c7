import { Bone, Matrix4, Object3D, Quaternion, Vector3 } from 'three';
import { createTransform, localTransform, setLocalTransform } from '../three/index.js';
import { type Frame, Link } from './link.js';
import { boneAbove, type BoneMap, type HumanoidBone, PARENTS } from './standard-bones.js';

/** How a model is built, in the terms of the standard humanoid. */
export interface Build {
  readonly bones: BoneMap<Object3D>;
  /** For each bone, the standard axes and the metre, in the bone's own space. */
  readonly axes: BoneMap<Matrix4>;
  /** Each bone's scale at rest, where that is not 1. */
  readonly scales?: BoneMap<Vector3>;
  /** Where each bone lies at rest, in the standard axes of the nearest one above it. */
  readonly offsets: BoneMap<Vector3>;
  /** The standard axes and the metre in the root's own space. The turn is by right angles. */
  readonly facing: Quaternion;
  readonly metresPerUnit: number;
  /** The point of that space that the model stands on. */
  readonly floor: Vector3;
  /** How high the hips are when it stands, in metres. */
  readonly size: number;
  /** Whether `axes` put it in the standard T exactly. A VRM's put it in the pose that its author gave it. */
  readonly isStraight: boolean;
}

const root = createTransform();
const NO_EULER = { _onChangeCallback() {} };

/**
 * Makes `node` a stand-in, which only holds a transform and shares its `visible` with `real`. Nothing reads its Euler
 * angles, so three is kept from working them out whenever its quaternion changes.
 */
export function createStandIn<T extends Object3D>(node: T, name: string, real?: Object3D): T {
  node.name = name;
  Object.assign(node.quaternion, NO_EULER);
  if (!real) return node;
  return Object.defineProperty(node, 'visible', {
    get: () => real.visible,
    set(visible: boolean) {
      real.visible = visible;
    },
  });
}

/** A model, and the standard humanoid that stands in for it: all 55 bones, whichever the model has. */
export class Body {
  readonly model: Object3D;
  readonly build: Build;
  /** The root of the stand-in tree. It is called `VRM` for any model, since released pages match it by that name. */
  readonly standIn: Object3D;
  readonly standIns = new Map<HumanoidBone, Bone>();
  /** For the stand-in of each bone that the model has, an object that lies where that bone does, with the stand-in's axes. */
  readonly frames = new Map<Object3D, Object3D>();
  readonly #links: readonly { readonly link: Link; readonly standIn: Bone }[];
  /** For each axis of the stand-in, the axis of the model's root that it lies along. */
  readonly #rootAxes: number[];

  constructor(model: Object3D, build: Build) {
    this.model = model;
    this.build = build;
    this.standIn = createStandIn(new Object3D(), 'VRM', model);
    Object.defineProperty(this.standIn, 'parent', { get: () => model.parent });
    for (const [bone, parent] of PARENTS) {
      this.standIns.set(bone, createStandIn(new Bone(), bone));
      (this.standIns.get(parent!) ?? this.standIn).add(this.standIns.get(bone)!);
    }
    for (const [bone, node] of build.bones) {
      // It knows its parent, and its parent does not know it: the model's tree stays as it was.
      const frame = Object.assign(new Object3D(), { parent: node, matrixAutoUpdate: false });
      frame.matrix.copy(build.axes.get(bone)!);
      this.frames.set(this.standIns.get(bone)!, frame);
    }
    this.#rootAxes = [0, 1, 2].map((axis) => {
      const along = new Vector3().setComponent(axis, 1).applyQuaternion(build.facing);
      return along.toArray().findIndex((share) => Math.abs(share) > 0.5);
    });
    const frameOf = (bone: HumanoidBone | undefined): Frame => this.frameOf(bone);
    this.#links = [...build.bones.keys()].map((bone) => ({
      link: this.linkOf(bone, frameOf),
      standIn: this.standIns.get(bone)!,
    }));
    this.read();
  }

  /** The frame of a bone, or of the root. */
  frameOf(bone: HumanoidBone | undefined): Frame {
    const { bones, axes, facing, floor, metresPerUnit } = this.build;
    if (bone) return { node: bones.get(bone)!, axes: axes.get(bone)! };
    const unit = new Vector3().setScalar(1 / metresPerUnit);
    return { node: this.model, axes: new Matrix4().compose(floor, facing, unit) };
  }

  linkOf(bone: HumanoidBone, frameOf: (bone: HumanoidBone | undefined) => Frame): Link {
    const { bones, scales } = this.build;
    return new Link(this.model, frameOf(boneAbove(bone, bones)), frameOf(bone), scales?.get(bone));
  }

  /** Copies the model's pose to the stand-in. */
  read(): void {
    this.readRoot();
    for (const { link, standIn } of this.#links) {
      link.read(standIn);
      standIn.visible = link.node.visible;
    }
  }

  readRoot(): void {
    const { standIn, build } = this;
    const { position, quaternion, scale } = localTransform(this.model);
    standIn.position.copy(build.floor).multiply(scale).applyQuaternion(quaternion).add(position);
    standIn.quaternion.copy(quaternion).multiply(build.facing);
    this.#rootAxes.forEach((own, axis) => standIn.scale.setComponent(axis, scale.getComponent(own)));
    standIn.scale.divideScalar(build.metresPerUnit);
  }

  /** Copies the stand-in's root to the model's, with its scale times `growth`. */
  writeRoot(growth: number): void {
    const { standIn, build, model } = this;
    root.quaternion.copy(build.facing).invert().premultiply(standIn.quaternion);
    this.#rootAxes.forEach((own, axis) => root.scale.setComponent(own, standIn.scale.getComponent(axis)));
    root.scale.multiplyScalar(build.metresPerUnit * growth);
    root.position
      .copy(build.floor)
      .multiply(root.scale)
      .applyQuaternion(root.quaternion)
      .negate()
      .add(standIn.position);
    setLocalTransform(model, root);
    model.matrixWorldAutoUpdate = true;
  }
}
