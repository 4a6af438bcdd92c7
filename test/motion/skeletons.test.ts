import { loadMotion } from 'posewire/motion';
import { AnimationMixer, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { capture, GltfBuilder, PERSON, personBvh } from '../support/awkward-files.js';
import { placeOf } from '../support/motion-files.js';

const load = (file: GltfBuilder) => loadMotion(file.glb(), 'a.glb');
const NAMES = PERSON.map(([name]) => name).sort();

describe('with no skin, the bones are', () => {
  it('the skeleton, without the markers, cameras and targets beside it', async () => {
    const { rig, notes, bones } = await load(capture());
    expect(rig.names.toSorted()).toEqual(NAMES);
    expect(bones.map(({ name }) => name)).toEqual(rig.names);
    expect(notes).toEqual([expect.stringMatching(/left out: "Mount", "Target", "LFHD", "RFHD" and 1 more$/)]);
  });

  it('the same where markers are drawn, or hang from a moving subject', async () => {
    const file = new GltfBuilder().node('Subject').person('Subject').turn('Subject').turn('Head');
    const { rig, notes } = await load(file.node('LFHD', 'Subject').slide('LFHD').mesh('Ball').slide('Ball'));
    expect(rig.names.toSorted()).toEqual([...NAMES, 'Subject']);
    expect(notes).toEqual([expect.stringContaining('"LFHD", "Ball"')]);
  });

  it('every joint that moves on a still body, and every part of a rigid model', async () => {
    const still = await load(new GltfBuilder().person().turn('Head').turn('LeftUpperArm'));
    expect([still.rig.names, still.notes]).toEqual([['Head', 'LeftUpperArm', 'LeftLowerArm', 'LeftHand'], []]);
    const robot = await load(
      new GltfBuilder().person().mesh('Helmet', 'Head').turn('Hips').mesh('Drone').slide('Drone'),
    );
    expect([robot.rig.names.includes('Drone'), robot.notes]).toEqual([true, []]);
  });

  it("those of a humanoid's names, where nothing moves", async () => {
    expect(
      (await load(new GltfBuilder().node('Stage').person('Stage').mesh('Hat', 'Head'))).rig.names.toSorted(),
    ).toEqual(NAMES);
  });

  it.each(['VRM', 'VRMC_vrm'])('those that %s lists', async (extension) => {
    const { rig, clips } = await load(new GltfBuilder().person().mesh('Face', 'Head').listHumanBones(extension));
    expect([rig.names.toSorted(), clips]).toEqual([NAMES, []]);
  });

  it('those that a VRM animation lists, without its gaze and expressions', async () => {
    const file = new GltfBuilder().person().listHumanBones('VRMC_vrm_animation').turn('LeftHand');
    const { rig, notes } = await load(file.node('happy').slide('happy').node('lookAt').turn('lookAt'));
    expect([rig.names.toSorted(), notes]).toEqual([NAMES, [expect.stringContaining('"happy", "lookAt"')]]);
  });
});

describe('which way is up', () => {
  async function headAndNotes(settings, options?) {
    const { rig, clips, scene, notes } = await loadMotion(Buffer.from(personBvh(settings)), 'a.bvh', options);
    const head = placeOf(rig, clips[0].sample().frames[15], 4);
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(clips[0].animation).play();
    mixer.setTime(0.5);
    expect(scene.getObjectByName(rig.names[4]).getWorldPosition(new Vector3()).distanceTo(head)).toBeLessThan(1e-5);
    return [Number(head.y.toFixed(3)), notes.join()];
  }
  const zUp = { restTurn: 90, hipsAt: (frame) => [0, -frame, 95] };

  it.each(
    Object.entries({
      'Z up': zUp,
      'Z up, by the turn of its root alone': { rootTurn: 90, hipsAt: () => [0, 200, 95] },
      'Z up, with joints that have only numbers': { ...zUp, rename: (name) => `joint${NAMES.indexOf(name)}` },
      'Z down': { restTurn: -90, hipsAt: () => [0, 0, -95] },
      'Y down': { restTurn: 180, hipsAt: () => [0, -95, 0] },
    }),
  )('is found in a file with %s', async (_, settings) => {
    expect(await headAndNotes(settings)).toEqual([1.6, expect.stringContaining('turned to have Y up')]);
  });

  it.each([
    ['rests along Z and is stood up by its root', { restTurn: 90, rootTurn: -90 }, 1.6],
    ['lies on the floor', { rootTurn: 90, hipsAt: () => [0, 10, 95] }, 0.1],
    ['swims', { rootTurn: 90, hipsAt: () => [0, 0, 0] }, 0],
    ['stands on its hands', { rootTurn: 180, hipsAt: () => [0, 70, 0] }, 0.05],
    ['has its hips at the origin', { hipsAt: () => [0, 0, 0] }, 0.65],
  ])('is left alone for a body that %s', async (_, settings, height) => {
    expect(await headAndNotes(settings)).toEqual([expect.closeTo(height, 3), '']);
  });

  it('can be given', async () => {
    expect(await headAndNotes(zUp, { up: 'y' })).toEqual([-0.15, '']);
    expect(await headAndNotes({ rootTurn: 90, hipsAt: () => [0, 10, 95] }, { up: 'z' })).toEqual([1.6, '']);
    await expect(headAndNotes(zUp, { up: 'north' })).rejects.toThrow(/up must be/);
  });
});
