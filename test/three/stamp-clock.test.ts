import { expect, test } from 'vitest';
import { StampClock } from '../../src/three/send/stamp-clock.js';

const STEP_MS = 1000 / 60;

/** Runs frames of `[elapsedMs, steps, stepMs]`, and gives each step's moment on the room's clock, and the clock at the end. */
function play(frames: [number, number, number?][]) {
  const stamps = new StampClock();
  let [nowMs, stampMs] = [60_000, 0];
  const moments = frames.flatMap(([elapsedMs, steps, stepMs = STEP_MS]) => {
    nowMs += elapsedMs;
    return Array.from({ length: steps }, () => {
      stamps.observe((stampMs += stepMs), nowMs);
      return stamps.momentMs;
    });
  });
  return { gaps: moments.slice(1).map((timeMs, at) => timeMs - moments[at]!), lagMs: nowMs - moments.at(-1)! };
}
const steady = (count: number, stepMs?: number) => Array.from({ length: count }, (): any => [STEP_MS, 1, stepMs]);

test.each([18, 30, 60, 600])('steps stay even through a hitch after which %d are caught up', (steps) => {
  const { gaps, lagMs } = play([...steady(60), [steps * STEP_MS, steps], ...steady(60)]);
  for (const gapMs of gaps) expect(gapMs).toBeCloseTo(STEP_MS, 3);
  expect(lagMs).toBeCloseTo(0, 3);
});

test.each([0.2, 0.5, 2, 3])("stamps at %d times the clock's pace keep rising, and settle to the clock's", (pace) => {
  const { gaps, lagMs } = play([...steady(180, pace * STEP_MS), ...steady(180)]);
  expect(Math.min(...gaps)).toBeGreaterThan(0);
  for (const gapMs of gaps.slice(120, 179)) expect(gapMs).toBeCloseTo(STEP_MS, 1);
  expect(Math.abs(lagMs)).toBeLessThan(1);
});

test.each<[string, [number, number, number?]]>([
  ['a pause', [5000, 1]],
  ['a restart', [STEP_MS, 1, -900]],
  ['a leap', [STEP_MS, 1, 9000]],
])('stamps are on the clock again a frame after %s', (_, frame) => {
  const { gaps, lagMs } = play([...steady(60), frame, ...steady(1)]);
  expect(Math.min(...gaps)).toBeGreaterThan(0);
  expect(lagMs).toBeCloseTo(0, 3);
});
