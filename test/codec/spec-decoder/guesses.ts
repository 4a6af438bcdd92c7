// docs/formats/predictive.md, "Guesses"
import { div } from './range-decoder.js';
import { GUESS_WEIGHTS, level } from './tables.js';

export interface Mode {
  mode: number;
  stretch: number;
}

interface Guesses {
  past: number;
  guesses: number[];
  pastLevels: number[];
}

/** Step 3 of "Reading a frame". */
export function pickMode(usable: number, age: number, gap: number): Mode {
  if (usable === 0) return { mode: 0, stretch: 0 };
  if (usable === 1) return { mode: 1, stretch: Math.min(level(age), 7) };
  return { mode: age < 2 * gap ? 2 : age < 4 * gap ? 3 : 4, stretch: Math.min(div(16 * age, gap), 128) };
}

const allZero = (triple: number[]) => triple.every((value) => value === 0);
const subtract = (a: number[], b: number[]) => a.map((value, axis) => (value - b[axis]) | 0);

/** For one triple, from that triple in the base and in the other usable references. */
export function guessTriple({ mode, stretch }: Mode, fineness: number[], [A, B, C]: number[][]): Guesses {
  if (mode < 2) {
    const past = (allZero(A) ? 0 : 2) + (fineness[0] > fineness[2] ? 1 : 0);
    return { past, guesses: A, pastLevels: fineness.map((each) => each + stretch) };
  }
  const v = subtract(A, B);
  let d = C ? subtract(v, subtract(B, C)) : v;
  if (allZero(v) && allZero(d))
    return { past: 0, guesses: A, pastLevels: A.map(() => Math.min(div(fineness[0], 2), 5)) };

  if (!C) d = d.map((value) => value >> 1);
  const [s, e] = [v, d].map((triple) => triple.map((value) => Math.abs(value) % 65_536));
  const [speed, bend] = [s[0] + s[1] + s[2], e[0] + e[1] + e[2]];
  const trust = (speed < 12 ? 0 : 4) + (bend > speed ? 0 : 2 * bend > speed ? 1 : 4 * bend > speed ? 2 : 3);
  const i = 16 * (mode - 2) + 2 * trust;
  const [vWeight, dWeight] = [(GUESS_WEIGHTS[i] * stretch) >> 4, (GUESS_WEIGHTS[i + 1] * stretch) >> 4];
  return {
    past: speed === 0 ? 1 : speed + bend < 6 ? 2 : 3,
    guesses: A.map((a, axis) => (a + ((Math.imul(v[axis], vWeight) + Math.imul(d[axis], dWeight) + 32) >> 6)) | 0),
    pastLevels: A.map(
      (_, axis) => 6 + level(Math.min(((speed + 2 * bend + 3 * s[axis] + 6 * e[axis]) * stretch) >> 8, 511)),
    ),
  };
}
