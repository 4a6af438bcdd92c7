import { expect, it } from 'vitest';
import { runLadder } from '../../bench/entities/ladder-run.js';
import { mean } from '../../bench/statistics.js';
import { RUNGS } from '../../demo/entities/ladder.js';

it.each([
  ['JSON', 1100, 1600],
  ['Plain binary', 336, 336],
  ['Trimmed binary', 128, 128],
  ['Hand-written delta', 66, 68],
  ['posewire', 8, 48],
])('%s rebuilds every tick, in %i to %i bytes for 16 balls, seed 11', (name, least, most) => {
  const { bytes, wrongTicks } = runLadder(RUNGS.find((rung) => rung.name === name)!.create, [11], 40);
  expect(wrongTicks).toBe(0);
  expect(bytes.length).toBeGreaterThan(300);
  expect(mean(bytes)).toBeGreaterThanOrEqual(least);
  expect(mean(bytes)).toBeLessThanOrEqual(most);
});
