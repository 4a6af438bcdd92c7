import fc from 'fast-check';
import { createEncoder, createErrorMeter, defineRig, type Rig } from 'posewire/codec';
import { Quaternion, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { loadFixtures } from '../../fixtures/index.js';
import { AWKWARD_ROTATIONS, probedError, randomMotion, randomRig } from '../support/random-motion.js';
import { meanBytes, roundTrip } from './round-trip.js';

const seeds = fc.integer({ min: 0, max: 1e9 });
const bounds = fc.constantFrom(0.0001, 0.00037, 0.001, 0.005, 0.05);
const runs = (numRuns: number) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: numRuns * Number(process.env.RUNS ?? 1),
  endOnFailure: true,
});

function expectWithinBound(rig: Rig, poses: Float32Array[], maxError: number) {
  const meter = createErrorMeter(rig);
  const trips = roundTrip(rig, poses, { maxError });
  const errors = trips.map(({ pose, shown }) => Math.max(probedError(rig, pose, shown), meter.measure(pose, shown)));
  expect(Math.max(...errors)).toBeLessThanOrEqual(maxError);
  return trips;
}

const arm = (extra = {}) =>
  defineRig({
    names: ['root', 'arm', 'hand'],
    parents: [-1, 0, 1],
    rest: [0, 0, 0, 0, 0, 0, 1, 0, 0.4, 0, 0, 0, 0, 1, 0, 0.3, 0, 0, 0, 0, 1],
    ...extra,
  });

function changed(rig: Rig, at: number, values: number[]) {
  const pose = rig.rest.slice();
  pose.set(values, at);
  return pose;
}

describe('the predictive bound', () => {
  it('holds on random rigs through glitches, stretching and far teleports', () => {
    const holds = fc.property(
      seeds,
      fc.integer({ min: 1, max: 80 }),
      bounds,
      fc.boolean(),
      (seed, bones, maxError, radii) => {
        const rig = randomRig(seed, bones, { radii });
        expectWithinBound(
          rig,
          randomMotion(rig, seed, 40, { wild: true, reach: Math.min(2000, 3.9e6 * maxError) }),
          maxError,
        );
      },
    );
    fc.assert(holds, runs(60));
  });

  it('holds along a chain of 1,024 bones', () => {
    for (const maxError of [0.0001, 0.05]) {
      const rig = randomRig(7, 1024, { chain: true });
      expectWithinBound(rig, randomMotion(rig, 7, 12, { wild: true, reach: 300 }), maxError);
    }
  });

  it('holds under even, uneven, mirrored and zero scale', () => {
    const holds = fc.property(
      seeds,
      fc.integer({ min: 1, max: 30 }),
      bounds,
      fc.boolean(),
      (seed, bones, maxError, restScales) => {
        const rig = randomRig(seed, bones, { scales: true, restScales, radii: seed % 2 });
        expectWithinBound(rig, randomMotion(rig, seed, 40, { wild: seed % 3 === 0, scaling: true }), maxError);
      },
    );
    fc.assert(holds, runs(50));
  });

  it('holds for every pair of awkward rotations', () => {
    const rig = arm();
    const poses = AWKWARD_ROTATIONS.flatMap((a) =>
      AWKWARD_ROTATIONS.map((b) => changed(rig, 3, [...a, 0, 0.4, 0, ...b])),
    );
    for (const maxError of [0.0001, 0.001, 0.05]) expectWithinBound(rig, poses, maxError);
  });

  it('holds on the fixtures, in at most 60 bytes an update', () => {
    const sizes = loadFixtures().map(({ rig, frames }) =>
      meanBytes(expectWithinBound(rig, frames.slice(0, 90), 0.001)),
    );
    expect(sizes.reduce((sum, size) => sum + size) / sizes.length).toBeLessThanOrEqual(60);
  });

  it('holds at the end of the range, and throws just past it', () => {
    const rig = arm();
    for (const maxError of [0.0001, 0.001, 0.05]) {
      const edge = 4e6 * maxError;
      const poses = Array.from({ length: 60 }, (_, i) => {
        const near = edge * (0.9999 - i * 1.37e-6);
        return changed(rig, 7 * (i % 3), [near, -near, near]);
      });
      expectWithinBound(rig, poses, maxError);
      const tooFar = changed(rig, 7, [1.001 * edge]);
      expect(() => createEncoder(rig, { maxError }).encode(tooFar)).toThrow(/"arm".*out of range/);
    }
  });

  it('holds for a giant and a very long sword, and throws when float32 cannot', () => {
    const rig = arm({ scales: true });
    const poses = randomMotion(rig, 3, 30);
    poses.forEach((pose, i) => pose.fill(1 + (199 * i) / 29, rig.scaleOffset, rig.scaleOffset + 3));
    expectWithinBound(rig, poses, 0.001);
    const sword = arm({ radii: [0.03, 0.03, 1000] });
    expectWithinBound(sword, randomMotion(sword, 3, 30, { wild: true }), 0.001);
    expect(() => createEncoder(rig).encode(changed(rig, rig.scaleOffset + 6, [1e12]))).toThrow(/"hand".*out of range/);
  });

  it('goes back to small packets after a bone has shrunk again', () => {
    const rig = randomRig(5, 20, { scales: true });
    const plain = randomMotion(rig, 5, 200);
    const grown = plain.map((pose, i) => pose.slice().fill(i < 10 ? 30 : 1, rig.scaleOffset, rig.scaleOffset + 3));
    const lateBytes = (poses: Float32Array[]) => meanBytes(roundTrip(rig, poses).slice(100));
    expect(lateBytes(grown)).toBeLessThan(1.05 * lateBytes(plain));
  });
});

