import { defineRig } from 'posewire/codec';
import { readRecording, sampleTrack } from 'posewire/recording';
import { createRecorder, createReplay, createReplayBuffer } from 'posewire/replay';
import { describe, expect, it } from 'vitest';
import { ARM, armPose } from '../../bench/recording/sample-room.js';
import { createPair, errorOf, shownPose, startRecording } from './recorded-lobby.js';

const posesOf = ({ rig, frameCount, openPoses }) => {
  const read = openPoses();
  return Array.from({ length: frameCount }, (_, frame) => read(frame, rig.rest.slice()));
};

describe('a recorder', () => {
  it.each([
    ['a clean link', {}],
    ['a bad one', { delivery: 'lossy', conditions: { latencyMs: 100, jitterMs: 30, loss: 0.05 } }],
  ])('keeps local and remote avatars, at their true pace, over %s', (_, settings) => {
    const { lobby, here } = createPair(settings);
    lobby.run(3000);
    const { stop, recorder } = startRecording(here.room);
    lobby.run(4000);
    const file = stop();
    const { tracks, ending } = readRecording(file);
    expect([ending, recorder.bytes]).toEqual(['complete', file.length]);
    expect(tracks.map(({ metas }) => metas[0].meta.name).sort()).toEqual(['here', 'there']);
    for (const track of tracks) {
      const poses = posesOf(track);
      expect(poses.length).toBeGreaterThan(80);
      expect(Math.max(...poses.map(errorOf))).toBeLessThan(track.metas[0].meta.name === 'here' ? 0.0015 : 0.003);
      // The first frame may be the second, held back to the start.
      const lagsMs = poses.map((pose, frame) => track.timeMsOf(frame) - 1000 * pose[0]).slice(1);
      expect(Math.max(...lagsMs.slice(1).map((lagMs, k) => Math.abs(lagMs - lagsMs[k])))).toBeLessThan(8);
    }
  });

  it.each(['here', 'there'])('keeps all that the avatar %s does', (who) => {
    const pair = createPair();
    const { lobby, here, [who]: actor } = pair;
    const { stop } = startRecording(here.room);
    const ball = defineRig({ names: ['ball'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1] });
    const steps = [
      () => actor.me.emit('shot', { power: 3 }, lobby.nowMs),
      () => actor.me.teleport(),
      () => actor.me.setMeta({ name: who, hat: true }),
      () => (actor.parent = { anchor: 'lift' }),
      () => (actor.me.setRig(ball), (actor.poseAt = () => ball.rest)),
      () => (actor.me.unpublish(), (actor.gone = true)),
      () => {},
    ];
    for (const step of steps) {
      lobby.run(1000);
      step();
    }
    const [arm, swapped] = readRecording(stop()).tracks.filter(({ id }) => id === actor.me.id);
    const seconds = (timeMs) => Number((timeMs / 1000).toFixed(0));
    expect(arm.events.map((event) => [seconds(event.timeMs), event.name, event.data])).toEqual([
      [1, 'shot', { power: 3 }],
    ]);
    expect([...arm.teleports].map((frame) => seconds(arm.timeMsOf(frame)))).toEqual([2]);
    expect(arm.metas.map(({ timeMs, meta }) => [seconds(timeMs), meta.hat])).toEqual([
      [0, undefined],
      [3, true],
    ]);
    expect(arm.parents.map(({ frame, parent }) => [seconds(arm.timeMsOf(frame)), parent])).toEqual([
      [0, null],
      [4, { anchor: 'lift' }],
    ]);
    expect([seconds(arm.endMs), swapped.rig.names, seconds(swapped.endMs)]).toEqual([5, ['ball'], 6]);
    expect(swapped.startMs).toBe(arm.endMs);
  });

  it('records one avatar, by its id or by a test', () => {
    const { lobby, here, there } = createPair();
    const takes = [here.me.id, ({ local }) => !local].map((avatar) => startRecording(here.room, { avatar }));
    lobby.run(1000);
    expect(takes.map(({ stop }) => readRecording(stop()).tracks.map(({ id }) => id))).toEqual([
      [here.me.id],
      [there.me.id],
    ]);
  });

  it('holds a still avatar until it moves, with no slow drift towards its next pose', () => {
    const { lobby, here } = createPair();
    here.poseAt = (nowMs) => armPose(nowMs < 2900 ? 0 : 1);
    const { stop } = startRecording(here.room, { avatar: here.me.id });
    lobby.run(3200);
    const xs = sampleTrack(readRecording(stop()).tracks[0], 10).frames.map((pose) => Math.abs(pose[0]));
    expect(Math.max(...xs.slice(0, 29))).toBeLessThan(0.002);
  });

  it.each(['here', 'there'])(
    'has everybody from the start, though %s stands still, and a newcomer from then',
    (who) => {
      const pair = createPair();
      const { lobby, here } = pair;
      pair[who].poseAt = () => armPose(1);
      lobby.run(3300);
      const { stop } = startRecording(here.room);
      lobby.run(500);
      here.room.publish(ARM, { meta: { name: 'new' } }).send(armPose(2), lobby.nowMs);
      lobby.run(2000);
      const recording = readRecording(stop());
      const startOf = (name) => recording.tracks.find(({ metas }) => metas[0].meta.name === name).startMs;
      expect([startOf('here'), startOf('there')]).toEqual([0, 0]);
      expect(startOf('new')).toBeGreaterThan(450);

      const replay = createReplay(recording, { loop: true });
      const left: unknown[] = [];
      replay.on('leave', ({ meta }) => left.push(meta.name));
      for (let nowMs = 0; nowMs < 6000; nowMs += 16) replay.update(nowMs);
      expect(left).toEqual(['new', 'new']);
    },
  );

  it('has written a readable file after every chunk', () => {
    const { lobby, here } = createPair();
    const { chunks } = startRecording(here.room, { avatar: here.me.id });
    lobby.run(1000);
    const torn = Buffer.concat(chunks).subarray(0, -3);
    expect(readRecording(torn)).toMatchObject({
      ending: 'cut-short',
      tracks: [{ frameCount: chunks.length - 4 }],
    });
  });

  it('stops and tells the room when the sink fails, and the game goes on', () => {
    const { lobby, here, there } = createPair();
    const errors = [];
    here.room.on('error', (error) => errors.push(error.message));
    let calls = 0;
    const write = () => {
      if (++calls > 10) throw new Error('disk full');
    };
    const recorder = createRecorder(here.room, { write });
    lobby.run(2000);
    recorder.stop();
    expect([calls, recorder.error.message, errors]).toEqual([11, 'disk full', [expect.stringContaining('disk full')]]);
    expect(shownPose(there.room.avatars.get(here.me.id), lobby.nowMs)[0]).toBeGreaterThan(1.8);
  });

  it('can be stopped from inside any write, and leaves a whole file', () => {
    for (let last = 2; last < 12; last++) {
      const { lobby, here } = createPair();
      const chunks = [];
      const recorder = createRecorder(here.room, {
        write(chunk) {
          if (chunks.length + 1 === last) recorder.stop();
          chunks.push(chunk);
        },
      });
      lobby.run(1000);
      expect(readRecording(Buffer.concat(chunks)).ending).toBe('complete');
      expect(chunks.length).toBeLessThan(last + 5);
    }
  });

  it('says so when the last write fails', () => {
    const { lobby, here } = createPair();
    let isFull = false;
    const write = () => {
      if (isFull) throw new Error('disk full');
    };
    const recorder = createRecorder(here.room, { write });
    lobby.run(500);
    isFull = true;
    expect(() => recorder.stop()).toThrow('disk full');
    expect(recorder.error.message).toBe('disk full');
  });

  it('leaves out what an avatar emits while the filter excludes it', () => {
    const { lobby, here } = createPair();
    const { stop } = startRecording(here.room, { avatar: ({ local, meta }) => local && !meta.hidden });
    for (const name of ['before', 'private', 'after']) {
      here.me.setMeta({ hidden: name === 'private' });
      lobby.run(200);
      here.me.emit(name, undefined, lobby.nowMs);
      lobby.run(200);
    }
    const { tracks } = readRecording(stop());
    expect(tracks.map(({ events }) => events.map(({ name }) => name))).toEqual([['before'], ['after']]);
  });

  it('names a wrong argument', () => {
    const { room } = createPair().here;
    expect(() => createRecorder(room, {})).toThrow(/write/);
    expect(() => createRecorder({}, { write() {} })).toThrow(/room/);
    expect(() => createRecorder(room, { write() {}, maxError: 5 })).toThrow(/maxError/);
    expect(() => createReplayBuffer(room, {})).toThrow(/seconds/);
  });
});

