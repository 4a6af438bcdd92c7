import { expect, it } from 'vitest';
import { PoseHistory } from '../../src/relay/fan-out/pose-history.js';
import { rig } from '../support/hosted-world.js';

/** Adds three seconds of poses, and counts the frames that are not released. */
function fill(rate: number) {
  const [history, clips] = [new PoseHistory(), []];
  let [held, mostHeld] = [0, 0];
  for (let index = 0; index <= 3 * rate; index++) {
    const timeMs = (1000 * index) / rate;
    held++;
    history.add({ timeMs, frame: { release: () => held-- }, rig, clips, parent: null, intervalMs: 1000 / 30 }, timeMs);
    mostHeld = Math.max(mostHeld, held);
  }
  return { history, mostHeld };
}

it.each([1, 30, 240])('keeps one second and no more, at %i poses a second', (rate) => {
  const { history, mostHeld } = fill(rate);
  expect(mostHeld).toBeLessThanOrEqual(rate + 2);
  const { from, to } = history.momentAt(2000)!;
  expect([from.timeMs, to.timeMs]).toEqual([2000, expect.closeTo(2000 + 1000 / rate)]);
});

it('thins a sender that is far over its stated rate, and still covers the whole second', () => {
  const { history, mostHeld } = fill(4000);
  expect(mostHeld).toBeLessThanOrEqual(502);
  for (let timeMs = 2000; timeMs < 3000; timeMs += 7) {
    const { from, to, amount } = history.momentAt(timeMs)!;
    expect(to.timeMs - from.timeMs).toBeLessThanOrEqual(4);
    expect(from.timeMs + amount * (to.timeMs - from.timeMs)).toBeCloseTo(timeMs);
  }
});
