import { deflateSync } from 'fflate';
import { createDecoder, createEncoder, createErrorMeter, defineRig, isKeyframe } from 'posewire/codec';
import { Euler, Quaternion, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { loadFixture, loadFixtures } from '../../fixtures/index.js';
import { AWKWARD_ROTATIONS, probedError, randomMotion, randomRig } from '../support/random-motion.js';
import { meanBytes, roundTrip } from './round-trip.js';

const codec = 'delta';
const single = defineRig({ names: ['prop'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1], radii: [1] });
const worst = (rig, trips) => {
  const meter = createErrorMeter(rig);
  return Math.max(...trips.map(({ pose, shown }) => meter.measure(pose, shown)));
};

describe('the delta codec', () => {
  it('takes at most a third of raw on the fixtures, within 3 mm', () => {
    const sizes = loadFixtures().map(({ rig, frames }) => {
      const trips = roundTrip(rig, frames.slice(0, 120), { codec });
      expect(worst(rig, trips)).toBeLessThan(0.003);
      return meanBytes(trips);
    });
    expect(sizes.reduce((sum, size) => sum + size) / sizes.length).toBeLessThanOrEqual(665);
  });

  it.each([0, 90, 179.9, 180, -90, 233])('is as exact 1 km out, heading %d°, even in keyframes', (degrees) => {
    const { rig, frames } = loadFixture('roll');
    const heading = new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), (degrees * Math.PI) / 180);
    const moved = frames.map((frame) => {
      const pose = frame.slice();
      new Vector3()
        .fromArray(pose)
        .applyQuaternion(heading)
        .add(new Vector3(1000.123, 0, -999.9))
        .toArray(pose);
      new Quaternion().fromArray(pose, 3).premultiply(heading).toArray(pose, 3);
      return pose;
    });
    expect(worst(rig, roundTrip(rig, moved, { codec, keyframeInterval: 2 }))).toBeLessThan(0.0015);
  });

  it('rebuilds the right rotation at and around a pitch of ±90°, whatever the length of the quaternion', () => {
    const nearPoles = [-1, 1].flatMap((side) =>
      [0, 1e-7, 1e-5, 1e-3, -1e-4].map((off) => [
        ...new Quaternion().setFromEuler(new Euler(0.7, side * (Math.PI / 2 - off), -2.1)),
      ]),
    );
    const poses = [...nearPoles, ...AWKWARD_ROTATIONS].flatMap((q) =>
      [1, 0.999999, -2].map((length) => Float32Array.of(0, 0, 0, ...q.map((part) => part * length))),
    );
    for (const { pose, shown } of roundTrip(single, poses, { codec }))
      expect(probedError(single, pose, shown)).toBeLessThan(0.001);
  });

  it('does not drift, however long a bone spins with no keyframe', () => {
    const poses = Array.from({ length: 4000 }, (_, i) =>
      Float32Array.of(i * 3e-5, 0, 0, 0, 0, Math.sin(i * 0.7), Math.cos(i * 0.7)),
    );
    expect(worst(single, roundTrip(single, poses, { codec, keyframeInterval: Infinity }).slice(1))).toBeLessThan(
      0.0002,
    );
  });

  it('sends noise below its threshold as nothing', () => {
    const { rig, frames } = loadFixture('walk');
    const poses = Array.from({ length: 10 }, (_, i) => frames[3]!.map((value, at) => value + 1e-7 * Math.sin(i + at)));
    const trips = roundTrip(rig, poses, { codec });
    expect(trips[9]!.shown).toEqual(trips[3]!.shown);
    expect(trips[9]!.packet.length).toBeLessThan(40);
  });

  it('follows the keyframe interval, and shrinks on a grid', () => {
    const { rig, frames } = loadFixture('run');
    const trips = roundTrip(rig, frames, { codec, keyframeInterval: 7 });
    expect(trips.map(({ packet }) => isKeyframe(packet))).toEqual(frames.map((_, i) => i % 7 === 0));
    const snapped = roundTrip(rig, frames, { codec, keyframeInterval: 7, grid: 2 ** -14 });
    expect(meanBytes(snapped)).toBeLessThan(0.9 * meanBytes(trips));
    expect(worst(rig, snapped)).toBeLessThan(0.003);
  });

  it.each([1, 2, 1024])('carries a wild rig of %d bones', (bones) => {
    const rig = randomRig(bones, bones);
    expect(worst(rig, roundTrip(rig, randomMotion(rig, 1, 12, { wild: true, reach: 1000 }), { codec }))).toBeLessThan(
      0.003,
    );
  });

  it('refuses a body that inflates to another size, or to NaN', () => {
    const header = createEncoder(single, { codec }).encode(single.rest).subarray(0, 10);
    const decode = (plain: Uint8Array) => {
      const packed = deflateSync(plain);
      return createDecoder(single).decode(
        Uint8Array.of(...header, packed.length, 0, 0, ...packed),
        new Float32Array(7),
      );
    };
    expect(decode(new Uint8Array(36)).ok).toBe(true);
    for (const plain of [new Uint8Array(35), new Uint8Array(37), new Uint8Array(9000), new Uint8Array(36).fill(255)]) {
      expect(decode(plain)).toEqual({ ok: false, code: 'malformed' });
    }
  });
});

it('refuses a value so large that extrapolating from it would overflow', () => {
  const keyframe = createEncoder(single, { codec }).encode(single.rest);
  const withX = (x: number) => {
    const plain = Buffer.alloc(6 * 6);
    plain.writeFloatLE(x, 2 * 6);
    const body = deflateSync(plain);
    const packet = Uint8Array.of(...keyframe.subarray(0, 10), body.length, 0, 0, ...body);
    return createDecoder(single).decode(packet, new Float32Array(7));
  };
  expect([withX(1e30), withX(3e38)]).toEqual([
    { ok: true, sequence: 0 },
    { ok: false, code: 'malformed' },
  ]);
  const far = { names: ['prop'], parents: [-1], rest: [3e38, 0, 0, 0, 0, 0, 1] };
  expect(() => defineRig(far)).toThrow(/rest\[0\].*beyond ±1e30/);
});
