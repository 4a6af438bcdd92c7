import { describe, expect, test } from 'vitest';
import type { ConnectionPair } from '../../bench/soak/connection-pair.js';
import { percentile } from '../../bench/statistics.js';
import { Aim, Chat, collect, File, LINK_KINDS, openPair, range } from '../support/connections.js';

/** A stream of timestamped payloads at 30 Hz, with an endless transfer beside it if asked. */
function createLoad(pair: ConnectionPair, { payloadBytes = 60, greedy = false, transfer = true }) {
  let delaysMs: number[] = [];
  pair.server.openLane(0, 'load', {
    receive: (payload, nowMs) => void delaysMs.push(nowMs - Buffer.from(payload).readDoubleLE()),
    receiveLarge() {},
  });
  const lane = pair.client.openLane(0, 'load', {});
  if (transfer) for (const file of Array(3).fill(new Uint8Array(8e6))) lane.transfer(file);
  const payload = Buffer.alloc(payloadBytes);
  return (seconds: number) => {
    const before = pair.server.stats.bytes.received;
    delaysMs = [];
    for (const _ of range(30 * seconds)) {
      payload.writeDoubleLE(pair.nowMs);
      while (lane.send(payload, pair.nowMs) && greedy);
      pair.client.flush(pair.nowMs);
      pair.run(1000 / 30);
    }
    return { delaysMs, bytesPerSecond: (pair.server.stats.bytes.received - before) / seconds };
  };
}

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test('the limit holds in every second, and greedy lanes leave a quarter to the rest', () => {
    const pair = openPair({ ordered, both: { bytesPerSecond: 100_000 } });
    const run = createLoad(pair, { payloadBytes: 500, greedy: true });
    // The first second may also spend what was saved up.
    expect(run(1).bytesPerSecond).toBeLessThan(115_000);
    for (const _ of range(5)) expect(Math.abs(run(1).bytesPerSecond - 100_000)).toBeLessThan(3000);
    const { channels, bytes } = pair.client.stats;
    expect(channels.large.sent / bytes.sent).toBeCloseTo(0.25, 1);
  });

  test('delay that an end owns up to does not lower its rate', () => {
    const rateAfter = (ownDelayMs: number) => {
      const conditions = { latencyMs: 5, bytesPerSecond: 100_000, queueBytes: 1e6 };
      const pair = openPair({ ordered, conditions, both: { bytesPerSecond: 120_000, ownDelayMs: () => ownDelayMs } });
      createLoad(pair, { payloadBytes: 500, greedy: true, transfer: false })(3);
      return pair.client.stats.bytesPerSecond;
    };
    expect(rateAfter(0)).toBeLessThan(110_000);
    expect(rateAfter(2000)).toBe(120_000);
  });

  test('it backs off to a narrow link, keeps it busy, and speeds up when it widens', () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 25, bytesPerSecond: 100_000, queueBytes: 1e6 } });
    const run = createLoad(pair, {});
    run(8);
    const { delaysMs, bytesPerSecond } = run(15);
    expect(bytesPerSecond).toBeGreaterThan(85_000);
    expect(percentile(delaysMs, 0.5)).toBeLessThan(ordered ? 150 : 80);
    expect(delaysMs).toHaveLength(delaysMs.filter((ms) => ms < 400).length);
    pair.up.configure({ bytesPerSecond: 2e6 });
    run(ordered ? 12 : 5);
    expect(pair.client.stats.bytesPerSecond).toBe(2 ** 20);
  });

  test('a stream too fast for its link is thinned, and its delay stays bounded', () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 20, bytesPerSecond: 10_000, queueBytes: 1e6 } });
    const run = createLoad(pair, { payloadBytes: 600, transfer: false });
    run(10);
    const { delaysMs, bytesPerSecond } = run(30);
    expect(bytesPerSecond).toBeGreaterThan(7000);
    expect(percentile(delaysMs, 1)).toBeLessThan(1000);
  });

  test('a route that becomes longer is not taken for a queue for long', () => {
    const pair = openPair({ ordered });
    const run = createLoad(pair, { payloadBytes: 600, transfer: false });
    run(3);
    pair.up.configure({ latencyMs: 200 });
    run(6);
    expect(run(5).delaysMs.length).toBeGreaterThanOrEqual(149);
  });

  test('a spike of delay that passes leaves the rate as it was', () => {
    const pair = openPair({ ordered });
    const run = createLoad(pair, { payloadBytes: 300, transfer: false });
    run(3);
    pair.up.configure({ latencyMs: 220 });
    run(2 / 3);
    pair.up.configure({ latencyMs: 20 });
    run(1);
    expect(pair.client.stats.bytesPerSecond).toBe(2 ** 20);
  });

  test('at a low rate, a message waits for one segment of a transfer and not for a whole packet', () => {
    const pair = openPair({ ordered, both: { bytesPerSecond: 2048, maxPacketBytes: 16_384 } });
    const chats = collect(pair.server, Chat);
    pair.client.send(File, { data: new Uint8Array(50_000) });
    for (const n of range(10)) {
      pair.run(300);
      pair.client.send(Chat, { n });
      pair.run(1500);
      expect(chats).toHaveLength(n + 1);
    }
  });

  test('the round trip leaves out the time that the peer held its reply', () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 40 } });
    createLoad(pair, { transfer: false })(5);
    expect(Math.abs(pair.client.roundTripMs! - 80)).toBeLessThan(1);
    expect(pair.client.stats.jitterMs).toBeLessThan(1);
    expect(pair.client.stats.loss).toBe(0);
  });
});

