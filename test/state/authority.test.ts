import { describe, expect, it } from 'vitest';
import { type Connection, createConnection } from '../../src/net/index.js';
import { defineMessage, field } from '../../src/schema/index.js';
import { createAuthority, createReplica, defineEntity, type Replica } from '../../src/state/index.js';
import { Ball, createSession, pictureOf, Sign } from '../support/entity-session.js';

const Say = defineMessage('say', { text: field.string(100) });

describe('commands', () => {
  it.each([
    ['in memory', { direct: true, ordered: true }],
    ['over a network', { conditions: 'bad-wifi' }],
  ] as const)('drive the same game %s', (_, link) => {
    const { authority, join, run } = createSession();
    const connection = { declarations: [Say] };
    const early = join({ ...link, connection });
    const stop = authority.onCommand(Say, ({ text }, client) => {
      authority.spawn(Sign, { text: `${client === early.client ? 'early' : 'late'}: ${text}` });
    });
    const late = join({ ...link, connection, seed: 2 });
    early.replica.command(Say, { text: 'hello' });
    run(100);
    late.replica.command(Say, { text: 'hi' });
    run(100);
    stop();
    late.replica.command(Say, { text: 'unheard' });
    run(100);
    for (const { replica } of [early, late]) {
      expect(replica.all(Sign).map((sign) => sign.state.text)).toEqual(['early: hello', 'late: hi']);
    }
  });
});

it.each([
  [0, 100],
  [100, 0],
  [100, 100],
])('an authority attached at tick %i serves a replica made at tick %i, once', (attachTick, replicaTick) => {
  let nowMs = 0;
  const inFlight: (() => unknown)[] = [];
  const connect = (role: 'client' | 'server', peer: () => Connection) =>
    createConnection({
      role,
      link: { ordered: true, send: (bytes) => inFlight.push(() => peer().receive(bytes, nowMs)) },
    });
  const [server, client]: Connection[] = [connect('server', () => client), connect('client', () => server)];
  const authority = createAuthority({ types: [Sign] });
  authority.spawn(Sign, { text: 'x'.repeat(100) });
  let replica: Replica | undefined;
  for (let tick = 0; tick < 200; tick++, nowMs += 33) {
    if (tick === attachTick) authority.attach(server);
    if (tick === replicaTick) replica = createReplica(client, { types: [Sign] });
    for (const deliver of inFlight.splice(0)) deliver();
    for (const end of [server, client, authority, replica]) end?.update(nowMs);
  }
  expect(pictureOf(replica!)).toEqual(pictureOf(authority));
  expect(server.stats.channels.entities.sent).toBeLessThan(200);
});

describe('ticking', () => {
  it('takes fixed steps, and skips those of a long pause', () => {
    const authority = createAuthority({ types: [], rate: 20 });
    const steps: number[] = [];
    authority.on('tick', (seconds) => steps.push(seconds));
    for (const nowMs of [1000, 1049, 1050, 1210]) authority.update(nowMs);
    expect(steps).toEqual([0.05, 0.05, 0.05, 0.05, 0.05]);
    expect(authority.deadlineMs).toBe(1250);
    authority.update(60_000);
    expect(steps).toHaveLength(6);
  });

  it('shows the last of several ticks with one time', () => {
    const { authority, join, run, now } = createSession();
    const ball = authority.spawn(Ball, { x: 0, score: 0 });
    const { replica } = join();
    run(20);
    for (ball.state.score = 1; ball.state.score < 4; ball.state.score++) authority.tick(now());
    run(20);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });

  it('names a field that is out of range, and sends everything else', () => {
    const { authority, join, run, now } = createSession();
    const [bad, good] = [0, 1].map((x) => authority.spawn(Ball, { x, score: 0 }));
    const { replica } = join({ direct: true, ordered: true });
    run(20);
    bad.state.x = NaN;
    good.state.x = 5;
    expect(() => authority.tick(now())).toThrow('ball.x must be a number from -1000 to 1000, got NaN');
    expect(replica.all(Ball).map((view) => view.latest.x)).toEqual([0, 5]);
  });

  it('shares its packet with another lane when told not to flush', () => {
    const { authority, join, run, now } = createSession();
    const ball = authority.spawn(Ball, { x: 0, score: 0 });
    const { server, connection, replica } = join({ direct: true, ordered: true, client: { flush: false } });
    const heard: number[] = [];
    connection.openLane(2, 'poses', { receive: (bytes) => void heard.push(...bytes) });
    const poses = server.openLane(2, 'poses', {});
    run(20);
    const before = server.stats.packets.sent;
    ball.state.score = 3;
    authority.tick(now());
    poses.send(Uint8Array.of(42), now());
    server.flush(now());
    expect([server.stats.packets.sent - before, heard, replica.all(Ball)[0].latest.score]).toEqual([1, [42], 3]);
  });
});

