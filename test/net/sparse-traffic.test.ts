import { expect, test } from 'vitest';
import { Backoff } from '../../src/net/backoff.js';

/** The rate after the round trip has been 100 ms longer for three samples, with `bytes` delivered at each. */
function rateAfterDelay(bytes: number) {
  const backoff = new Backoff(1e6);
  [50, 50, 50, 50, 150, 150, 150].forEach((roundTripMs, i) => {
    backoff.onDelivered(bytes);
    backoff.onRoundTrip(roundTripMs, 200 * i - roundTripMs, 200 * i, false);
  });
  return backoff.bytesPerSecond;
}

test('a delay cuts the rate only if it holds a packet of our own data', () => {
  expect(rateAfterDelay(2300)).toBe(1e6);
  expect(rateAfterDelay(2500)).toBeLessThan(12_500);
});
