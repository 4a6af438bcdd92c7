import { describe, expect, it } from 'vitest';
import { fuzz } from '../../bench/fuzz/snapshots.js';
import { retainedBytes } from '../../bench/statistics.js';
import { createRandom } from '../../src/base/index.js';
import { createSimulatedLink } from '../../src/sim/index.js';
import { Ball, createSession, pictureOf, Sign } from '../support/entity-session.js';

const HOSTILE = { latencyMs: 1000, jitterMs: 100, loss: 0.25, duplicate: 0.25 };

function churn(authority: ReturnType<typeof createSession>['authority'], random: () => number, most: number) {
  for (const ball of authority.all(Ball)) {
    if (random() < 0.01) ball.despawn();
    else if (random() < 0.5) ball.state.x = Math.round(random() * 1e5) / 1000;
  }
  if (authority.entities.size < most) authority.spawn(Ball, { x: 0, score: Math.floor(random() * 1e6) });
}

describe('entities spawn, change and despawn', () => {
  it.each([
    ['in memory', 30, { direct: true, ordered: true }],
    ['a datagram link', 20, { conditions: 'bad-wifi' }],
    ['a stream that stalls', 60, { conditions: 'bad-wifi', ordered: true }],
    ['a hostile link', 128, { conditions: HOSTILE }],
  ] as const)('over %s at %i Hz, seed 7', (_, rate, link) => {
    const { authority, join, run } = createSession({ rate, maxEntities: 20 });
    const { replica, client } = join({ ...link, seed: 7 });
    const random = createRandom(7);
    let seen = 0;
    run(
      15 * rate,
      () => churn(authority, random, 20),
      () => (seen = Math.max(seen, replica.entities.size)),
    );
    run(8 * rate);
    expect(seen).toBeGreaterThan(10);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
    expect(client.pendingCount).toBe(0);
  });

  it('while a side link comes and goes, seed 4', () => {
    const { authority, join, run, now } = createSession();
    const { replica, server, connection } = join({
      ordered: true,
      conditions: { latencyMs: 120, loss: 0.05 },
      seed: 4,
    });
    const sides = [
      [server, connection],
      [connection, server],
    ].map(([from, to], seed) => {
      const link = createSimulatedLink({ conditions: { latencyMs: 20, jitterMs: 15 }, seed });
      from.setSideLink({ ordered: false, send: (packet) => link.send(packet, now()) });
      return { link, to };
    });
    const carry = () => {
      for (const { link, to } of sides) for (let packet; (packet = link.poll(now()));) to.receive(packet, now());
    };
    const routes: boolean[] = [];
    server.on('route', (ordered) => routes.push(ordered));
    const random = createRandom(4);
    for (const loss of [0.1, 1, 0.1]) {
      for (const { link } of sides) link.configure({ loss });
      run(250, () => churn(authority, random, 20), carry);
    }
    run(150, undefined, carry);
    expect(routes).toEqual([false, true, false]);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });

  it('shows a late joiner what has long been still', () => {
    const { authority, join, run } = createSession();
    authority.spawn(Sign, { text: 'old news' });
    run(500);
    const { replica } = join();
    run(10);
    expect(pictureOf(replica)).toEqual([[0, 'sign', { text: 'old news' }]]);
  });
});

