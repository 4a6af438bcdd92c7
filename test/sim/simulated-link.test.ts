import { createSimulatedLink, presets, type SimulatedLink, type SimulatedLinkOptions } from 'posewire/sim';
import { describe, expect, test } from 'vitest';
import { mean } from '../../bench/statistics.js';

function drain(link: SimulatedLink, untilMs = Infinity) {
  const arrivals = [];
  while (link.deadlineMs < untilMs) {
    const atMs = link.deadlineMs;
    for (let packet; (packet = link.poll(atMs));) arrivals.push({ id: new DataView(packet.buffer).getUint32(0), atMs });
  }
  return arrivals;
}

function packet(id: number, length = 4) {
  const bytes = new Uint8Array(length);
  new DataView(bytes.buffer).setUint32(0, id);
  return bytes;
}

function stream(options: SimulatedLinkOptions, count = 20_000, gapMs = 10, length = 4) {
  const link = createSimulatedLink(options);
  const arrivals = [];
  for (let id = 0; id < count; id++) {
    arrivals.push(...drain(link, id * gapMs));
    link.send(packet(id, length), id * gapMs);
  }
  const all = arrivals.concat(drain(link));
  return { link, arrivals: all, ids: all.map(({ id }) => id), delays: all.map(({ id, atMs }) => atMs - id * gapMs) };
}

const overtaken = (ids: number[]) => ids.filter((id, i) => id < ids[i - 1]).length;

describe('a datagram link', () => {
  test('delivers a copy at its time and not before', () => {
    const link = createSimulatedLink({ conditions: { latencyMs: 40 } });
    const bytes = Buffer.from([1, 2]);
    link.send(bytes, 100);
    bytes.fill(0);
    expect(link.deadlineMs).toBe(140);
    expect(link.poll(139.9)).toBeUndefined();
    expect(link.poll(140)).toEqual(Uint8Array.of(1, 2));
    expect(link.deadlineMs).toBe(Infinity);
  });

  test('repeats exactly for one seed, and differs for another', () => {
    const run = (seed: number) => stream({ conditions: 'bad-wifi', seed }, 500).arrivals;
    expect(run(5)).toEqual(run(5));
    expect(run(5)).not.toEqual(run(6));
  });

  test('spreads delays over the whole of the jitter', () => {
    const { delays } = stream({ conditions: { latencyMs: 100, jitterMs: 30 } }, 5000);
    expect(Math.min(...delays)).toBeCloseTo(70, 0);
    expect(Math.max(...delays)).toBeCloseTo(130, 0);
    expect(Math.abs(mean(delays) - 100)).toBeLessThan(1);
  });

  test('loses, repeats and reorders the stated shares', () => {
    const lossy = stream({ conditions: { loss: 0.25 } });
    expect(lossy.ids.length / 20_000).toBeCloseTo(0.75, 1.7);
    expect(lossy.link.stats).toMatchObject({
      sent: 20_000,
      delivered: lossy.ids.length,
      lost: 20_000 - lossy.ids.length,
    });
    expect(stream({ conditions: { duplicate: 0.25 } }).ids.length / 20_000).toBeCloseTo(1.25, 1.7);
    expect(overtaken(stream({ conditions: { reorder: 0.05, reorderMs: 15 } }).ids) / 20_000).toBeCloseTo(0.0475, 2);
    expect(overtaken(stream({ conditions: { latencyMs: 5 } }, 100).ids)).toBe(0);
  });

  test.each([2, 10])('has outages of the stated share and length, with a packet every %i ms', (gapMs) => {
    const count = 200_000 / gapMs;
    const { ids } = stream({ conditions: { burstLoss: 0.2, burstMs: 100 } }, count, gapMs);
    const outagesMs = ids.map((id, i) => (id - (ids[i - 1] ?? -1) - 1) * gapMs).filter((ms) => ms > 0);
    expect(Math.abs(1 - ids.length / count - 0.2)).toBeLessThan(0.04);
    expect(Math.abs(mean(outagesMs) - 100)).toBeLessThan(20);
  });

  test('holds to its bandwidth, and drops what its queue cannot take', () => {
    const link = createSimulatedLink({ conditions: { bytesPerSecond: 10_000, queueBytes: 3000 } });
    for (let id = 0; id < 4; id++) link.send(packet(id, 1000), 0);
    expect([link.bufferedBytes(0), link.bufferedBytes(150), link.stats.overflowed]).toEqual([3000, 1500, 1]);
    expect(drain(link).map(({ atMs }) => atMs)).toEqual([100, 200, 300]);
  });
});

describe('an ordered link', () => {
  test('turns every fault into a stall, and delivers all once and in order', () => {
    const conditions = { latencyMs: 50, jitterMs: 5, loss: 0.02, duplicate: 0.5, queueBytes: 0 };
    const { ids, delays, link } = stream({ ordered: true, conditions }, 5000);
    expect(ids).toEqual([...ids.keys()]);
    expect(ids).toHaveLength(5000);
    // Each loss holds up the dozen packets sent during its round trip.
    expect(delays.filter((ms) => ms > 60).length).toBeGreaterThan(5 * link.stats.lost);
  });

  test('piles up in an outage, and carries on when that ends', () => {
    const link = createSimulatedLink({ ordered: true, conditions: { latencyMs: 10, loss: 1 } });
    for (let id = 0; id < 3; id++) link.send(packet(id), 0);
    expect(drain(link, 5000)).toEqual([]);
    expect(link.bufferedBytes(5000)).toBe(12);
    link.configure({ loss: 0 });
    expect(drain(link).map(({ id }) => id)).toEqual([0, 1, 2]);
  });
});

test('a full link drops datagrams and refuses stream data', () => {
  const quarter = new Uint8Array(2 ** 24);
  for (const ordered of [false, true]) {
    const link = createSimulatedLink({ ordered });
    for (let i = 0; i < 4; i++) link.send(quarter, 0);
    expect(link.stats.overflowed).toBe(0);
    if (ordered) expect(() => link.send(packet(0), 0)).toThrow('stream is full');
    else link.send(packet(0), 0);
    expect(link.stats.overflowed).toBe(ordered ? 0 : 1);
  }
});

test('settings change while it runs: a preset replaces them, and an object amends them', () => {
  const link = createSimulatedLink({ conditions: 'wifi' });
  link.configure({ loss: 0.5 });
  expect(link.conditions).toEqual({ ...presets.wifi, loss: 0.5 });
  link.configure('perfect');
  link.send(packet(1), 7);
  expect(link.deadlineMs).toBe(7);
});

test('bad settings are refused by name, and change nothing', () => {
  const link = createSimulatedLink();
  expect(() => link.configure('dial-up' as any)).toThrow(/preset must be one of .*"bad-wifi"/);
  expect(() => link.configure({ latencyMs: 5, loss: 5 })).toThrow('loss must be a number from 0 to 1');
  expect(() => link.configure({ latency: 5 } as any)).toThrow('got "latency"');
  expect(() => link.send(packet(0), NaN)).toThrow('nowMs');
  expect(() => link.send('hi' as any, 0)).toThrow('bytes');
  expect(() => link.send(new Float32Array(2) as any, 0)).toThrow('bytes must be a Uint8Array');
  expect(() => createSimulatedLink({ ordered: 'false' as any })).toThrow('ordered must be true or false');
  expect(link.conditions).toEqual(presets.perfect);
});
