import { loadMotion } from 'posewire/motion';
import { Bone, Group, type Object3D, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { borrowClip, swayClip } from '../../demo/compare/borrowed-motion.js';
import { findHumanoid } from '../../demo/compare/humanoid.js';
import { Puppet } from '../../demo/compare/puppet.js';
import { loadMannequin } from '../../fixtures/index.js';
import { mannequinAsVrm } from '../support/visitor-files.js';

function skeletonNamed(names: string[]): Object3D {
  return new Group().add(...names.map((name) => Object.assign(new Bone(), { name })));
}

describe('finding a humanoid', () => {
  it.each([
    [
      'Mixamo',
      'mixamorigHips mixamorigLeftUpLeg mixamorigRightUpLeg mixamorigLeftArm mixamorigRightArm mixamorigLeftHandPinky2',
    ],
    ['Unreal', 'pelvis thigh_l thigh_r upperarm_l upperarm_r pinky_02_l'],
    ['Rigify', 'DEF-hips DEF-thighL DEF-thighR DEF-upper_armL DEF-upper_armR DEF-f_pinky02L'],
  ])("reads %s's names", (_, list) => {
    const names = list.split(' ');
    const expected = [
      'hips',
      'leftUpperLeg',
      'rightUpperLeg',
      'leftUpperArm',
      'rightUpperArm',
      'leftLittleIntermediate',
    ];
    const found = findHumanoid(skeletonNamed(names), new ArrayBuffer(0));
    expect([...found!]).toEqual(expected.map((bone, index) => [bone, names[index]]));
  });

  it('finds none in a snake', () => {
    expect(findHumanoid(skeletonNamed(['head', 'spine', 'tail']), new ArrayBuffer(0))).toBeUndefined();
  });
});

describe('borrowed motion', () => {
  it.each([0, 1] as const)(
    'moves a VRM %i as it does the mannequin, from any heading and an A-pose',
    async (version) => {
      const file = mannequinAsVrm(version);
      const { scene } = await loadMotion(file, 'me.vrm');
      const humanoid = findHumanoid(scene, file.buffer)!;
      const node = (bone: string) => scene.getObjectByName(humanoid.get(bone)!)!;
      scene.children[0].rotation.y = version === 0 ? Math.PI : 0.7;
      node('leftUpperArm').rotateZ(0.8);

      const [lender, reference] = [await loadMannequin(), await loadMannequin()];
      const run = reference.animations.find((clip) => clip.name === 'run')!;
      new Puppet(scene, borrowClip(lender.scene, run, scene, humanoid).animation).poseAt(0.3);
      new Puppet(reference.scene, run).poseAt(0.3);
      for (const bone of ['head', 'leftIndexDistal', 'rightHand', 'leftToes']) {
        const wanted = reference.scene.getObjectByName(bone)!.getWorldPosition(new Vector3());
        expect(node(bone).getWorldPosition(new Vector3()).distanceTo(wanted), bone).toBeLessThan(0.002);
      }
    },
  );

  it('sways every joint of any other skeleton', () => {
    const { rig, frames } = swayClip(skeletonNamed(['head', 'spine', 'tail'])).sample(30);
    expect(rig.names).toEqual(['head', 'spine', 'tail']);
    for (const bone of [0, 1, 2]) expect(frames[10][7 * bone + 3]).not.toBeCloseTo(frames[0][7 * bone + 3], 3);
  });
});