test.each([1, 2])('random loss and jitter are measured, and do not slow it, seed %i', (seed) => {
  const both = { bytesPerSecond: 200_000 };
  const pair = openPair({ seed, both, conditions: { latencyMs: 60, jitterMs: 30, loss: 0.2 } });
  expect(createLoad(pair, {})(10).bytesPerSecond).toBeGreaterThan(0.75 * both.bytesPerSecond);
  const { loss, jitterMs, roundTripMs, bytesPerSecond } = pair.client.stats;
  expect(bytesPerSecond).toBe(both.bytesPerSecond);
  expect(Math.abs(loss - 0.2)).toBeLessThan(0.08);
  expect(Math.abs(roundTripMs! - 120)).toBeLessThan(30);
  expect(jitterMs).toBeGreaterThan(10);
  expect(jitterMs).toBeLessThan(40);
});

test("a link's full buffer holds transfers first, then everything, and in the end fails the connection", () => {
  const pair = openPair({ ordered: true, both: { stallMs: 5000 } });
  const { client, server } = pair;
  const [chats, aims, files] = [collect(server, Chat), collect(server, Aim), collect(server, File)];
  let bufferedBytes = 32_768;
  pair.up.bufferedBytes = () => bufferedBytes;
  client.send(File, { data: new Uint8Array(10) });
  client.send(Chat, { n: 1 });
  pair.run(200);
  expect([files.length, chats.length, client.allowance(pair.nowMs)]).toEqual([0, 1, 32_768]);

  bufferedBytes = 65_536;
  for (const n of range(5)) {
    client.send(Aim, { n });
    pair.run(50);
  }
  expect([aims.length, client.allowance(pair.nowMs)]).toEqual([0, 0]);
  bufferedBytes = 32_767;
  pair.run(50);
  expect([files.length, aims]).toEqual([1, [{ n: 4 }]]);

  bufferedBytes = 65_536;
  client.send(Chat, { n: 2 });
  pair.run(5100);
  expect(client.closure?.code).toBe('stalled');
});

test('with no limit, a transfer triples its speed each round trip', () => {
  const pair = openPair({ both: { bytesPerSecond: Infinity } });
  const transfer = pair.client.transfer(File, { data: new Uint8Array(3e6) });
  pair.run(600);
  expect(transfer.state).toBe('done');
});
