import { defineRig } from 'posewire/codec';
import { readRecording, writePoseClip } from 'posewire/recording';
import { createReplay } from 'posewire/replay';
import { expect, it } from 'vitest';
import { joinRecords, splitRecords } from '../../bench/fuzz/pose-file.js';
import { ARM, armPose, writeSampleRoom } from '../../bench/recording/sample-room.js';
import { writeRecording } from '../../src/recording/index.js';
import { shownPose } from './recorded-lobby.js';

const FILE = writeSampleRoom('predictive');

function watch(options?, file = FILE) {
  const replay = createReplay(file, options);
  const log = [];
  for (const name of ['join', 'leave', 'change', 'event', 'error']) {
    replay.on(name, (subject, what) => log.push([name, subject.id ?? subject.code, what].join(' ').trim()));
  }
  let nowMs = 70_000;
  replay.update(nowMs);
  const run = (durationMs, stepMs = 10) => {
    for (const endMs = nowMs + durationMs; nowMs < endMs;) replay.update((nowMs += stepMs));
  };
  return {
    replay,
    log,
    run,
    sample: () => replay.avatars.get('a').sample(nowMs),
    x: () => shownPose(replay.avatars.get('a'), nowMs)[0],
  };
}

it('plays joins, changes, events and leaves in order, and holds the end', () => {
  const { replay, log, run, x } = watch();
  run(150);
  expect(x()).toBeCloseTo(0.15, 2);
  run(2000);
  expect(log).toEqual(['join a', 'join b', 'change a meta', 'event a wave', 'leave b']);
  expect([replay.timeMs, replay.ended, replay.avatars.get('a').meta]).toEqual([600, true, { name: 'Ada' }]);
  expect(x()).toBeCloseTo(0.5, 2);
  replay.close();
  run(10);
  expect([log.at(-1), replay.avatars.size]).toEqual(['leave a', 0]);
});

it('gives each end of a blend its parent, and shows nothing on the way to a teleport', () => {
  const { run, sample, x } = watch();
  expect([sample().jumped, sample().jumped]).toEqual([true, false]);
  run(250);
  expect(sample()).toMatchObject({ fromParent: { anchor: 'lift' }, toParent: { avatar: 'b', bone: 2 }, amount: 0.5 });
  run(240);
  expect(x()).toBeCloseTo(0.4, 2);
  run(20);
  expect([sample().jumped, sample().jumped]).toEqual([true, false]);
});

it('seeks both ways, restoring who was there and their meta, and fires no event in between', () => {
  const { replay, log, run, sample, x } = watch({ paused: true });
  replay.seek(1e9);
  run(10);
  sample();
  replay.seek(50);
  run(10);
  expect(sample().jumped).toBe(true);
  expect(x()).toBeCloseTo(0.05, 2);
  expect(log.slice(2)).toEqual(['change a meta', 'leave b', 'change a meta', 'join b']);
  expect(replay.avatars.get('a').meta).toEqual({ name: 'Åda' });
});

it('changes speed, pauses, and plays backwards without events', () => {
  const { replay, log, run } = watch({ speed: 0.5 });
  run(200);
  replay.speed = 2;
  run(100);
  replay.paused = true;
  run(5000);
  expect(replay.timeMs).toBe(300);
  Object.assign(replay, { paused: false, speed: -1 });
  run(400);
  expect([replay.timeMs, replay.ended]).toEqual([0, true]);
  expect(log.filter((line) => line.startsWith('event'))).toHaveLength(1);
  expect(() => (replay.speed = NaN)).toThrow(/speed/);
});

it.each([10, 250, 400])('loops, and fires each event once a lap, in steps of %i ms', (stepMs) => {
  const { replay, log, run } = watch({ loop: true });
  run(6000, stepMs);
  expect(log.filter((line) => line === 'event a wave')).toHaveLength(10);
  expect(replay.ended).toBe(false);
});

it('keeps an avatar through a swap of rigs, and fires events at the very start and end', () => {
  const ball = defineRig({ names: ['ball'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1] });
  const file = writeRecording((writer) => {
    const start = { id: 'a', peer: 'p', meta: {}, storage: 'lossless', rate: 10 };
    const [first, second] = [
      writer.addTrack({ ...start, rig: ARM, startMs: 0 }),
      writer.addTrack({ ...start, rig: ball, startMs: 100 }),
    ];
    first.frames([armPose(0)]);
    first.event(0, 'first', undefined);
    first.event(100, 'swap', undefined);
    first.leave(100);
    second.frames([ball.rest]);
    second.event(200, 'last', undefined);
    writer.end(200);
  });
  const { replay, log, run } = watch({}, file);
  run(500);
  expect(log).toEqual(['join a', 'event a first', 'event a swap', 'change a rig', 'event a last']);
  expect(replay.avatars.get('a').rig.names).toEqual(['ball']);
});

