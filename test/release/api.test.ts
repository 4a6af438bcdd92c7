import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { findBrokenPromises } from './api-check.js';
import { releasedPath, ROOT } from './release.js';

const api = readFileSync(releasedPath('test/package/public-api.txt'), 'utf8');
const readManifest = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const manifest = readManifest(releasedPath('package.json'));

it('offers every released type, member and signature', () => {
  expect(findBrokenPromises(api)).toEqual([]);
});

it('would notice each way of breaking a promise', () => {
  // The release is made to promise more than it did, which is the same as today's code offering less.
  const promises = {
    Vanished: [' exports Avatar,', ' exports Vanished, Avatar,'],
    keepsLocalAvatar: ['setObject(object: Object3D)', 'setObject(object: Object3D | string)'],
    MembersOfRecorder: ['interface Recorder {', 'interface Recorder {\n    readonly gone?: number;'],
    MembersOfReplayOptions: ['interface ReplayOptions {', 'interface ReplayOptions {\n    readonly gone?: number;'],
    keepsRecorderOptions: ['readonly write:', 'readonly write?:'],
    keepsCodecName: ['type CodecName =', "type CodecName = 'gone' |"],
    keepsPoseSyncEvents: ["what: 'meta'", "what: 'gone' | 'meta'"],
    keepscreatePoseSync: ['createPoseSync(options:', 'createPoseSync(options?:'],
  };
  const complaints = findBrokenPromises(
    Object.values(promises).reduce((text, [from, to]) => text.replace(from, to), api),
  );
  expect(Object.keys(promises).filter((name) => !complaints.join().includes(name))).toEqual([]);
});

it('keeps every entry and command of the package', () => {
  const { exports, bin } = readManifest(join(ROOT, 'package.json'));
  expect(Object.keys(exports)).toEqual(expect.arrayContaining(Object.keys(manifest.exports)));
  expect(bin).toHaveProperty('posewire');
});
