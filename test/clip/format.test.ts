import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { ByteWriter, deflate } from '../../src/bits/index.js';
import { CLIP_LIMITS, decodeClip, defineClip, isClipHash, MOVE, WEIGHT } from '../../src/clip/index.js';
import { playing, poseOf, randomClip } from '../support/random-clips.js';
import { randomRig } from '../support/random-motion.js';

const rig = randomRig(1, 12, { scales: true, weights: 2 });
const clip = randomClip(rig, 1);
const ramp = { duration: 1, times: [0, 1], stepBits: [15, 13, 13, 11] };

it('names a clip by the SHA-256 of its bytes, which it copies', () => {
  expect(clip.hash).toBe(2 ** 48 + createHash('sha256').update(clip.bytes).digest().readUIntBE(0, 6));
  expect([isClipHash(clip.hash), isClipHash(rig.hash)]).toEqual([true, false]);
  const received = Buffer.from(clip.bytes);
  const copy = decodeClip(received);
  received.fill(0);
  expect(copy).toEqual(clip);
});

it('refuses every truncation, and a trailing byte', () => {
  for (let length = 0; length < clip.bytes.length; length++)
    expect(decodeClip(clip.bytes.subarray(0, length))).toBeUndefined();
  expect(decodeClip(Uint8Array.of(...clip.bytes, 0))).toBeUndefined();
});

it.each([
  ['a value that is no number', { tracks: [{ kind: WEIGHT, index: 0, values: [0, NaN] }] }],
  ['a value out of range', { tracks: [{ kind: WEIGHT, index: 0, values: [0, 1e7] }] }],
  ['keys out of order', { times: [1, 0], tracks: [] }],
  ['no end', { duration: Infinity, tracks: [] }],
])('defines no clip with %s', (_, fault) => {
  expect(defineClip({ ...ramp, ...fault })).toBeUndefined();
});

it('refuses a few bytes that would take more memory than a clip may', () => {
  const moving = (trackCount: number) => {
    const plain = new ByteWriter()
      .f64(1)
      .varint(1000)
      .varint(trackCount)
      .bytes(new Uint8Array(4 + 4 * 1000));
    for (let track = 0; track < trackCount; track++) plain.u8(0).u8(1);
    plain.bytes(new Uint8Array(3 * 1000 * trackCount));
    return new ByteWriter().u8(1).varint(plain.length).blob(deflate(plain.view())).take();
  };
  expect(decodeClip(moving(200)).memoryBytes).toBeLessThan(CLIP_LIMITS.memoryBytes);
  expect(moving(300).length).toBeLessThan(5000);
  expect(decodeClip(moving(300))).toBeUndefined();
});

it('jumps at two keys with one time', () => {
  const tracks = [{ kind: WEIGHT, index: 0, values: [0, 0, 1, 1] }];
  const step = defineClip({ ...ramp, times: [0, 0.5, 0.5, 1], tracks });
  expect([0.499, 0.5].map((time) => poseOf(rig, [playing(step, time)])[rig.weightOffset])).toEqual([0, 1]);
});

it('moves no root, and nothing that the rig lacks', () => {
  const tracks = [0, 12, 1023].map((index) => ({ kind: MOVE, index, values: [5, 5, 5, 6, 6, 6] }));
  const hostile = defineClip({ ...ramp, tracks: [...tracks, { kind: WEIGHT, index: 2, values: [1, 2] }] });
  expect(poseOf(rig, [playing(hostile, 0.5)])).toEqual(rig.rest);
});
