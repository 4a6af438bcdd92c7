import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { openFiles } from '../../demo/compare/own-files.js';
import { GltfBuilder, morphsOnly, personBvh } from '../support/awkward-files.js';
import { NODDING_BVH } from '../support/visitor-files.js';

const claiming = (size: number) => Object.defineProperty(new File([NODDING_BVH], 'bow.bvh'), 'size', { value: size });

it('reads a file of up to 200 MB', async () => {
  expect((await openFiles([claiming(200_000_000)], [])).choices.map(({ title }) => title)).toEqual(['bow']);
  await expect(openFiles([claiming(200_000_001)], [])).rejects.toThrow('bow.bvh: this page reads up to 200 MB');
});

it('finds a .gltf among the files dropped with it, and its buffer', async () => {
  const glb = readFileSync(new URL('../../fixtures/mannequin.glb', import.meta.url));
  const jsonEnd = 20 + glb.readUInt32LE(12);
  const json = JSON.parse(glb.toString('utf8', 20, jsonEnd));
  json.buffers[0].uri = 'data/hero.bin';
  const files = [new File([glb.subarray(jsonEnd + 8)], 'hero.bin'), new File([JSON.stringify(json)], 'hero.gltf')];
  const { name, choices } = await openFiles(files, []);
  expect([name, choices.length]).toEqual(['hero.gltf', 7]);
  await expect(openFiles([files[1]], [])).rejects.toThrow(/^hero\.gltf: .*hero\.bin/);
});

it('makes up motion for a skeleton whose only clip is still', async () => {
  const still = NODDING_BVH.replace(/^0 10 0 .*$/gm, `0 10 0${' 0'.repeat(12)}`);
  const { choices, notes } = await openFiles([new File([still], 'still.bvh')], []);
  expect(choices.map(({ title }) => title)).toEqual(['Sway (generated)']);
  expect(notes.at(-1)).toContain('every joint sways');
  const { rig, frames } = await (await choices[0].load()).sample(30);
  expect(rig.names).toEqual(['Hips', 'Chest', 'Neck', 'Head']);
  for (const bone of [0, 1, 2, 3]) expect(frames[10][7 * bone + 3]).not.toBeCloseTo(frames[0][7 * bone + 3], 3);
});

it('plays animation files on the avatar that came with them, and names those that it cannot use', async () => {
  const avatar = new GltfBuilder().person().mesh('Face', 'Head').listHumanBones('VRMC_vrm').glb();
  const given = { 'wave.bvh': personBvh(), 'sail.glb': morphsOnly().glb(), 'me.vrm': avatar, 'cut.glb': 'glTF' };
  const { name, choices, notes } = await openFiles(
    Object.entries(given).map(([key, bytes]) => new File([bytes], key)),
    [],
  );
  expect([name, choices.map(({ title }) => title)]).toEqual(['me.vrm', ['wave']]);
  expect(notes.join()).toMatch(/sail.glb does not fit.*cut.glb: the file is cut short/);
  expect((await choices[0].load()).animation.tracks.map((track) => track.name)).toEqual(['LeftLowerArm.quaternion']);
});
