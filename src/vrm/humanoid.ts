import { Bone, type Object3D, type Quaternion, Vector3 } from 'three';
import type { VrmModel } from './vrm-model.js';

/** The standard humanoid, as runs of bones in which each is the parent of the next. */
const CHAINS: readonly (readonly string[])[] = [
  ['hips', 'spine', 'chest', 'upperChest', 'neck', 'head', 'jaw'],
  ...['left', 'right'].flatMap((side) => {
    const chain = (parent: string, bones: string[]): string[] => [parent, ...bones.map((bone) => side + bone)];
    return [
      chain('head', ['Eye']),
      chain('hips', ['UpperLeg', 'LowerLeg', 'Foot', 'Toes']),
      chain('upperChest', ['Shoulder', 'UpperArm', 'LowerArm', 'Hand']),
      chain(`${side}Hand`, ['ThumbMetacarpal', 'ThumbProximal', 'ThumbDistal']),
      ...['Index', 'Middle', 'Ring', 'Little'].map((finger) =>
        chain(`${side}Hand`, [`${finger}Proximal`, `${finger}Intermediate`, `${finger}Distal`]),
      ),
    ];
  }),
];

/** One bone of the standard humanoid. */
export interface Joint {
  readonly name: string;
  /** The bone as it travels: under its standard name, facing +Z as VRM 1.0 does. */
  readonly standIn: Bone;
  /** The model's normalised bone, if it has this one. */
  readonly node: Object3D | null;
  /** The bones directly above it that the model lacks, nearest first. */
  readonly missingAbove: readonly Object3D[];
}

/** Hangs all 55 standard bones under `root`, whichever the model has, so that every VRM has the same skeleton. */
export function buildHumanoid(vrm: VrmModel, root: Object3D): Joint[] {
  const joints: Joint[] = [];
  const add = (name: string, parent: Object3D, missingAbove: Object3D[]): void => {
    const standIn = new Bone();
    const node = vrm.humanoid.getNormalizedBoneNode(name);
    standIn.name = name;
    parent.add(standIn);
    joints.push({ name, standIn, node, missingAbove });
    for (const chain of CHAINS) {
      const child = chain.includes(name) && chain[chain.indexOf(name) + 1];
      if (child) add(child, standIn, node ? [] : [standIn, ...missingAbove]);
    }
  };
  add('hips', root, []);
  return joints;
}

/** Where the hips rest, which is the measure of the model's legs. */
export function hipsHeight(vrm: VrmModel): number {
  const height = new Vector3().fromArray(vrm.humanoid.normalizedRestPose.hips?.position ?? [0, 0, 0]).y;
  return height > 1e-3 ? height : 1;
}

/** Takes a local position and rotation between the axes of VRM 0.x and 1.0, which are half a turn about Y apart. */
export function swapFacing(position: Vector3, rotation: Quaternion): void {
  position.set(-position.x, position.y, -position.z);
  rotation.set(-rotation.x, rotation.y, -rotation.z, rotation.w);
}
