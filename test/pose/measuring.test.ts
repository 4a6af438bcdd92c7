import { describe, expect, it } from 'vitest';
import { blendPoses, createErrorMeter, defineRig } from '../../src/pose/index.js';
import { probedError, randomMotion, randomRig } from '../support/random-motion.js';

const limb = defineRig({
  names: ['a', 'b'],
  parents: [-1, 0],
  rest: [0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 1],
  radii: [0.5, 0],
});

describe('the error meter', () => {
  it("counts a parent's turn at its radius and at its child", () => {
    const meter = createErrorMeter(limb);
    const halfTurned = limb.rest.with(5, 1).with(6, 0);
    expect(meter.measure(limb.rest, halfTurned)).toBeCloseTo(4, 9);
    expect(meter.boneErrors[0]).toBeCloseTo(1, 6);
    expect(meter.measure(limb.rest, limb.rest.with(6, -3))).toBe(0);
  });

  it.each([false, true])('is never below what three.js finds, and close to it (scaled: %s)', (scaling) => {
    const rig = randomRig(8, 12, { radii: true, restScales: scaling });
    const meter = createErrorMeter(rig);
    const poses = randomMotion(rig, 8, 30, { scaling });
    poses.slice(1).forEach((pose, i) => {
      const ratio = meter.measure(pose, poses[i]!) / probedError(rig, pose, poses[i]!);
      expect(ratio).toBeGreaterThan(1 - 1e-9);
      expect(ratio).toBeLessThan(scaling ? 1.2 : 1.08);
    });
  });
});

describe('blending', () => {
  it('turns the short way, and extrapolates positions', () => {
    const to = Float32Array.of(1, 0, 0, 0, 0, -Math.sin(0.5), -Math.cos(0.5), 2, 0, 0, 0, 0, 0, -1);
    const out = new Float32Array(14);
    blendPoses(limb, limb.rest, to, 0.5, out);
    expect(out[5]).toBeCloseTo(Math.sin(0.25), 6);
    expect([out[0], out[13]]).toEqual([0.5, 1]);
    blendPoses(limb, limb.rest, to, 3, out);
    expect(out[0]).toBe(3);
  });
});
