import { readFileSync } from 'node:fs';
import { createErrorMeter } from 'posewire/codec';
import { readPoseClip, readRecording, sampleTrack, writePoseClip } from 'posewire/recording';
import { describe, expect, it } from 'vitest';
import { fuzz, joinRecords, splitRecords } from '../../bench/fuzz/pose-file.js';
import { ARM, armPose, writeSampleRoom } from '../../bench/recording/sample-room.js';
import { createRandom } from '../../src/base/index.js';
import { ByteWriter } from '../../src/bits/index.js';
import { FileBudget } from '../../src/recording/file-budget.js';
import { RECORD, RECORDING_LIMITS } from '../../src/recording/file-format.js';
import { writePoseClips, writeRecording } from '../../src/recording/index.js';

const golden = readFileSync(new URL('version-1.pose', import.meta.url));
const clipOf = (count) => ({
  name: 'wave',
  rig: ARM,
  rate: 30,
  frames: Array.from({ length: count }, (_, k) => armPose(k / 30)),
});
const refusal = (code, words) =>
  expect.objectContaining({ name: 'RecordingError', code, message: expect.stringMatching(words) });
const countFrames = ({ tracks }) => tracks.reduce((sum, track) => sum + track.frameCount, 0);

describe('version 1', () => {
  it('reads as it did when it was released', () => {
    const { version, durationMs, ending, tracks } = readRecording(golden);
    expect([version, durationMs, ending]).toEqual([1, 600, 'complete']);
    expect(tracks[0]).toMatchObject({
      id: 'a',
      peer: 'p1',
      rig: ARM,
      storage: 'packets',
      rate: undefined,
      frameCount: 6,
      startMs: 0,
      endMs: 600,
      metas: [
        { timeMs: 0, meta: { name: 'Åda' } },
        { timeMs: 200, meta: { name: 'Ada' } },
      ],
      parents: [
        { frame: 0, parent: null },
        { frame: 2, parent: { anchor: 'lift' } },
        { frame: 3, parent: { avatar: 'b', bone: 2 } },
        { frame: 4, parent: null },
      ],
      teleports: new Set([5]),
      events: [{ timeMs: 250, name: 'wave', data: { to: 'b' } }],
    });
    expect([0, 1, 2, 3, 4, 5].map(tracks[0].timeMsOf)).toEqual([0, 100, 200, 300, 400, 500]);
    const pose = tracks[0].openPoses()(4, ARM.rest.slice());
    expect(createErrorMeter(ARM).measure(armPose(0.4), pose)).toBeLessThan(0.001);
    expect(tracks[1]).toMatchObject({ id: 'b', storage: 'lossless', rate: 10, endMs: 400 });
    expect(sampleTrack(tracks[1]).frames).toEqual([0, 0.1, 0.2, 0.3].map(armPose));
  });

  it('is still what is written', () => {
    expect(Buffer.from(writeSampleRoom('delta')).toString('hex')).toBe(golden.toString('hex'));
  });
});

describe('a lossless clip', () => {
  it('keeps every bit, across blocks and at any rate', () => {
    const random = createRandom(7);
    const odd = [-0, 1e-45, -3.4e38, 3.4e38, 0];
    const { frames } = clipOf(600);
    for (const [k, pose] of frames.entries()) pose.set([random() - 0.5, odd[k % 5]], 1);
    const read = readPoseClip(
      writePoseClip({ name: 'é', rig: ARM, rate: 29.97, frames, meta: { by: 'a script' } }).buffer,
    );
    expect(read).toEqual({ name: 'é', rig: ARM, rate: 29.97, frames, meta: { by: 'a script' }, warning: undefined });
  });

  it('spends next to nothing on channels that do not move', () => {
    expect(writePoseClip(clipOf(600)).length).toBeLessThan(600 * 4 * 4);
  });

  it('names what is wrong with a clip', () => {
    const clip = clipOf(3);
    expect(() => writePoseClip({ ...clip, frames: [] })).toThrow(/frames/);
    expect(() => writePoseClip({ ...clip, rate: 0 })).toThrow(/rate/);
    expect(() => writePoseClip({ ...clip, meta: [] })).toThrow(/meta/);
    clip.frames[2][8] = NaN;
    expect(() => writePoseClip(clip)).toThrow(/frames\[2\].*elbow/);
  });
});

