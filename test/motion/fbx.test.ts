import { loadMotion } from 'posewire/motion';
import { describe, expect, it } from 'vitest';
import { mutate } from '../../bench/fuzz/support/mutation.js';
import { createRandom } from '../../src/base/index.js';
import { addBlendShapes, fbxBinary, fbxText, handError } from '../support/motion-files.js';

const load = (content) => loadMotion(Buffer.from(content), 'a.fbx');

it.each(
  Object.entries({
    binary: fbxBinary(),
    'binary with no footer': fbxBinary().subarray(0, -170),
    text: fbxText(),
    'text in inches': fbxText(2.54),
    'text with spaces, CRLF and a byte-order mark': `\ufeff${fbxText().replaceAll('\t', '  ').replaceAll('\n', '\r\n')}`,
  }),
)('reads %s, in the unit that it states', async (_, content) => {
  const { warn } = console;
  const { rig, clips, units } = await load(content);
  expect([rig.names, clips[0].name, units.reason]).toEqual([
    ['Hips', 'Arm', 'Hand'],
    'swing',
    expect.stringContaining('states'),
  ]);
  expect(handError(clips[0].sample())).toBeLessThan(1e-5);
  expect([typeof window, console.warn]).toEqual(['undefined', warn]);
});

it('refuses a file cut anywhere in its data', async () => {
  for (const file of [fbxBinary().subarray(0, -180), Buffer.from(fbxText().trimEnd())]) {
    for (let length = 100; length < file.length; length++) {
      await expect(load(file.subarray(0, length)), `cut at ${length}`).rejects.toThrow(/cut short/);
    }
  }
});

it('refuses an old version, and bones whose motion it would mix up', async () => {
  await expect(load(fbxText().replace('7400', '6100'))).rejects.toThrow(/6100 is too old/);
  await expect(load(fbxText(1, ['Hips', 'Arm', 'Hips']))).rejects.toThrow(/several bones are called "Hips"/);
});

describe.each([
  ['binary', fbxBinary],
  ['text', (change) => fbxText(1, undefined, change)],
])('blend shapes, in %s', (_, write) => {
  async function loadFace(settings) {
    const { rig, clips, scene, notes } = await load(write((tree) => addBlendShapes(tree, settings)));
    const { position } = scene.getObjectByName('Face').geometry.attributes;
    const halfway = clips[0].sample().frames[15][rig.weightOffset];
    return { weights: rig.weights.length, halfway, corners: position.count, notes };
  }

  it('are built once, however often they are connected', async () => {
    expect(await loadFace({ shapes: 3, repeats: 50 })).toEqual({ weights: 3, halfway: 0.5, corners: 3, notes: [] });
  });

  it('keep their weights and lose their mesh, where building it would take too long', async () => {
    const notes = [expect.stringContaining('1 of its meshes cannot be drawn')];
    expect(await loadFace({ shapes: 600, triangles: 10_000 })).toEqual({
      weights: 600,
      halfway: 0.5,
      corners: 0,
      notes,
    });
  });
});

it('says in its own words that an object is missing', async () => {
  await expect(load(fbxText().replace(/.*C: "OO",11,10\n/, ''))).rejects.toThrow(
    /damaged: an object that it refers to is missing/,
  );
});

it("reads a damaged binary file, or refuses it in the file's terms", async () => {
  const file = fbxBinary((tree) => addBlendShapes(tree, { shapes: 2, repeats: 2 }));
  const random = createRandom(1);
  const messages: string[] = [];
  for (let input = 0; input < 400; input++)
    await load(mutate(file, random)).catch(({ message }) => messages.push(message));
  expect(messages.length).toBeGreaterThan(100);
  expect(messages.filter((message) => /Cannot |not a function|undefined|DataView|array length/i.test(message))).toEqual(
    [],
  );
});
