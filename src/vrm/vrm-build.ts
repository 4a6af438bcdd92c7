import { Matrix4, Quaternion, Vector3 } from 'three';
import { type Build, PARENTS } from '../humanoid/index.js';
import type { VrmModel } from './vrm-model.js';

/** A VRM lists its bones, and three-vrm gives each a normalised twin whose axes are already the standard's. */
export function readBuild({ humanoid, meta }: VrmModel): Build {
  // VRM 0.x faces -Z, and 1.0 +Z.
  const facing = meta?.metaVersion === '0' ? new Quaternion(0, 1, 0, 0) : new Quaternion();
  const axes = new Matrix4().makeRotationFromQuaternion(facing);
  const bones = new Map(
    [...PARENTS.keys()].flatMap((bone) => {
      const node = humanoid.getNormalizedBoneNode(bone);
      return node ? [[bone, node] as const] : [];
    }),
  );
  const height = humanoid.normalizedRestPose.hips?.position?.[1] ?? 0;
  return {
    bones,
    axes: new Map([...bones.keys()].map((bone) => [bone, axes])),
    offsets: new Map(
      [...bones].map(([bone, node]) => [bone, new Vector3().copy(node.position).applyQuaternion(facing)]),
    ),
    facing,
    metresPerUnit: 1,
    floor: new Vector3(),
    size: height > 1e-3 ? height : 1,
    isStraight: false,
  };
}
