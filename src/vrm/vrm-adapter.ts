import { Object3D, Quaternion, Vector3 } from 'three';
import { describe } from '../base/index.js';
import { type Adapter, adapters, localTransform, setLocalTransform } from '../three/index.js';
import { createFace } from './face.js';
import { buildHumanoid, hipsHeight, swapFacing } from './humanoid.js';
import type { VrmModel } from './vrm-model.js';

/**
 * Makes a VRM travel as the standard humanoid with its expressions, so that any VRM can show any other. Returns
 * `vrm.scene`: publish it, or return it from `spawn`. Keep calling `vrm.update`, after `sync.update` for others' avatars.
 */
export function adaptVrm(vrm: VrmModel): Object3D {
  if (!vrm?.humanoid || !vrm.scene) {
    throw new TypeError(`vrm must be a VRM, such as gltf.userData.vrm, got ${describe(vrm)}`);
  }
  if (!vrm.humanoid.normalizedRestPose) throw new TypeError('adaptVrm needs three-vrm 2 or later');
  if (!adapters.has(vrm.scene)) adapters.set(vrm.scene, createAdapter(vrm));
  return vrm.scene;
}

function createAdapter(vrm: VrmModel): Adapter {
  const { scene, humanoid } = vrm;
  const facesBack = vrm.meta?.metaVersion === '0';
  const facing = facesBack ? new Quaternion(0, 1, 0, 0) : new Quaternion();
  const size = hipsHeight(vrm);

  const standIn = new Object3D();
  standIn.name = 'VRM';
  Object.defineProperty(standIn, 'parent', { get: () => scene.parent });
  Object.defineProperty(standIn, 'visible', {
    get: () => scene.visible,
    set(visible: boolean) {
      scene.visible = visible;
    },
  });
  const bones = buildHumanoid(vrm, standIn).filter(({ node }) => node);
  const face = createFace(vrm, standIn);

  const joints = new Map<Object3D, Object3D>([[scene, standIn]]);
  const frames = new Map<Object3D, Object3D>();
  for (const bone of bones) {
    joints.set(bone.node!, bone.standIn).set(humanoid.getRawBoneNode(bone.name)!, bone.standIn);
    // It knows its parent, and its parent does not know it: the model's tree stays as it was.
    const frame = Object.assign(new Object3D(), { parent: bone.node });
    frame.quaternion.copy(facing);
    frames.set(bone.standIn, frame);
  }

  const position = new Vector3();
  const rotation = new Quaternion();
  const shownRoot = { position: standIn.position, quaternion: rotation, scale: standIn.scale };
  return {
    standIn,
    joints,
    frames,
    size,
    read() {
      const root = localTransform(scene);
      standIn.position.copy(root.position);
      standIn.quaternion.copy(root.quaternion).multiply(facing);
      standIn.scale.copy(root.scale);
      for (const { standIn: bone, node } of bones) {
        bone.position.copy(node!.position);
        rotation.copy(node!.quaternion);
        if (facesBack) swapFacing(bone.position, rotation);
        bone.quaternion.copy(rotation);
      }
      face.read();
    },
    write(driven, senderSize) {
      const isGazing = driven.has(standIn) && face.write();
      if (driven.has(standIn)) {
        rotation.copy(standIn.quaternion).multiply(facing);
        setLocalTransform(scene, shownRoot);
        scene.matrixWorldAutoUpdate = true;
      }
      for (const { name, standIn: bone, node, missingAbove } of bones) {
        if (!driven.has(bone)) continue;
        rotation.copy(bone.quaternion);
        for (const missing of missingAbove) rotation.premultiply(missing.quaternion);
        if (isGazing && name.endsWith('Eye')) rotation.identity();
        position.copy(bone.position).multiplyScalar(size / senderSize);
        if (facesBack) swapFacing(position, rotation);
        if (!rotation.equals(node!.quaternion)) node!.quaternion.copy(rotation);
        // The model keeps its own proportions. Only the hips travel, as far as its legs are long.
        if (name === 'hips') node!.position.copy(position);
      }
    },
    settle() {
      humanoid.update();
      scene.updateWorldMatrix(true, true);
      vrm.springBoneManager?.reset();
    },
  };
}