it('reports a pose that does not decode once, and holds', () => {
  const records = splitRecords(FILE);
  records[6].payload = records[6].payload.subarray(0, -4);
  records[5].payload = records[5].payload.subarray(0, 6);
  const { log, run, sample } = watch({}, joinRecords(records));
  expect(sample()).toMatchObject({ amount: 0, starved: true });
  run(350);
  expect(sample().from.every(Number.isFinite)).toBe(true);
  expect(log.filter((line) => line.startsWith('error'))).toEqual(['error damaged']);
});

it.each([
  [4096, []],
  [4097, ['error too-many-avatars']],
])('shows at most 4,096 of %i avatars', (count, errors) => {
  const recording = readRecording(FILE);
  const tracks = Array.from({ length: count }, (_, id) => ({ ...recording.tracks[1], id: String(id) }));
  const { replay, log } = watch({}, { ...recording, tracks });
  expect([replay.avatars.size, log.slice(4096)]).toEqual([4096, errors]);
});

it('shows no more large avatars than fit in memory, and makes room as they leave', () => {
  const rest = new Float32Array(7 * 1024).map((_, at) => Number(at % 7 === 6));
  const rig = defineRig({ names: Array(1024).fill(''), parents: Array(1024).fill(-1), rest });
  const recording = readRecording(writePoseClip({ name: '', rig, rate: 30, frames: Array(256).fill(rest) }));
  const tracks = Array.from({ length: 40 }, (_, id) => ({
    ...recording.tracks[0],
    id: String(id),
    endMs: id < 10 ? 100 : recording.durationMs,
  }));
  const { replay, log, run } = watch({}, { ...recording, tracks });
  expect([replay.avatars.size, log.at(-1)]).toEqual([36, 'error too-many-avatars']);
  run(200);
  expect(replay.avatars.size).toBe(30);
});

it('cannot be published to', () => {
  expect(() => createReplay(FILE).publish(ARM)).toThrow(/only plays/);
});

it.each([1, 4, 50])('fires the events of stays that are shorter than an update, once a lap, at speed %d', (speed) => {
  const file = writeRecording((writer) => {
    for (let shot = 0; shot < 30; shot++) {
      const startMs = 100 * shot;
      const start = { id: `shot ${shot % 7}`, peer: '', rig: ARM, meta: {}, startMs, rate: 30 };
      const track = writer.addTrack({ ...start, storage: 'lossless' });
      track.frames([armPose(0)]);
      track.event(startMs + 30, 'hit', shot);
      track.leave(startMs + 30);
    }
    writer.end(3000);
  });
  const { replay, run, log } = watch({ speed, loop: true }, file);
  const hits: number[] = [];
  replay.on('event', (_, __, shot) => hits.push(shot));
  run(6000 / speed);
  expect(hits.toSorted((a, b) => a - b)).toEqual(Array.from({ length: 60 }, (_, index) => index >> 1));
  const count = (name) => log.filter((line) => line.startsWith(name)).length;
  expect(count('join') - count('leave')).toBe(replay.avatars.size);
});

it('fires the event of a stay of no length at the very start, once', () => {
  const file = writeRecording((writer) => {
    const start = { id: 'spark', peer: '', rig: ARM, meta: {}, startMs: 0, rate: 30 };
    const track = writer.addTrack({ ...start, storage: 'lossless' });
    track.frames([armPose(0)]);
    track.event(0, 'pop', undefined);
    track.leave(0);
    writer.end(500);
  });
  const { run, log } = watch({}, file);
  run(1000);
  expect(log).toEqual(['join spark', 'event spark pop', 'leave spark']);
});

it("keeps the clock's pace when it is sampled at a moment just before its last update", () => {
  const replay = createReplay(FILE);
  for (let nowMs = 0; nowMs <= 300; nowMs += 10) {
    replay.update(nowMs);
    replay.avatars.get('a').sample(nowMs - 4);
  }
  expect(replay.timeMs).toBe(300);
});
