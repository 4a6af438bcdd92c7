// Finds the weights of velocity and acceleration that leave the smallest residuals.
import { trustOf } from '../../src/codec/predictive/forecast.js';
import { MODE_NEAR, MODES, TRUSTS } from '../../src/codec/predictive/model.js';
import { eachSample, type Situation, type Stream } from './samples.js';

const SITUATIONS: Situation[] = [
  [3, 1, 1, 1],
  [3, 2, 1, 1],
  [3, 3, 1, 1],
  [3, 4, 1, 1],
  [3, 6, 1, 0.3],
];
const FIELDS = 5;

/** A stand-in for the bits that a class's residuals take. Rows are velocity, acceleration, change, stretch, weight. */
function cost(rows: readonly number[], velocityWeight: number, accelerationWeight: number): number {
  let sum = 0;
  for (let i = 0; i < rows.length; i += FIELDS) {
    const guess = ((rows[i]! * velocityWeight + rows[i + 1]! * accelerationWeight) * rows[i + 3]! + 32) >> 6;
    sum += rows[i + 4]! * Math.log(1 + Math.abs(rows[i + 2]! - guess));
  }
  return sum;
}

function descend(rows: readonly number[]): [number, number] {
  let best: [number, number] = [40, 0];
  let least = cost(rows, ...best);
  for (let step = 16; step >= 1;) {
    const [v, a] = best;
    const tries: [number, number][] = [
      [v + step, a],
      [v - step, a],
      [v, a + step],
      [v, a - step],
    ];
    const before = least;
    for (const weights of tries) {
      const tried = cost(rows, ...weights);
      if (tried < least) [best, least] = [weights, tried];
    }
    if (least === before) step >>= 1;
  }
  return best;
}

export function trainWeights(streams: readonly Stream[]): number[] {
  const classes: number[][] = Array.from({ length: (MODES - MODE_NEAR) * TRUSTS }, () => []);
  eachSample(streams, SITUATIONS, undefined, 7, ({ forecast, lattice }, frame, references, weight) => {
    forecast.begin(references, frame[lattice.refinementAt]!);
    if (references.count < 3 || forecast.mode < MODE_NEAR) return;
    const [a, b, c] = references.frames;
    for (let k = 0; k < lattice.refinementAt; k += 3) {
      const triple = [k, k + 1, k + 2];
      const speed = triple.reduce((sum, i) => sum + Math.abs(a[i]! - b[i]!), 0);
      const bend = triple.reduce((sum, i) => sum + Math.abs(a[i]! - 2 * b[i]! + c[i]!), 0);
      if (speed + bend === 0 || triple.every((i) => frame[i] === a[i])) continue;
      const rows = classes[(forecast.mode - MODE_NEAR) * TRUSTS + trustOf(speed, bend)]!;
      for (const i of triple)
        rows.push(a[i]! - b[i]!, a[i]! - 2 * b[i]! + c[i]!, frame[i]! - a[i]!, references.age, weight);
    }
  });
  return classes.flatMap(descend);
}
