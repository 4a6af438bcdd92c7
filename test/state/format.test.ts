import { describe, expect, it } from 'vitest';
import { createLaneStub } from '../../bench/fuzz/support/lane-stub.js';
import { resolveWorld } from '../../src/state/world-schema.js';
import { createAuthority, createReplica } from '../../src/state/index.js';
import { writeRequest } from '../../src/state/snapshot-request.js';
import { Ball, pictureOf, Sign } from '../support/entity-session.js';

/** An authority and a replica with nothing between them: the test carries each snapshot and each ack. */
function byHand() {
  const types = [Ball, Sign];
  const [server, client] = [createLaneStub(1180), createLaneStub(1180)];
  const authority = createAuthority({ types, rate: 100 });
  authority.attach(server.connection);
  const replica = createReplica(client.connection, { types, timeline: { timeAt: (timeMs) => timeMs } });
  let nowMs = 0;
  const carryRequests = () =>
    client.reliable.splice(0).forEach((request) => server.handlers.receiveReliable!(request, nowMs));
  carryRequests();
  return {
    authority,
    replica,
    server,
    client,
    carryRequests,
    tick() {
      authority.tick((nowMs += 10));
      return server.unreliable.pop()!;
    },
    receive(payload: Uint8Array) {
      const accepted = client.handlers.receive!(payload, nowMs);
      replica.update(nowMs);
      return accepted;
    },
    ack: (token: unknown) => server.handlers.delivered!(token, nowMs),
  };
}

it('snapshots keep their bytes', () => {
  const { authority, tick, ack } = byHand();
  const ball = authority.spawn(Ball, { x: 1, score: 2 });
  const sign = authority.spawn(Sign, { text: 'hi' });
  const changes = [() => {}, () => (ball.state.x += 0.05), () => (ball.state.x += 0.05), () => sign.despawn()];
  const hex = changes.map((change) => {
    change();
    const { payload, token } = tick();
    ack(token);
    return Buffer.from(payload).toString('hex');
  });
  expect(hex).toMatchInlineSnapshot(`
    [
      "01000028000063e041317a0200003e015a1a30",
      "020000500000e3a03b0530",
      "03000078000063a1c500",
      "040000a00000e341c400",
    ]
  `);
});

describe('a replica', () => {
  it('lets an old snapshot neither undo a change nor revive an entity', () => {
    const { authority, replica, tick, receive } = byHand();
    const ball = authority.spawn(Ball, { x: 1, score: 0 });
    const sign = authority.spawn(Sign, { text: 'gone' });
    const old = tick();
    ball.state.x = 2;
    sign.despawn();
    receive(tick().payload);
    receive(old.payload);
    expect(pictureOf(replica)).toEqual([[0, 'ball', { x: 2, score: 0 }]]);
  });

  it('is sent deltas while it must still hold their reference, and then everything', () => {
    const { authority, replica, tick, receive, ack } = byHand();
    const ball = authority.spawn(Ball, { x: 1, score: 0 });
    const first = tick();
    receive(first.payload);
    ack(first.token);
    const sizes = Array.from({ length: 70 }, (_, i) => {
      ball.state.score = 1 + (i % 2);
      const { payload } = tick();
      expect(receive(payload)).toBe(true);
      return payload.length;
    });
    expect(sizes.findIndex((size) => size >= sizes.at(-1)!)).toBe(64);
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });

  it('counts what it refuses, by code', () => {
    const { authority, replica, tick, receive, ack } = byHand();
    const ball = authority.spawn(Ball, { x: 1, score: 0 });
    const unheard = tick();
    ack(unheard.token);
    ball.state.x++;
    expect([receive(tick().payload), receive(unheard.payload.subarray(0, 9))]).toEqual([false, false]);
    expect(replica.stats).toEqual({ accepted: 0, refused: { malformed: 1, 'missing-reference': 1, 'too-large': 0 } });
    expect(replica.timeMs).toBeUndefined();
  });

  it('takes no id beyond its maxEntities', () => {
    const { authority, tick } = byHand();
    for (const text of ['a', 'b', 'c']) authority.spawn(Sign, { text });
    const { payload } = tick();
    const refusals = [3, 2].map((maxEntities) => {
      const stub = createLaneStub(1180);
      const replica = createReplica(stub.connection, { types: [Ball, Sign], maxEntities });
      stub.handlers.receive!(payload, 0);
      return replica.stats.refused['too-large'];
    });
    expect(refusals).toEqual([0, 1]);
  });

  it('asks for the world again after a refusal that an ordered link cannot report', () => {
    const { authority, replica, server, client, carryRequests, tick, receive, ack } = byHand();
    Object.assign(server.connection, { ordered: true });
    const sign = authority.spawn(Sign, { text: 'ghost' });
    const carry = (damage = false) => {
      const snapshot = tick();
      if (!snapshot) return;
      ack(snapshot.token);
      receive(damage ? snapshot.payload.subarray(0, -1) : snapshot.payload);
    };
    carry();
    sign.despawn();
    authority.spawn(Ball, { x: 1, score: 0 });
    carry(true);
    expect(client.reliable).toHaveLength(1);
    carryRequests();
    for (let i = 0; i < 110; i++) carry();
    expect(pictureOf(replica)).toEqual(pictureOf(authority));
  });
});

describe('an authority', () => {
  it('starts afresh at most once a second, however often it is asked', () => {
    const { authority, server, tick, ack } = byHand();
    const request = writeRequest(resolveWorld({ types: [Ball, Sign] }), true);
    authority.spawn(Sign, { text: 'x'.repeat(100) });
    let wholeWorlds = 0;
    for (let i = 0; i < 250; i++) {
      server.handlers.receiveReliable!(request, 0);
      const snapshot = tick();
      if (snapshot) ack(snapshot.token);
      if (snapshot?.payload.length > 100) wholeWorlds++;
    }
    expect(wholeWorlds).toBe(3);
  });

  it('has at most 1,024 snapshots awaiting their fate', () => {
    const { authority, server, tick } = byHand();
    Object.assign(server.connection, { roundTripMs: 60_000 });
    const ball = authority.spawn(Ball, { x: 0, score: 0 });
    const sent = Array.from({ length: 1100 }, () => (ball.state.score++, tick())).filter(Boolean);
    expect(sent).toHaveLength(1024);
    server.handlers.lost!(sent[0].token, 0);
    expect(tick()).toBeDefined();
  });

  it('names both versions to a replica of another', () => {
    const { server } = byHand();
    server.handlers.receiveReliable!(Uint8Array.of(2), 0);
    expect(server.closeReason).toBe('snapshots are version 1 at the authority and 2 at the replica');
  });
});