describe('only what changed since the last ack is sent', () => {
  function settled(options = {}) {
    const session = createSession();
    const sign = session.authority.spawn(Sign, { text: 'x'.repeat(100) });
    const ball = session.authority.spawn(Ball, { x: 1, score: 0 });
    const player = session.join(options);
    session.run(50);
    const bytesOf = (work: () => void) => {
      const before = player.server.stats.bytes.sent;
      work();
      return player.server.stats.bytes.sent - before;
    };
    return { ...session, ...player, sign, ball, bytesOf };
  }

  it('says next to nothing of a still world', () => {
    const { run, server } = settled();
    const before = server.stats.channels.entities.sent;
    run(500);
    expect(server.stats.channels.entities.sent - before).toBeLessThanOrEqual(20 * 10);
  });

  it('sends one field of an entity that has been still for long', () => {
    const Named = Ball.extend('named', Sign.fields);
    const { authority, join, run } = createSession({ types: [Named] });
    const named = authority.spawn(Named, { x: 0, score: 0, text: 'x'.repeat(100) });
    const { server, replica } = join();
    run(1000);
    const before = server.stats.bytes.sent;
    named.state.score++;
    run(10);
    expect(server.stats.bytes.sent - before).toBeLessThan(80);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });

  it('sends a change once on an ordered link', () => {
    const { run, sign, bytesOf } = settled({ ordered: true, conditions: { latencyMs: 100 } });
    sign.state.text = 'y'.repeat(100);
    expect(bytesOf(() => run(20))).toBeLessThan(150);
  });

  it('corrects a value that changed and changed back while acks were lost', () => {
    const { run, ball, up, down, replica } = settled();
    up.configure({ loss: 1 });
    ball.state.score = 9;
    run(3);
    expect(replica.all(Ball)[0].latest.score).toBe(9);
    down.configure({ loss: 1 });
    ball.state.score = 0;
    run(3);
    down.configure({ loss: 0 });
    run(10);
    expect(replica.all(Ball)[0].state.score).toBe(0);
  });

  it('repeats a lost despawn', () => {
    const { run, ball, down, events } = settled();
    down.configure({ loss: 1 });
    ball.despawn();
    run(200);
    down.configure({ loss: 0 });
    run(60);
    expect(events).toEqual(['spawn sign 0', 'spawn ball 1', 'despawn ball 1']);
  });

  it('slows to a trickle for a client that stops acking, holds no more for it, and recovers', () => {
    const { authority, run, up, replica, bytesOf } = settled();
    const random = createRandom(3);
    const play = (ticks: number) => run(ticks, () => churn(authority, random, 100));
    play(200);
    const usualBytes = bytesOf(() => play(200));
    up.configure({ loss: 1 });
    play(200);
    const held = retainedBytes();
    expect(bytesOf(() => play(200))).toBeLessThan(usualBytes / 4);
    play(1500);
    expect(retainedBytes() - held).toBeLessThan(2e6);
    up.configure({ loss: 0 });
    run(100);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });
});

describe('a reused id', () => {
  it('rests before it is used again, while others are free', () => {
    const { authority, run } = createSession();
    authority.spawn(Sign, { text: '' }).despawn();
    run(249);
    expect(authority.spawn(Sign, { text: '' }).id).toBe(1);
    run(1);
    expect(authority.spawn(Sign, { text: '' }).id).toBe(0);
  });

  it('is the one that has been free the longest', () => {
    const { authority } = createSession({ maxEntities: 100 });
    const spawn = () => authority.spawn(Sign, { text: '' });
    const leaving = Array.from({ length: 100 }, spawn).reverse();
    for (const entity of leaving) entity.despawn();
    expect(leaving.map(() => spawn().id)).toEqual(leaving.map(({ id }) => id));
  });

  it('gets a view of its own, even when the same type takes it in the same tick and that snapshot is lost', () => {
    const { authority, join, run } = createSession({ maxEntities: 1 });
    const { replica, down, events } = join({ conditions: { latencyMs: 60 } });
    const first = authority.spawn(Ball, { x: 0, score: 1 });
    run(50);
    const [firstView] = replica.all(Ball);
    down.configure({ loss: 1 });
    first.despawn();
    authority.spawn(Ball, { x: 500, score: 2 });
    first.despawn();
    run(3);
    down.configure({ loss: 0 });
    const seen = new Set<string>();
    run(30, undefined, () => seen.add(JSON.stringify(replica.entities.get(0)?.state)));
    expect([...seen]).toEqual(['{"x":0,"score":1}', '{"x":500,"score":2}']);
    expect(events).toEqual(['spawn ball 0', 'despawn ball 0', 'spawn ball 0']);
    expect(firstView.state).toEqual({ x: 0, score: 1 });
  });
});

