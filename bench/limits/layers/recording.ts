import assert from 'node:assert/strict';
import type { Rig } from 'posewire/codec';
import { type PoseClip, readPoseClip, readRecording, sampleTrack, writePoseClip } from 'posewire/recording';
import { createRecorder, createReplay } from 'posewire/replay';
import { createBroadcastRoom } from 'posewire/room';
import { type Attempt, type Limit, topUp } from '../limit.js';
import { chain, isNear, json, stir, text } from '../samples.js';

const small = chain();
const pose = stir(small);

const clip = (change: (size: number) => Partial<PoseClip>) => (): Attempt => (size) => {
  const written = { name: 'wave', rig: small, rate: 30, frames: [pose, pose], meta: {}, ...change(size) };
  assert.deepEqual(readPoseClip(writePoseClip(written)), { ...written, warning: undefined });
};

/** Records avatars that each stay for one pose. At a limit the file must still be sound, up to that avatar. */
const recording = (rigOf: (index: number) => Rig) => (): Attempt => {
  const room = createBroadcastRoom({ send: () => {} });
  const chunks: Uint8Array[] = [];
  const recorder = createRecorder(room, { write: (chunk) => chunks.push(chunk) });
  let recorded = 0;
  return (count) => {
    for (; recorded < count; recorded++) {
      const rig = rigOf(recorded);
      const me = room.publish(rig);
      me.send(rig.rest, recorded);
      me.unpublish();
      room.update(recorded);
      if (recorder.error) throw recorder.error;
    }
    const { tracks } = readRecording(Buffer.concat(chunks));
    assert.equal(tracks.length, recorded);
    const last = tracks.at(-1)!;
    assert(isNear(last.rig, last.rig.rest, last.openPoses()(0, stir(last.rig))));
  };
};

export const limits: Limit[] = [
  { what: 'bytes of an id', most: 1024, refusal: /id .* 1024/, open: clip((size) => ({ name: text(size) })) },
  { what: 'bytes of meta', most: 65_536, refusal: /meta .* 65536/, open: clip((size) => ({ meta: json(size) })) },
  { what: 'frames a second', most: 100_000, refusal: /rate .* 100000/, open: clip((rate) => ({ rate })) },
  { what: 'tracks', most: 65_536, refusal: /too-large .* 65536 tracks/, open: recording(() => small) },
  { what: 'rigs', most: 4096, refusal: /too-large .* 4096 rigs/, open: recording(() => chain()) },
  {
    what: 'largest rigs, in 32 MiB',
    most: 58,
    refusal: /too-large .* 33554432 bytes of rigs/,
    open: recording(() => chain({ bones: 1024, weights: 1024, nameBytes: 255, scales: true })),
  },
  {
    what: 'speed of a replay',
    most: 1000,
    refusal: /speed .* 1000/,
    open: () => (speed) => {
      const frames = topUp([], 3000, () => pose);
      const replay = createReplay(writePoseClip({ name: 'wave', rig: small, rate: 30, frames }), { speed });
      for (const nowMs of [0, 50]) replay.update(nowMs);
      assert.equal(replay.timeMs, 50 * speed);
    },
  },
  {
    what: 'frames of 72 bones unpacked at once, in 512 MiB',
    most: Math.floor(2 ** 27 / (72 * 7)),
    refusal: /too-large .* 266305 frames/,
    open() {
      const rig = chain({ bones: 72 });
      const frames = [stir(rig), stir(rig)];
      const [track] = readRecording(writePoseClip({ name: 'slow', rig, rate: 0.1, frames })).tracks;
      return (count) => assert.equal(sampleTrack(track!, (count - 1) / 10).frames.length, count);
    },
  },
];