describe('types', () => {
  it('count as the types that they extend', () => {
    const Bomb = Ball.extend('bomb', { fuse: field.integer(0, 9) });
    const authority = createAuthority({ types: [Bomb, Ball, Sign] });
    const ball = authority.spawn(Ball, { x: 0, score: 0 });
    const bomb = authority.spawn(Bomb, { x: 0, score: 0, fuse: 3 });
    expect([authority.all(Ball), authority.all(Bomb), authority.all(Sign)]).toEqual([[ball, bomb], [bomb], []]);
  });

  it.each([
    [
      { types: [Ball, defineEntity('sign', { text: field.string(50) })] },
      'entity "sign": field text is string(100) here and string(50) at the peer',
    ],
    [{ maxEntities: 16_383 }, 'maxEntities is 16384 at the authority and only 16383 at the replica'],
  ])('that differ close the connection in words: $1', (replica, words) => {
    const { join, run } = createSession();
    const { connection } = join({ replica });
    run(20);
    expect(connection.closure?.reason).toContain(words);
  });
});

describe('limits', () => {
  it('an entity of 440 bytes crosses the smallest packet, and a larger one cannot be declared', () => {
    const Crate = defineEntity('crate', { data: field.bytes(438), fill: field.integer(0, 127) });
    const { authority, join, run } = createSession({ types: [Crate] });
    const crate = authority.spawn(Crate, { data: new Uint8Array(438), fill: 0 });
    const { replica } = join({ connection: { maxPacketBytes: 512 } });
    run(20, (tick) => crate.state.data.fill(tick));
    run(20);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
    expect(() => Crate.extend('larger', { more: field.boolean() })).toThrow('can take 441 bytes');
  });

  it('maxEntities can exist, and no more', () => {
    const authority = createAuthority({ types: [Sign] });
    for (let i = 0; i < 16_384; i++) authority.spawn(Sign, { text: '' });
    expect(() => authority.spawn(Sign, { text: '' })).toThrow('maxEntities, which is 16384');
    authority.entities.get(9)!.despawn();
    expect(() => authority.spawn(Sign, { text: 1 as never })).toThrow('sign.text');
    expect(authority.spawn(Sign, { text: '' }).id).toBe(9);
  });

  it.each([
    [() => createAuthority({ types: [], rate: 129 }), 'rate'],
    [() => createAuthority({} as never), 'types must be an array'],
    [() => createAuthority({ types: [Say as never] }), '"say" is not one'],
    [() => createAuthority({ types: [] }).spawn(Sign, { text: '' }), `authority's types, got "sign"`],
    [() => createAuthority({ types: [] }).tick(NaN), 'nowMs'],
    [() => createAuthority({ types: [] }).attach({} as never), 'connection'],
    [() => createReplica(undefined as never, { types: [] }), 'connection'],
    [() => createSession().join({ replica: { delayMs: -1 } }), 'delayMs'],
    [() => createSession().join({ client: { bytesPerSecond: 0 } }), 'bytesPerSecond'],
  ])('misuse names the argument: $1', (misuse, words) => expect(misuse).toThrow(words));
});