describe('predictive poses at rest and in slow motion', () => {
  it('gives the same pose again, in at most 5 bytes, whatever the rig', () => {
    for (const bones of [1, 72, 1024]) {
      const rig = randomRig(bones, bones, { scales: true, weights: 5 });
      const poses = randomMotion(rig, 2, 6, { wild: true });
      const trips = roundTrip(rig, [...poses, ...Array(8).fill(poses[5])]);
      for (const { packet, shown } of trips.slice(6)) {
        expect(shown).toEqual(trips[5]!.shown);
        expect(packet.length).toBeLessThanOrEqual(5);
      }
    }
  });

  it('keeps a resting body still while one finger moves and quaternions flip', () => {
    const { rig, frames } = loadFixtures()[0]!;
    const finger = rig.names.indexOf('leftIndexEnd');
    const poses = Array.from({ length: 40 }, (_, i) => {
      const pose = frames[50]!.map((value, at) => (i % 2 && at % 7 >= 3 ? -value : value));
      new Quaternion().setFromAxisAngle(new Vector3(1, 0, 0), i / 20).toArray(pose, 7 * finger + 3);
      return pose;
    });
    const body = roundTrip(rig, poses).map(({ shown }) => shown.fill(0, 7 * finger, 7 * finger + 7));
    for (const shown of body.slice(2)) expect(shown).toEqual(body[1]);
  });

  it('moves a slowly turning arm in steps under the bound, and never backwards', () => {
    const rig = arm();
    const axis = new Vector3(0, 0, 1);
    const poses = Array.from({ length: 400 }, (_, i) =>
      changed(rig, 10, [...new Quaternion().setFromAxisAngle(axis, i * 2e-4)]),
    );
    const trips = roundTrip(rig, poses);
    trips.slice(1).forEach(({ shown }, i) => {
      expect(probedError(rig, trips[i]!.shown, shown)).toBeLessThan(0.001);
      expect(shown[12]).toBeGreaterThanOrEqual(trips[i]!.shown[12]!);
    });
  });
});

describe.each(['predictive', 'delta'] as const)('scales and weights in %s', (codec) => {
  it('cost nothing while they do not change', () => {
    const plain = randomRig(4, 40);
    const rich = randomRig(4, 40, { scales: true, weights: 52 });
    const poses = randomMotion(plain, 4, 90);
    const extended = poses.map((pose) => Float32Array.from(rich.rest, (value, at) => pose[at] ?? value));
    expect(meanBytes(roundTrip(rich, extended, { codec }))).toBeLessThan(
      meanBytes(roundTrip(plain, poses, { codec })) + 0.1,
    );
  });

  it('arrive, weights within half a step', () => {
    const rig = randomRig(6, 10, { scales: true, weights: 4 });
    for (const { pose, shown } of roundTrip(rig, randomMotion(rig, 6, 70, { scaling: true }), { codec })) {
      expect(probedError(rig, pose, shown)).toBeLessThan(codec === 'delta' ? 0.003 : 0.001);
      for (let at = rig.weightOffset; at < rig.poseLength; at++) {
        expect(Math.abs(shown[at]! - pose[at]!)).toBeLessThanOrEqual(1 / 512);
      }
    }
  });
});
