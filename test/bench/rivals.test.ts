import { describe, expect, it } from 'vitest';
import { smallestThreeCodings, wideRotationCodings } from '../../bench/rivals/bit-packing.js';
import { drawChart } from '../../bench/rivals/chart.js';
import { colyseusCodings } from '../../bench/rivals/colyseus.js';
import { holdContest, PREDICTIVE } from '../../bench/rivals/contest.js';
import { expGolombCodings } from '../../bench/rivals/exp-golomb.js';
import { coarsestLattice } from '../../bench/rivals/lattice.js';
import { meshoptCodings } from '../../bench/rivals/meshopt.js';
import { loadFixture } from '../../fixtures/index.js';

const roll = loadFixture('roll');
const clip = { ...roll, frames: roll.frames.slice(0, 25) };

describe('the rival codings', () => {
  const { frames } = coarsestLattice(clip, { leverPower: 1, positionShare: 1, holds: true, rotationBits: 15 }, 1)!;
  const rivals = { smallestThreeCodings, wideRotationCodings, expGolombCodings, colyseusCodings, meshoptCodings };

  it.each(Object.entries(rivals))('%s give back every frame exactly', (_, codingsOf) => {
    const codings = codingsOf(frames);
    expect(codings.length).toBeGreaterThan(1);
    for (const coding of codings) expect(coding.decode(coding.encode()).join(';')).toBe(frames.join(';'));
  });

  it('charge a 48-bit rotation six bytes, after a two-byte header', () => {
    const turning = [1, 2].map((x) => Int32Array.of(0, 0, 0, x, 0, 0, 0));
    const packets = wideRotationCodings(turning)[1]!.encode();
    expect(packets.map(({ length }) => length)).toEqual([8, 8]);
  });
});

describe('the contest', () => {
  const [fine, usual] = holdContest(clip, [0.1, 1]);

  it('holds every method to the error measured for predictive, and lets it use most of that', () => {
    const limitMm = usual![PREDICTIVE]!.maxErrorMm;
    expect(Object.keys(usual!)).toHaveLength(7);
    for (const [method, score] of Object.entries(usual!)) {
      expect(score!.maxErrorMm, method).toBeLessThanOrEqual(limitMm);
      expect(score!.maxErrorMm, method).toBeGreaterThan(0.4 * limitMm);
    }
  });

  it('gives no score to a method that cannot reach the error', () => {
    expect(fine).toHaveProperty(['posewire delta'], undefined);
    expect(fine!['smallest-three']).toBeDefined();
  });
});

describe('the chart', () => {
  const points = [1, 10, 100].map((errorMm) => ({ errorMm, bytes: 1000 / errorMm }));
  const svg = drawChart(
    [
      { label: 'a <b> & c', style: 'bold', points },
      { label: 'nowhere', style: 'plain', points: [] },
    ],
    'subtitle',
  );

  it('spaces equal ratios equally', () => {
    expect(svg).toContain('points="64.0,72.0 332.0,243.0 600.0,414.0"');
  });

  it('labels each drawn line, as text', () => {
    expect(svg).toContain('a &lt;b> &amp; c');
    expect(svg).not.toContain('nowhere');
  });
});
