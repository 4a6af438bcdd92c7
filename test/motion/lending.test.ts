import { readFileSync } from 'node:fs';
import { lendMotion, loadMotion, MotionError } from 'posewire/motion';
import { AnimationMixer, Vector3 } from 'three';
import { expect, it } from 'vitest';
import { loadFixture } from '../../fixtures/index.js';
import { writePoseClips } from '../../src/recording/index.js';
import { GltfBuilder, morphsOnly, personBvh } from '../support/awkward-files.js';
import { bvhText, fbxBinary, gltfParts, handError, packGlb, placeOf } from '../support/motion-files.js';
import { mannequinAsVrm } from '../support/visitor-files.js';

const load = (bytes) => loadMotion(Buffer.from(bytes), 'a');
const boneAt = ({ rig, frames }, frame, name) => placeOf(rig, frames[frame], rig.names.indexOf(name));

/** The arm of the other tests, with no animation, in a turned armature whose unit is 2 m. */
function stillArm() {
  const parts = gltfParts();
  Object.assign(parts.json, { animations: [], skins: [{ joints: [1, 2, 3] }] });
  Object.assign(parts.json.nodes[0], { scale: [2, 2, 2], rotation: [0, 0.6, 0, 0.8] });
  for (const node of parts.json.nodes.slice(1)) node.translation = node.translation.map((value) => value / 2);
  return load(packGlb(parts));
}

it('plays files of any format and unit on a skeleton with the same names, and changes none of them', async () => {
  const [avatar, bvh, fbx] = await Promise.all([stillArm(), load(bvhText()), load(fbxBinary())]);
  const state = () =>
    JSON.stringify([avatar, bvh].map(({ bones }) => bones.map((bone) => [bone.position, bone.quaternion])));
  const before = state();
  const { clips, rig, notes } = await lendMotion(avatar, { 'takes/walk.bvh': bvh, 'run.fbx': fbx });
  expect([clips.map(({ name }) => name), rig.hash, notes, state()]).toEqual([
    ['walk', 'run'],
    avatar.rig.hash,
    [],
    before,
  ]);
  for (const clip of clips) expect(handError(clip.sample())).toBeLessThan(1e-5);

  const mixer = new AnimationMixer(avatar.scene);
  mixer.clipAction(clips[0].animation).play();
  mixer.setTime(0.5);
  expect(
    avatar.bones[2].getWorldPosition(new Vector3()).distanceTo(boneAt(clips[0].sample(), 15, 'Hand')),
  ).toBeLessThan(1e-5);
});

it.each([0, 1] as const)("retargets to a VRM %i whose names say nothing, by the file's own table", async (version) => {
  const run = await load(readFileSync(new URL('../../fixtures/run.pose', import.meta.url)));
  const avatar = await load(mannequinAsVrm(version));
  const [wanted, lent] = [run, await lendMotion(avatar, { run })].map(({ clips }) => clips[0].sample());
  for (const bone of ['head', 'leftIndexDistal', 'rightHand', 'leftToes']) {
    const { name } = avatar.bones.find(({ userData }) => userData.humanBone === bone);
    expect(boneAt(lent, 40, name).distanceTo(boneAt(wanted, 40, bone)), bone).toBeLessThan(0.005);
  }
});

it('retargets a Z-up capture to an avatar with no skin', async () => {
  const rename = (name) => `J_${[...name].reverse().join('')}`;
  const avatar = await load(new GltfBuilder().person('', rename).listHumanBones('VRMC_vrm', rename).glb());
  const wave = await load(personBvh({ restTurn: 90, hipsAt: (frame) => [frame, 0, 95] }));
  const [wanted, lent] = [wave, await lendMotion(avatar, { wave })].map(({ clips }) => clips[0].sample());
  const [hips, lentHips] = [boneAt(wanted, 30, 'Hips'), boneAt(lent, 30, rename('Hips'))];
  // The capture's rest pose has no floor, so its travel is scaled by an estimate of its size.
  expect(lentHips.distanceTo(hips)).toBeLessThan(0.03);
  for (const bone of ['Head', 'LeftHand', 'RightFoot']) {
    const reach = boneAt(wanted, 30, bone).sub(hips);
    expect(boneAt(lent, 30, rename(bone)).sub(lentHips).distanceTo(reach), bone).toBeLessThan(0.001);
  }
});

it('plays morph targets on those of the same names', async () => {
  const avatar = await load(
    new GltfBuilder().person().listHumanBones('VRM').mesh('Face', 'Head', ['smile', 'Lean']).glb(),
  );
  const { rig, clips } = await lendMotion(avatar, { face: await load(morphsOnly().glb()) });
  expect([rig.weights, [...clips[0].sample().frames[15].subarray(rig.weightOffset)]]).toEqual([
    ['smile', 'Lean'],
    [0, 0.5],
  ]);
});

it('notes a file that does not fit, and refuses when none does', async () => {
  const [avatar, sail, arm, still] = await Promise.all([
    stillArm(),
    load(morphsOnly().glb()),
    load(bvhText()),
    stillArm(),
  ]);
  expect((await lendMotion(avatar, { sail, arm, still })).notes).toEqual([
    expect.stringMatching(/^sail does not fit/),
    'still has no animation',
  ]);
  await expect(lendMotion(avatar, { sail })).rejects.toThrow(MotionError);
  await expect(lendMotion(avatar, { sail: {} })).rejects.toThrow('files["sail"] must be the result of loadMotion()');
});

it("notes the clips of a recording's other skeletons, which it leaves out", async () => {
  const arm = (await load(bvhText())).clips[0].sample();
  const room = await load(writePoseClips([arm, { ...loadFixture('idle'), name: 'guest' }], 'lossless'));
  const { clips, notes } = await lendMotion(await stillArm(), { room });
  expect([clips.length, notes]).toEqual([1, ['in room, what is not on its first skeleton was left out: "guest"']]);
});
