import { presets } from 'posewire/sim';
import { Object3D } from 'three';
import { expect, it } from 'vitest';
import { Lane } from '../../demo/compare/lane.js';

// The source moves at a metre a second, so the gap to the remote is how far behind that is.
it.each([
  ['broadband', 'ordered', 0],
  ['hostile', 'ordered', 0],
  ['hostile', 'lossy', 0],
  ['broadband', 'ordered', 5_000_000],
] as const)('measures how far behind the remote is on a %s link, %s, from %i ms', (preset, delivery, startMs) => {
  const [source, remote] = [new Object3D(), new Object3D()];
  const stream = { codec: 'predictive', maxError: 0.001, rate: 30, delivery } as const;
  const onError = (error) => expect.fail(error.message);
  const lane = new Lane({ source, remote, stream, conditions: presets[preset], onSent() {}, onError }, startMs);
  const misses: number[] = [];
  for (let frame = 1; frame <= 3600; frame++) {
    source.position.x = frame / 60;
    lane.step(startMs + (1000 * frame) / 60, false);
    if (lane.behindMs !== undefined)
      misses.push(Math.abs(lane.behindMs - 1000 * (source.position.x - remote.position.x)));
  }
  lane.dispose();
  expect(misses.length).toBeGreaterThan(1800);
  // A starved avatar runs on for 100 ms past its last pose, and glides to the next, when it has no one age.
  expect(misses.sort((a, b) => a - b)[Math.floor(0.75 * misses.length)]).toBeLessThan(preset === 'hostile' ? 110 : 5);
});
