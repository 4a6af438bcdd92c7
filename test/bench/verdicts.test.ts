// A benchmark may say "met" only for what it has tested.
import { describe, expect, it } from 'vitest';
import { verdict } from '../../bench/printing.js';
import { roomTargets } from '../../bench/relay/load-targets.js';
import { reportMemory } from '../../bench/soak/memory-trend.js';

describe("a soak's memory", () => {
  const WOBBLE = [-900, -300, 20, -10, 0, 30, -20, 10, -30, 0, 20, -10];

  it.each([
    ['is flat after its warm-up', (round) => WOBBLE[round], 'met'],
    ['has one odd round at the end', (round) => WOBBLE[round] + (round === 11 ? 2000 : 0), 'met'],
    ['leaks 40 KiB a round', (round) => WOBBLE[round] + 40 * round, 'missed'],
    ['swings by more than the limit', (round) => 30 * WOBBLE[round], 'not measured'],
    ['swings, and leaks far more', (round) => 30 * WOBBLE[round] + 1000 * round, 'missed'],
  ])('that %s', (_, kibAt, expected) => {
    const bytes = WOBBLE.map((_, round) => 1024 * (50_000 + kibAt(round)));
    expect(reportMemory('soak', bytes, 256).targets.map(verdict)).toEqual([expected]);
  });
});

it.each([
  [2, 0, ['met', 'met', 'met']],
  [2, 1, ['met', 'not measured', 'not measured']],
  [0.8, 4, ['missed', 'not measured', 'not measured']],
])('judges a crowd whose slowest avatar has %d Hz, at strain %d', (slowestHz, strain, expected) => {
  const figures = { strain, 'slowest avatar Hz': slowestHz, 'largest down KB/s': 60, 'over the floor': 1.2 };
  const targets = roomTargets(500, figures).filter(({ name }) => /avatar|down|floor/.test(name));
  expect(targets.map(verdict)).toEqual(expected);
  for (const { name } of targets) expect(name).toContain(`strain ${strain}`);
});