it('reads packets in any order, within the bound', () => {
  const clip = clipOf(700);
  const read = readRecording(writePoseClips([clip], { maxError: 0.002 })).tracks[0].openPoses();
  const meter = createErrorMeter(ARM);
  for (const frame of [699, 0, 61, 60, 59, 59, 300, 301, 1]) {
    expect(meter.measure(clip.frames[frame], read(frame, ARM.rest.slice()))).toBeLessThanOrEqual(0.002);
  }
  expect(() => read(700, ARM.rest.slice())).toThrow(/frame/);
});

describe('a file that is not whole', () => {
  const records = splitRecords(golden);
  const prefixes = records.map((_, count) => joinRecords(records.slice(0, count)));

  it('reads up to its last whole record wherever it is cut, and says so', () => {
    for (let length = 10; length < golden.length; length++) {
      const whole = prefixes.findLast((prefix) => prefix.length <= length);
      const cut = readRecording(golden.subarray(0, length));
      expect(cut.ending).toBe('cut-short');
      expect(cut.warning).toContain(`cut short at byte ${whole.length} of ${length}`);
      expect(countFrames(cut)).toBe(countFrames(readRecording(whole)));
    }
    expect(prefixes.map((prefix) => countFrames(readRecording(prefix)))).toEqual([
      0, 0, 0, 0, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10,
    ]);
  });

  it('takes the zeros that a crash leaves for a cut', () => {
    const padded = readRecording(Buffer.concat([prefixes[7], Buffer.alloc(4096)]));
    expect([padded.ending, countFrames(padded)]).toEqual(['cut-short', 7]);
  });

  it('notices a flipped bit in any record, and bytes after the end', () => {
    for (let at = 10; at < golden.length; at++) {
      const flipped = Uint8Array.from(golden);
      flipped[at] ^= 1 << (at % 8);
      expect(readRecording(flipped).ending).not.toBe('complete');
    }
    expect(readRecording(Buffer.concat([golden, golden])).ending).toBe('damaged');
  });

  it('only ever gives a worded refusal or finite poses', () => fuzz(1, 1500));
});

describe('other versions and other files', () => {
  it('skips records of unknown types, and unknown bytes at the end of a known one', () => {
    const records = splitRecords(golden);
    records[1].payload = Uint8Array.of(...records[1].payload, 1, 2, 3);
    records.splice(3, 0, { type: 200, payload: Uint8Array.of(1, 2, 3) });
    const recording = readRecording(joinRecords(records));
    expect([recording.ending, countFrames(recording)]).toEqual(['complete', 10]);
  });

  it('refuses in words', () => {
    const newer = Uint8Array.from(golden).fill(2, 8, 9);
    expect(() => readRecording(newer)).toThrow(refusal('newer-version', /newer posewire.*version 2.*Update/));
    expect(() => readRecording(new Uint8Array())).toThrow(refusal('not-a-recording', /empty/));
    expect(() => readRecording(Buffer.from('HIERARCHY'))).toThrow(refusal('not-a-recording', /not a .pose/));
    expect(() => readRecording(Buffer.from(golden.toString()))).toThrow(refusal('not-a-recording', /as text/));
    expect(() => readRecording(golden.subarray(0, 9))).toThrow(refusal('damaged', /cut short/));
    expect(() => readPoseClip(writeRecording((writer) => writer.end(0)))).toThrow(refusal('empty', /no pose/));
    expect(() => readRecording('a.pose')).toThrow(/bytes must be/);
    expect(() => sampleTrack(readRecording(golden))).toThrow(/track must be/);
  });
});

