import { expect, test } from 'vitest';
import { LinkEstimate } from '../../src/net/link-estimate.js';
import { RoundTripMeter } from '../../src/net/round-trip-meter.js';

/** The rate after the round trip has been 100 ms longer for three samples, with `bytes` delivered at each. */
function rateAfterDelay(bytes: number) {
  const estimate = new LinkEstimate(1e6);
  const meter = new RoundTripMeter(estimate);
  [50, 50, 50, 50, 150, 150, 150].forEach((roundTripMs, i) => {
    meter.onDelivered(bytes, true, 200 * i);
    meter.onRoundTrip(roundTripMs, 200 * i - roundTripMs, 200 * i, false);
  });
  return estimate.bytesPerSecond;
}

test('a delay cuts the rate only if it holds a packet of our own data', () => {
  expect(rateAfterDelay(2300)).toBe(1e6);
  expect(rateAfterDelay(2500)).toBeLessThan(12_500);
});
