import type { Object3D } from 'three';
import { describe } from '../base/index.js';
import { Body, Retargeter } from '../humanoid/index.js';
import { type Adapter, adapters } from '../three/index.js';
import { createFace } from './face.js';
import { readBuild } from './vrm-build.js';
import type { VrmModel } from './vrm-model.js';

/**
 * Makes a VRM travel as the standard humanoid with its expressions, so that any humanoid can show any other. Returns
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
  const body = new Body(scene, readBuild(vrm));
  const { standIn, standIns, frames, build } = body;
  const face = createFace(vrm, standIn);
  const joints = new Map<Object3D, Object3D>([[scene, standIn]]);
  for (const [bone, node] of build.bones) {
    joints.set(node, standIns.get(bone)!).set(humanoid.getRawBoneNode(bone)!, standIns.get(bone)!);
  }

  return {
    standIn,
    joints,
    frames,
    size: build.size,
    signature: '',
    prepare: () => face.spellAs([]),
    read() {
      body.read();
      face.read();
    },
    isOutgrown: () => false,
    follow(sender) {
      const { writeRoot, writeRest } = new Retargeter(body, sender).createFollower();
      const drivesFace = sender.driven.has(standIn);
      const eyes = (['leftEye', 'rightEye'] as const).filter((bone) => sender.driven.has(standIns.get(bone)!));
      face.spellAs(sender.shapes);
      return {
        writeRoot,
        writeRest() {
          writeRest();
          if (drivesFace && face.write()) for (const eye of eyes) build.bones.get(eye)?.quaternion.identity();
        },
      };
    },
    settle() {
      humanoid.update();
      scene.updateWorldMatrix(true, true);
      vrm.springBoneManager?.reset();
    },
  };
}
