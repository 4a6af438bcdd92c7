import { createDecoder, createEncoder } from 'posewire/codec';
import { describe, expect, it } from 'vitest';
import { fuzz as fuzzPackets } from '../../bench/fuzz/pose-packets.js';
import { randomMotion, randomRig } from '../support/random-motion.js';
import { roundTrip } from './round-trip.js';

const rig = randomRig(2, 6, { scales: true, weights: 2 });
const poses = randomMotion(rig, 2, 24, { wild: true, scaling: true });

describe.each(['predictive', 'delta'] as const)('%s', (codec) => {
  it.each(['ordered', 'acked', 'lossy'] as const)(
    'refuses every truncation and a trailing byte, and changes nothing: %s',
    (delivery) => {
      const decoder = createDecoder(rig);
      const out = new Float32Array(rig.poseLength);
      for (const { packet, shown } of roundTrip(rig, [...poses, poses[23]!], { codec, delivery })) {
        const cut = Array.from(packet, (_, length) => packet.subarray(0, length));
        const before = out.slice();
        const results = [...cut, ...[0, 1, 255].map((byte) => Uint8Array.of(...packet, byte))].map((bad) =>
          decoder.decode(bad, out),
        );
        expect(results.filter((result) => result.ok || result.code !== 'malformed')).toEqual([]);
        expect(out).toEqual(before);
        expect(decoder.decode(packet, out).ok).toBe(true);
        expect(out).toEqual(shown);
      }
    },
  );

  it('names a keyframe for another rig or version', () => {
    const packet = createEncoder(rig, { codec }).encode(poses[0]!);
    const out = new Float32Array(rig.poseLength);
    const other = randomRig(3, 6, { scales: true, weights: 2 });
    expect(createDecoder(other).decode(packet, out)).toEqual({ ok: false, code: 'wrong-rig' });
    packet[2]! += 16;
    expect(createDecoder(rig).decode(packet, out)).toEqual({ ok: false, code: 'wrong-version' });
  });

  it('reads a Buffer or a view in the middle of other bytes, and keeps neither', () => {
    const decoder = createDecoder(rig);
    const out = new Float32Array(rig.poseLength);
    const socketBuffer = Buffer.alloc(4096);
    for (const { packet, shown } of roundTrip(rig, poses, { codec })) {
      socketBuffer.fill(0xa5).set(packet, 3);
      decoder.decode(socketBuffer.subarray(3, 3 + packet.length), out);
      expect(out).toEqual(shown);
    }
  });

  it('throws on a bad pose, names the place, and carries on as if it had never seen it', () => {
    const encoder = createEncoder(rig, { codec });
    const spoil = (pose: Float32Array, at: number, values: number[]) => pose.map((value, i) => values[i - at] ?? value);
    for (const { pose, packet } of roundTrip(rig, poses, { codec })) {
      const cases: [Float32Array, RegExp][] = [
        [spoil(pose, 22, [NaN]), /NaN in the position of bone "bone3"/],
        [spoil(pose, 39, [Infinity]), /Infinity in the rotation of bone "bone5"/],
        [spoil(pose, 17, [0, 0, 0, 0]), /zero quaternion for bone "bone2"/],
        [spoil(pose, rig.scaleOffset + 4, [NaN]), /scale of bone "bone1"/],
        [spoil(pose, rig.weightOffset + 1, [NaN]), /weight "weight1"/],
        [spoil(pose, 0, [3e38]), /bone0|1e30/],
        [pose.subarray(1), /length 62.*got length 61/],
      ];
      for (const [bad, message] of cases) expect(() => encoder.encode(bad)).toThrow(message);
      expect(encoder.encode(pose)).toEqual(packet);
    }
  });
});

it('names a wrong argument', () => {
  const cases: [() => unknown, RegExp][] = [
    [() => createEncoder({} as never), /defineRig/],
    [() => createEncoder(rig, { maxError: 0.000099 }), /maxError/],
    [() => createEncoder(rig, { maxError: 0.051 }), /maxError/],
    [() => createEncoder(rig, { codec: 'zip' as never }), /codec.*"predictive", "delta"/],
    [() => createEncoder(rig, { delivery: 'udp' as never }), /delivery/],
    [() => createEncoder(rig, { delivery: 'lossy', keyframeInterval: 64 }), /keyframeInterval/],
    [() => createEncoder(rig, { grid: -1 }), /grid/],
    [() => createEncoder(rig).encode(undefined as never), /pose must have length/],
    [() => createDecoder(rig).decode('text' as never, rig.rest.slice()), /packet must be a Uint8Array/],
    [() => createDecoder(rig).decode(new Uint8Array(3), new Float32Array(3)), /out must have length 62/],
  ];
  for (const [misuse, message] of cases) expect(misuse).toThrow(message);
});

it('reads the packet inside a repeat no further than its length', () => {
  const packet = Uint8Array.of(0x37, 0, 1, 0x20, 0x2e, 0xda, 0x77, 0xed, 0x6d);
  expect(createDecoder(rig).decode(packet, rig.rest.slice())).toEqual({ ok: false, code: 'malformed' });
});

it('survives fuzzed packets', () => {
  expect(() => fuzzPackets(1, 12_000)).not.toThrow();
});
