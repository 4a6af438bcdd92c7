import type { ConnectionPair } from '../../bench/soak/connection-pair.js';
import { describe, expect, test } from 'vitest';
import { Aim, Chat, collect, createPair, LINK_KINDS, openPair, range } from '../support/connections.js';

function openLanes(pair: ConnectionPair, id = 0, accepts: (n: number) => boolean = () => true) {
  const [received, delivered, lost]: unknown[][] = [[], [], []];
  pair.server.openLane(id, 'test', { receive: ([n]) => accepts(n) && received.push(n) > 0 });
  const lane = pair.client.openLane(id, 'test', {
    delivered: (token) => delivered.push(token),
    lost: (token) => lost.push(token),
  });
  return { lane, received, delivered, lost, send: (n: number) => lane.send(Uint8Array.of(n), pair.nowMs, n) };
}

const sorted = (values: unknown[]) => (values as number[]).toSorted((a, b) => a - b);

test('the sender hears of exactly the payloads that arrived', () => {
  const pair = openPair({ conditions: { latencyMs: 50, jitterMs: 30, loss: 0.2, duplicate: 0.2 } });
  const { send, received, delivered, lost } = openLanes(pair);
  for (const n of range(250)) {
    send(n);
    pair.run(15);
  }
  pair.run(3000);
  expect(received.length).toBeLessThan(230);
  expect(sorted(delivered)).toEqual(sorted(received));
  expect(sorted([...new Set([...delivered, ...lost])])).toEqual(range(250));
});

test('a refused payload earns no ack, and costs its packet-mates nothing', () => {
  const pair = openPair();
  const picky = openLanes(pair, 0, (n) => n % 2 === 0);
  const easy = openLanes(pair, 1);
  const chats = collect(pair.server, Chat);
  for (const n of range(10)) {
    picky.send(n);
    easy.send(n);
    pair.client.send(Chat, { n });
    pair.run(20);
  }
  pair.run(1000);
  expect([picky.delivered, picky.lost]).toEqual([
    [0, 2, 4, 6, 8],
    [1, 3, 5, 7, 9],
  ]);
  expect(easy.delivered).toEqual(range(10));
  expect(chats).toHaveLength(10);
  expect(pair.client.stats).toMatchObject({ resent: 0, loss: 0 });
  expect(pair.server.stats.refused).toEqual({ payload: 5 });
});

test('a payload for a lane that is not open earns no ack', () => {
  const pair = openPair();
  const fates: string[] = [];
  const lane = pair.client.openLane(0, 'x', {
    delivered: () => fates.push('delivered'),
    lost: () => fates.push('lost'),
  });
  lane.send(Uint8Array.of(1), pair.nowMs, 1);
  pair.run(1000);
  expect(fates).toEqual(['lost']);
});

test('on an ordered link a payload is delivered once it is flushed, and follows what was queued before it', () => {
  const pair = openPair({ ordered: true });
  const { send, received, delivered } = openLanes(pair);
  pair.server.onMessage(Chat, () => received.push('chat'));
  pair.client.send(Chat, { n: 1 });
  send(7);
  expect(delivered).toEqual([]);
  pair.client.flush(pair.nowMs);
  expect(delivered).toEqual([7]);
  pair.run(100);
  expect(received).toEqual(['chat', 7]);
});

test('closing from within delivered ends cleanly', () => {
  const pair = openPair({ ordered: true });
  const lane = pair.client.openLane(0, 'x', { delivered: () => pair.client.close('enough') });
  lane.send(Uint8Array.of(1), pair.nowMs, 1);
  pair.client.send(Chat, { n: 1 });
  pair.run(100);
  expect(pair.server.closure?.reason).toBe('enough');
});

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test('nothing is allowed before the handshake, and spareBytes says what still fits', () => {
    const pair = createPair({ ordered });
    const { lane, send } = openLanes(pair);
    expect([pair.client.allowance(0), send(1)]).toEqual([0, false]);
    pair.open().run(300);
    const { sent } = pair.up.stats;
    lane.send(new Uint8Array(700), pair.nowMs);
    lane.send(new Uint8Array(pair.client.spareBytes), pair.nowMs);
    expect([pair.up.stats.sent - sent, pair.client.spareBytes]).toEqual([0, 0]);
    lane.send(new Uint8Array(pair.client.maxPayloadBytes), pair.nowMs);
    expect(pair.up.stats.sent - sent).toBe(1);
    expect(() => lane.send(new Uint8Array(1169), pair.nowMs)).toThrow('payload may be at most 1168 bytes');
    expect(() => pair.client.openLane(0, 'again', {})).toThrow('already the lane "test"');
  });

  test('reliable and large payloads arrive on their lane', () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 20, loss: 0.2 } });
    const seen: unknown[] = [];
    pair.server.openLane(2, 'assets', {
      receiveReliable: (payload) => seen.push([...payload]),
      receiveLarge: (payload, { name, label }) => seen.push([payload.length, name, label]),
    });
    const lane = pair.client.openLane(2, 'assets', {});
    const reused = Uint8Array.of(1);
    lane.sendReliable(reused);
    lane.sendReliable(reused.fill(2));
    lane.sendReliable(new Uint8Array(0));
    pair.run(3000);
    lane.transfer(new Uint8Array(50_000), { label: 'shirt.png', compress: true });
    pair.run(3000);
    expect(seen).toEqual([[1], [2], [], [50_000, 'assets', 'shirt.png']]);
  });
});

describe('a side link', () => {
  test('takes the unreliable data once it works, and gives it back when it dies', () => {
    const pair = openPair({ ordered: true });
    const { client } = pair;
    const routes: boolean[] = [];
    client.on('route', (ordered) => routes.push(ordered));
    const { send, received, delivered, lost } = openLanes(pair);
    const [chats, aims] = [Chat, Aim].map((message) => collect(pair.server, message));
    let n = 0;
    const play = (ticks: number) => {
      for (const end = n + ticks; n < end; n++) {
        send(n);
        for (const message of [Chat, Aim]) client.send(message, { n });
        pair.run(50);
      }
    };

    const side = pair.addSideLink({ conditions: { latencyMs: 60, loss: 1 } });
    play(30);
    expect([client.ordered, received.length]).toEqual([true, 30]);
    for (const link of [side.up, side.down]) link.configure({ loss: 0 });
    play(40);
    expect(client.ordered).toBe(false);
    expect(client.roundTripMs).toBeCloseTo(120, 0);
    side.up.configure({ loss: 1 });
    play(60);
    expect(client.ordered).toBe(true);
    expect(lost.length).toBeGreaterThan(10);
    expect(lost.length).toBeLessThan(26);
    side.up.configure({ loss: 0 });
    play(40);
    client.setSideLink(undefined);
    play(30);

    expect(routes).toEqual([false, true, false, true]);
    expect(chats.map((chat) => chat.n)).toEqual(range(200));
    expect(aims.every((aim, i) => i === 0 || aim.n > aims[i - 1].n)).toBe(true);
    expect(aims.at(-1)).toEqual({ n: 199 });
    expect(received).toEqual(expect.arrayContaining(delivered));
    expect(new Set([...delivered, ...lost]).size).toBe(200);
  });

  test('must be unordered, beside an ordered link', () => {
    expect(() => openPair().addSideLink()).toThrow('own link is ordered');
    expect(() => openPair({ ordered: true }).client.setSideLink({ ordered: true, send() {} })).toThrow('link.ordered');
  });
});