describe('a replay buffer', () => {
  it('saves exactly the last seconds, with everyone there from the start, and stays the same size', () => {
    const { lobby, here, there } = createPair();
    there.poseAt = () => armPose(7);
    const buffer = createReplayBuffer(here.room, { seconds: 5 });
    lobby.run(10_000);
    const early = buffer.bytes;
    here.me.emit('old', undefined, lobby.nowMs);
    lobby.run(89_300);
    here.me.emit('new', undefined, lobby.nowMs);
    lobby.run(1000);
    expect(buffer.bytes).toBeLessThan(1.5 * early);

    const recording = readRecording(buffer.save());
    expect(recording.durationMs).toBeCloseTo(5000, 3);
    const mine = recording.tracks.find(({ id }) => id === here.me.id);
    expect(mine.events.map(({ name }) => name)).toEqual(['new']);
    expect(Math.max(...posesOf(mine).map(errorOf))).toBeLessThan(0.004);
    const replay = createReplay(recording);
    replay.update(0);
    expect([...replay.avatars.values()].map((avatar) => shownPose(avatar, 0)[0].toFixed(0))).toEqual(['95', '7']);
    expect(readRecording(buffer.save(2)).durationMs).toBeCloseTo(2000, 3);
  });

  it('forgets avatars that left before its window', () => {
    const { lobby, here, there } = createPair();
    const buffer = createReplayBuffer(here.room, { seconds: 2 });
    lobby.run(1000);
    there.room.close();
    there.gone = true;
    lobby.run(1000);
    expect(readRecording(buffer.save()).tracks).toHaveLength(2);
    lobby.run(2000);
    expect(readRecording(buffer.save()).tracks).toHaveLength(1);
  });

  it("still saves what it kept after an avatar's first pose could not be coded", () => {
    const { lobby, here } = createPair();
    const errors = [];
    here.room.on('error', (error) => errors.push(error));
    const buffer = createReplayBuffer(here.room, { seconds: 5 });
    lobby.run(3000);
    here.room.publish(ARM, { codec: 'delta' }).send(armPose(0).with(0, 1e12), lobby.nowMs, null);
    lobby.run(100);
    expect(errors).toHaveLength(1);
    expect(readRecording(buffer.save()).tracks).toHaveLength(2);
  });

  it('keeps less than it was asked to rather than pass maxBytes', () => {
    const { lobby, here } = createPair();
    const buffer = createReplayBuffer(here.room, { seconds: 60, maxBytes: 200_000 });
    lobby.run(40_000);
    expect(buffer.bytes).toBeLessThan(220_000);
    const { durationMs } = readRecording(buffer.save());
    expect(durationMs > 5000 && durationMs < 15_000).toBe(true);
  });
});