describe('limits', () => {
  const [rig, packetTrack, losslessTrack, , keyframe, packet] = splitRecords(golden);
  const end = splitRecords(golden).at(-1);
  const endingOf = (...records) => readRecording(joinRecords([...records, end])).ending;
  const repeat = (record, count) => Array.from({ length: count }, () => record);

  it('on tracks', () => {
    const file = (count) => joinRecords([rig, ...repeat(packetTrack, count), end]);
    expect(readRecording(file(RECORDING_LIMITS.tracks)).ending).toBe('complete');
    expect(() => readRecording(file(RECORDING_LIMITS.tracks + 1))).toThrow(refusal('too-large', /65536 tracks/));
  });

  it('on rigs', () => {
    const file = (count) => joinRecords([...repeat(rig, count), end]);
    expect(readRecording(file(RECORDING_LIMITS.rigs)).ending).toBe('complete');
    expect(() => readRecording(file(RECORDING_LIMITS.rigs + 1))).toThrow(refusal('too-large', /4096 rigs/));
  });

  it('on inflated rigs and on frames, in the budget that writer and reader share', () => {
    const budget = new FileBudget();
    const description = new ByteWriter().varint(2 ** 19).take();
    for (let count = 0; count < 64; count++) budget.spendOnRig(description);
    expect(() => budget.spendOnRig(Uint8Array.of(1))).toThrow(refusal('too-large', /bytes of rigs/));
    budget.spend('frames', 2 ** 24);
    expect(() => budget.spend('frames', 1)).toThrow(refusal('too-large', /16777216 frames/));
  });

  it('on the frames of a block, and from one keyframe to the next', () => {
    const block = (count) => ({ type: RECORD.frames, payload: new ByteWriter().u8(0).varint(count).take() });
    expect([256, 257].map((count) => endingOf(rig, losslessTrack, block(count)))).toEqual(['complete', 'damaged']);
    const run = (count) => endingOf(rig, packetTrack, keyframe, ...repeat(packet, count - 1));
    expect([run(256), run(257), endingOf(rig, packetTrack, packet)]).toEqual(['complete', 'damaged', 'damaged']);
  });

  it('on frames, which take no memory of their own', () => {
    const block = { type: RECORD.frames, payload: new ByteWriter().u8(0).varint(256).take() };
    const file = (count) => joinRecords([rig, losslessTrack, ...repeat(block, count), end]);
    const full = file(RECORDING_LIMITS.frames / 256);
    const usedBytes = () => (gc(), process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers);
    const before = usedBytes();
    const [track] = readRecording(full).tracks;
    expect(usedBytes() - before).toBeLessThan(8 * full.length);
    expect([track.frameCount, track.timeMsOf(2 ** 24 - 1)]).toEqual([2 ** 24, 100 * (2 ** 24 - 1)]);
    expect(() => track.timeMsOf(2 ** 24)).toThrow(/frame/);
    expect(() => readRecording(file(RECORDING_LIMITS.frames / 256 + 1))).toThrow(refusal('too-large', /frames/));
  });

  it('on the length of a record', () => {
    const unknown = (length) => ({ type: 99, payload: new Uint8Array(length) });
    expect([2 ** 23, 2 ** 23 + 1].map((length) => endingOf(unknown(length)))).toEqual(['complete', 'damaged']);
  });

  it('on names and meta', () => {
    const write = (idBytes, metaBytes) =>
      writePoseClip({ ...clipOf(1), name: 'x'.repeat(idBytes), meta: { a: 'x'.repeat(metaBytes - 8) } });
    expect(readPoseClip(write(1024, 65_536)).name).toHaveLength(1024);
    expect(() => write(1025, 8)).toThrow(/id.*1024/);
    expect(() => write(1, 65_537)).toThrow(/meta.*65536/);
  });

  it('on unpacking, before anything is allocated', () => {
    const { tracks } = readRecording(writePoseClip({ ...clipOf(2), rate: 0.001 }));
    expect(() => sampleTrack(tracks[0], 100_000)).toThrow(refusal('too-large', /at most \d+ frames/));
  });
});
