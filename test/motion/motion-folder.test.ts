import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { loadMotionFolder } from '../../bench/motion-folder.js';
import { bvhText, fbxBinary, handError } from '../support/motion-files.js';

it("loads the benchmark's motion folder and those below it, and says what it skips", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'posewire-motion-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'more'));
  const files = {
    'a.BVH': bvhText(),
    'cut.glb': 'glTF',
    'more/b.fbx': fbxBinary(),
    'README.md': '',
    'still.bvh': bvhText({ frames: 0 }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const skipped = [];
  const loaded = await loadMotionFolder(folder, (why) => skipped.push(why));
  expect(loaded.map(({ file }) => file)).toEqual(['a.BVH', join('more', 'b.fbx')]);
  for (const { clips } of loaded) expect(handError(clips[0])).toBeLessThan(1e-5);
  expect(skipped).toEqual([
    expect.stringMatching(/cut.glb.*cut short/),
    expect.stringMatching(/still.bvh.*no animation/),
  ]);
});