describe('a world larger than a packet', () => {
  it('converges under loss, seed 5', () => {
    const { authority, join, run } = createSession();
    for (let i = 0; i < 2000; i++) authority.spawn(Ball, { x: i / 4, score: i });
    const { replica } = join({ conditions: { latencyMs: 50, jitterMs: 30, loss: 0.2 }, seed: 5 });
    const random = createRandom(5);
    run(40, () => churn(authority, random, 2000));
    run(120);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });

  it.each([
    ["the client's budget", { client: { bytesPerSecond: 8000 } }],
    ["the connection's rate", { connection: { bytesPerSecond: 8000 } }],
  ])('spends %s by priority, and starves nothing', (_, limits) => {
    const Star = Ball.extend('star', {}, { priority: 10 });
    const { authority, join, run } = createSession({ types: [Ball, Star] });
    for (let i = 0; i < 310; i++) authority.spawn(i < 300 ? Ball : Star, { x: 0, score: 0 });
    const { replica, server } = join(limits);
    const random = createRandom(1);
    const move = (tick: number) =>
      authority.all(Ball).forEach((ball) => (ball.state = { x: random() * 900, score: tick }));
    run(100, move);
    const before = server.stats.bytes.sent;
    const scores = Array.from({ length: 310 }, () => new Set());
    run(250, move, () => replica.all(Ball).forEach((view) => scores[view.id].add(view.latest.score)));
    const updates = scores.map((set) => set.size);
    expect(Math.min(...updates.slice(0, 300))).toBeGreaterThan(8);
    expect(Math.min(...updates.slice(300))).toBeGreaterThan(4 * Math.max(...updates.slice(0, 300)));
    expect((server.stats.bytes.sent - before) / 5).toBeGreaterThan(6500);
    expect((server.stats.bytes.sent - before) / 5).toBeLessThan(8500);
  });

  it('shows each client only what is relevant to it', () => {
    const { authority, join, run } = createSession();
    const ball = authority.spawn(Ball, { x: 0, score: 0 });
    const near = join({ client: { relevance: (entity) => (entity.is(Ball) && entity.state.x > 10 ? 0 : 1) } });
    const everywhere = join();
    for (const x of [0, 20, 5]) run(20, () => (ball.state.x = x));
    expect(near.events).toEqual(['spawn ball 0', 'despawn ball 0', 'spawn ball 0']);
    expect(everywhere.events).toEqual(['spawn ball 0']);
    expect(pictureOf(near.replica)).toEqual(pictureOf(authority));
  });
});

describe('a compressed full snapshot', () => {
  function joinSigns(compress: boolean, link = {}) {
    const { authority, join, run } = createSession({ compress });
    for (let i = 0; i < 500; i++) authority.spawn(Sign, { text: `Welcome to house ${i} of the long street` });
    const ball = authority.spawn(Ball, { x: 0, score: 0 });
    const { replica, server } = join(link);
    run(30, (tick) => (ball.state.score = tick));
    run(150);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
    return server.stats.bytes.sent;
  }

  it('makes joining smaller, and deltas follow it', () => expect(joinSigns(true)).toBeLessThan(joinSigns(false) / 4));

  it.each([true, false])('arrives over a bad link (ordered: %s)', (ordered) => {
    expect(joinSigns(true, { ordered, conditions: { latencyMs: 40, loss: 0.1 } })).toBeLessThan(10_000);
  });

  it.each([true, false])('gives way to packets for a client that will not take it (ordered: %s)', (ordered) => {
    const link = { ordered, conditions: { latencyMs: 40 }, connection: { maxTransferBytes: 1000 } };
    expect(joinSigns(true, link)).toBeGreaterThan(15_000);
  });

  it.each([true, false])('is made up for when the client cancels it (ordered: %s)', (ordered) => {
    const { authority, join, run } = createSession({ compress: true });
    authority.spawn(Sign, { text: 'x'.repeat(100) });
    const { replica, connection } = join({ ordered, conditions: { latencyMs: 40 } });
    connection.on('progress', (transfer) => transfer.cancel());
    run(150);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });
});

it('survives a quick fuzz', () => expect(() => fuzz(1, 4000)).not.toThrow());
