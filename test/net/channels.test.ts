import { describe, expect, test } from 'vitest';
import { noise } from '../../bench/soak/payloads.js';
import {
  Aim,
  Blob,
  Chat,
  collect,
  Double,
  File,
  LINK_KINDS,
  Loud,
  openPair,
  Quiet,
  range,
  Spark,
} from '../support/connections.js';

const ROUGH = { latencyMs: 50, jitterMs: 45, loss: 0.2, burstLoss: 0.05, duplicate: 0.3 };
const numbers = (values: { n: number }[]) => values.map(({ n }) => n);
/** A `data` field takes three bytes for its length. */
const sized = (bytes: number) => ({ data: new Uint8Array(bytes - 3) });

describe.each([1, 2, 3])('on a rough datagram link, seed %i', (seed) => {
  test('each channel keeps its promise', () => {
    const pair = openPair({ conditions: ROUGH, seed });
    const [chats, sparks, aims] = [Chat, Spark, Aim].map((message) => collect(pair.server, message));
    for (const n of range(1000)) {
      for (const message of [Chat, Spark, Aim]) pair.client.send(message, { n });
      pair.run(12);
    }
    pair.run(10_000);
    expect(numbers(chats)).toEqual(range(1000));
    expect(new Set(numbers(sparks)).size).toBe(sparks.length);
    expect(sparks.length).toBeGreaterThan(650);
    expect(sparks.length).toBeLessThan(850);
    expect(numbers(aims)).toEqual([...new Set(numbers(aims))].sort((a, b) => a - b));
    expect(aims.length).toBeGreaterThan(250);
    expect(aims.length).toBeLessThan(sparks.length);
  });
});

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test('a reliable message of up to 64 KiB keeps its place, and a larger one throws', () => {
    const pair = openPair({ ordered, conditions: ROUGH });
    const seen: unknown[] = [];
    const data = noise(65_533, 1);
    pair.server.onMessage(Chat, ({ n }) => seen.push(n));
    pair.server.onMessage(Blob, (blob) => seen.push(Buffer.compare(blob.data, data) === 0));
    pair.client.send(Chat, { n: 1 });
    pair.client.send(Blob, { data });
    expect(() => pair.client.send(Blob, sized(65_537))).toThrow(/blob is 65537 bytes.*"large"/);
    pair.client.send(Chat, { n: 2 });
    pair.run(20_000);
    expect(seen).toEqual([1, true, 2]);
    expect(pair.client.stats.queuedBytes).toBe(0);
  });

  test('messages share a packet for 10 ms, unless it fills or is flushed', () => {
    const pair = openPair({ ordered });
    const { client, up } = pair;
    const before = up.stats.sent;
    for (const message of [Chat, Spark, Aim]) {
      client.send(message, { n: 1 });
      pair.run(3.3);
    }
    expect(up.stats.sent - before).toBe(0);
    pair.run(0.2);
    expect(up.stats.sent - before).toBe(1);

    for (const _ of range(3)) client.send(Loud, sized(500));
    client.update(pair.nowMs);
    expect(up.stats.sent - before).toBe(2);
    client.flush(pair.nowMs);
    client.flush(pair.nowMs);
    expect(up.stats.sent - before).toBe(3);
  });

  test('an unsent latest value is replaced', () => {
    const pair = openPair({ ordered });
    const aims = collect(pair.server, Aim);
    for (const n of range(2000)) pair.client.send(Aim, { n });
    pair.run(100);
    expect(aims).toEqual([{ n: 1999 }]);
  });

  test('no packet passes the smaller of the two limits, and an unreliable message may fill one', () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 50, jitterMs: 40 }, server: { maxPacketBytes: 512 } });
    let longest = 0;
    pair.onPacket = (packet) => void (longest = Math.max(longest, packet.length));
    const louds = collect(pair.server, Loud);
    expect(pair.client.maxPayloadBytes).toBe(480);
    pair.client.send(Loud, sized(480));
    expect(() => pair.client.send(Loud, sized(481))).toThrow('at most 480');
    for (const end of [pair.client, pair.server]) {
      end.send(File, sized(300_000));
      end.send(Blob, sized(30_000));
    }
    pair.run(3000);
    expect(louds).toHaveLength(1);
    expect(longest).toBeGreaterThan(480);
    expect(longest).toBeLessThanOrEqual(512);
  });

  test('a high priority goes first, and the lowest still goes', () => {
    const pair = openPair({ ordered, both: { bytesPerSecond: 20_000 } });
    const [louds, quiets] = [Loud, Quiet].map((message) => collect(pair.server, message));
    const chats = collect(pair.server, Chat);
    for (const n of range(100)) {
      for (const message of [Quiet, Quiet, Loud, Loud]) pair.client.send(message, sized(1000));
      if (n < 80) pair.client.send(Chat, { n });
      pair.run(100);
      if (n === 4) expect(quiets.length).toBeLessThan(louds.length / 4);
    }
    expect(louds.length).toBeGreaterThan(150);
    expect(quiets.length).toBeGreaterThanOrEqual(8);
    expect(chats).toHaveLength(80);
  });

  test('the 1,025th waiting unreliable message pushes out the oldest', () => {
    const pair = openPair({ ordered });
    const sparks = collect(pair.server, Spark);
    for (const n of range(1025)) pair.client.send(Spark, { n });
    pair.run(100);
    expect(numbers(sparks)).toEqual(range(1025).slice(1));
    expect(pair.client.stats.dropped).toBe(1);
  });

  test('too much reliable data ends the connection, and skips nothing', () => {
    const pair = openPair({ ordered, client: { maxQueuedBytes: 10 * (1000 + 64) } });
    for (const _ of range(10)) pair.client.send(Blob, sized(1000));
    expect(pair.client.state).toBe('open');
    pair.client.send(Chat, { n: 1 });
    pair.run(100);
    expect([pair.client.closure?.code, pair.server.closure?.code]).toEqual(['overflow', 'overflow']);
  });

  test('every byte is counted under one channel, alike at both ends', async () => {
    const pair = openPair({ ordered });
    const { client, server } = pair;
    server.openLane(3, 'poses', { receive() {} });
    client.openLane(3, 'poses', {}).send(new Uint8Array(50), pair.nowMs);
    for (const message of [Chat, Spark, Aim]) client.send(message, { n: 1 });
    client.send(File, sized(5000));
    server.handle(Double, (request) => request);
    void client.call(Double, { n: 1 });
    pair.run(300);
    const { channels, bytes, packets } = client.stats;
    expect(Object.keys(channels).sort()).toEqual([
      'headers',
      'large',
      'latest',
      'poses',
      'reliable',
      'rpc',
      'unreliable',
    ]);
    for (const [name, { sent }] of Object.entries(channels)) {
      expect(sent, name).toBeGreaterThan(0);
      expect(server.stats.channels[name].received, name).toBe(sent);
    }
    expect(channels.poses.sent).toBe(50);
    expect([bytes.sent, packets.sent]).toEqual([pair.up.stats.sentBytes, pair.up.stats.sent]);
  });
});

