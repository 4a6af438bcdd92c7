// An avatar that plays clips sends very little, and its link's estimate must not mistake that for a narrow link.
import { describe, expect, test } from 'vitest';
import { LinkEstimate } from '../../src/net/link-estimate.js';
import { RoundTripMeter } from '../../src/net/round-trip-meter.js';
import { File, LINK_KINDS, openPair, range } from '../support/connections.js';

function openStream(ordered: boolean, payloadBytes: number, hertz: number) {
  const pair = openPair({ ordered, both: { maxPacketBytes: ordered ? 16_384 : 1200 } });
  pair.server.openLane(0, 'thin', { receive() {}, receiveLarge() {} });
  const lane = pair.client.openLane(0, 'thin', {});
  const run = (ms: number, conditions = {}) => {
    pair.up.configure({ latencyMs: 20, bytesPerSecond: Infinity, queueBytes: 1e6, ...conditions });
    for (const _ of range(Math.ceil((ms * hertz) / 1000))) {
      lane.send(new Uint8Array(payloadBytes), pair.nowMs);
      pair.client.flush(pair.nowMs);
      pair.run(1000 / hertz);
    }
  };
  return {
    run,
    stats: () => pair.client.stats,
    transfer: () => pair.client.transfer(File, { data: new Uint8Array(100_000) }),
  };
}

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test.each([1, 4])('a delay that an idle stream of %i Hz met does not slow the next transfer', (hertz) => {
    for (const latencyMs of [300, 400, 600, 1000, 2000]) {
      for (const lastsMs of [1000, 2000, 4000]) {
        const { run, transfer } = openStream(ordered, 14, hertz);
        run(6000);
        run(lastsMs, { latencyMs });
        run(2000);
        const sending = transfer();
        run(2000);
        expect(sending.state, `after ${latencyMs} ms for ${lastsMs} ms`).toBe('done');
      }
    }
  });

  test.each([1000, 1500, 2000])('a stream has its whole rate again after a second of %i ms delay', (latencyMs) => {
    const { run, stats } = openStream(ordered, 600, 5);
    run(6000);
    run(1000, { latencyMs });
    run(latencyMs + 1000);
    expect(stats().bytesPerSecond).toBe(2 ** 20);
  });

  test.each([200, 700, 1500])('a transfer that starts %i ms after a spike is not held up', (gapMs) => {
    const { run, transfer } = openStream(ordered, 80, 10);
    run(3000);
    run(1000, { latencyMs: 300 });
    run(gapMs);
    const sending = transfer();
    run(8000);
    expect(sending.state).toBe('done');
  });

  test.each([1200, 1400, 1600, 2000, 2500])('a transfer speeds up when a link of %i B/s widens', (bytesPerSecond) => {
    const { run, transfer } = openStream(ordered, 14, 1);
    const sending = transfer();
    run(40_000, { bytesPerSecond });
    run(30_000);
    expect(sending.state).toBe('done');
  });
});

test('round trips that come in pairs, a second apart, still raise a low estimate', () => {
  const estimate = new LinkEstimate(100_000);
  const meter = new RoundTripMeter(estimate);
  estimate.bytesPerSecond = 1024;
  for (const second of range(60)) {
    for (const nowMs of [1000 * second, 1000 * second + 100]) {
      meter.onDelivered(estimate.bytesPerSecond / 2, true, nowMs);
      meter.onRoundTrip(40, nowMs - 40, nowMs, true);
    }
  }
  expect(estimate.bytesPerSecond).toBeGreaterThan(10_000);
});
