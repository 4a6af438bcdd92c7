import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { growthPerCall } from '../../bench/codec/allocation.js';
import { clipRows } from '../../bench/codec/clip-table.js';
import { isReferenceCorpus, loadCorpus, REFERENCE_FILES } from '../../bench/codec/corpus.js';
import { meanPacketBytes, relocate } from '../../bench/codec/stream-runs.js';
import { loadFixture } from '../../fixtures/index.js';
import { writePoseClip } from '../../src/recording/public.js';

const walk = loadFixture('walk');

describe('the motion folder', () => {
  it('gives a stream for each file that moves, and says why it skips the others', async () => {
    const motionDir = mkdtempSync(join(tmpdir(), 'posewire-bench-'));
    onTestFinished(() => rmSync(motionDir, { recursive: true }));
    writeFileSync(join(motionDir, 'walk.pose'), writePoseClip(walk));
    writeFileSync(join(motionDir, 'still.pose'), writePoseClip({ ...walk, frames: [walk.rig.rest, walk.rig.rest] }));
    writeFileSync(join(motionDir, 'broken.bvh'), 'not motion');
    const { streams, skipped } = await loadCorpus({ motionDir, progress() {} });
    expect(streams.map(({ name, frames }) => [name, frames.length])).toEqual([['walk.pose', walk.frames.length]]);
    expect(skipped).toEqual([expect.stringContaining('broken.bvh'), 'still.pose: nothing in it moves']);
  });

  it('counts as the reference corpus only with all of its files and no others', () => {
    const files = REFERENCE_FILES.map((name) => ({ name }));
    expect(isReferenceCorpus(files)).toBe(true);
    expect(isReferenceCorpus([])).toBe(false);
    expect(isReferenceCorpus(files.slice(1))).toBe(false);
    expect(isReferenceCorpus([...files, { name: 'mine.bvh' }])).toBe(false);
  });

  it("marks trained files, and gives the mean of the rest apart, a user's own among them", () => {
    const clips = Object.entries({ '02_01.bvh': 1, 'atlas.fbx': 2, 'mine.bvh': 6 }).map(([name, value]) => ({
      name,
      figures: { bytes: value, 'max mm': value },
    }));
    expect(clipRows(clips, 'predictive').map(Object.values)).toEqual([
      ['02_01.bvh (trained)', 1, 1],
      ['atlas.fbx', 2, 2],
      ['mine.bvh', 6, 6],
      ['mean of all 3', 3, 6],
      ['mean of the 2 held out', 4, 6],
    ]);
  });
});

describe('the measurements', () => {
  it('charge more for older acknowledgements', () => {
    const [fresh, old] = [1, 4].map((age) => meanPacketBytes(walk, { delivery: 'acked' }, age));
    expect(old).toBeGreaterThan(1.2 * fresh!);
  });

  it('turn and move the root, and nothing else', () => {
    const pose = walk.frames[0]!.slice();
    pose.set([1, 2, 0, 0, 0, 0, 1]);
    const [moved] = relocate({ ...walk, frames: [pose] }, Math.PI, 1000).frames;
    expect([...moved!.subarray(0, 7)]).toEqual([599, 2, -800, 0, 1, 0, 0].map((value) => expect.closeTo(value)));
    expect(moved!.subarray(7)).toEqual(pose.subarray(7));
  });

  it('see garbage that a call does not return', () => {
    let garbage: number[] = [];
    expect(growthPerCall(() => (garbage = Array.from({ length: 100 }, () => 1)).length)).toBeGreaterThan(300);
    expect(garbage).toHaveLength(100);
  });
});