test('a reliable message that never gets through fails the connection at the stated time', () => {
  const pair = openPair({ both: { stallMs: 5000 } });
  const chats = collect(pair.server, Chat);
  // A path that drops large packets: keep-alives and later messages still pass.
  pair.onPacket = (packet) => packet.length < 1000;
  pair.client.send(Blob, sized(1100));
  for (const n of range(49)) {
    pair.run(100);
    pair.client.send(Chat, { n });
  }
  expect(pair.client.state).toBe('open');
  pair.run(200);
  expect(pair.client.closure).toMatchObject({ code: 'stalled', reason: 'reliable data made no progress for 5000 ms' });
  expect(pair.server.closure?.code).toBe('stalled');
  expect(chats).toEqual([]);
});

test('reliable data outlasts an outage, without flooding it', () => {
  const pair = openPair();
  const chats = collect(pair.server, Chat);
  pair.up.configure({ loss: 1 });
  pair.client.send(Chat, { n: 1 });
  pair.run(8000);
  expect(pair.client.stats.resent).toBeLessThan(60);
  pair.up.configure({ loss: 0 });
  pair.run(1000);
  expect(chats).toEqual([{ n: 1 }]);
});

test('an ordered link pays for no acks, numbers or repeats', () => {
  const pair = openPair({ ordered: true, conditions: { latencyMs: 50, loss: 0.1 } });
  const [up, down] = [pair.up.stats.sentBytes, pair.down.stats.sentBytes];
  for (const n of range(300)) {
    pair.client.send(Chat, { n });
    pair.run(1000 / 30);
  }
  // The packet's type, a tag, a length, an address and 20 bits. The rest is a ping and a pong a second.
  expect(pair.up.stats.sentBytes - up).toBeLessThan(300 * 7 + 100);
  expect(pair.down.stats.sentBytes - down).toBeLessThan(110);
  expect(pair.client.stats.resent).toBe(0);
});
