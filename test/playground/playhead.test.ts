import { expect, it } from 'vitest';
import { Playhead } from '../../demo/compare/playhead.js';

it('recalls where it was between steps, and never blends across a loop', () => {
  const playhead = new Playhead(1);
  const jumps = [100, 200, 300, 400].map((timeMs) => playhead.advance(timeMs, 0.4));
  expect(jumps).toEqual([false, false, true, false]);
  expect([50, 150, 250, 350, 450].map((timeMs) => +playhead.secondsAt(timeMs).toFixed(6))).toEqual([
    0.4, 0.6, 0.8, 0.2, 0.4,
  ]);
  expect([playhead.jumpedNear(260, 50), playhead.jumpedNear(240, 50)]).toEqual([true, false]);
});
