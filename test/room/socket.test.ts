import { describe, expect, it } from 'vitest';
import { Lobby } from '../../bench/playout/lobby.js';
import { crc32 } from '../../src/bits/index.js';
import { createErrorMeter } from '../../src/pose/index.js';
import { createBroadcastRoom } from '../../src/room/index.js';
import { chain, pair, poseAt, speeds, tap, walk, watch } from './scene.js';

describe('packets', () => {
  it('go one a tick, within maxPacketBytes, rig and all', () => {
    const { lobby, sender, view } = pair({}, { rig: chain(300) }, { maxPacketBytes: 4096 });
    walk(sender, { rig: chain(200, 'other') });
    const sends: number[] = [];
    sender.onSend = (packet) => sends.push(lobby.nowMs) > 0 && packet.length <= 4096;
    lobby.run(1000);
    expect(new Set(sends).size).toBe(sends.length);
    expect(view.log).toEqual(['join', 'join']);
  });

  it.each(['delta', 'predictive'] as const)(
    'carry a %s pose of 1,024 bones in parts',
    (codec) => {
      const rig = chain(1024);
      const { lobby, sender, view } = pair({}, { rig, codec, rate: 10 }, { maxPacketBytes: 256 });
      const wire = tap(sender);
      lobby.run(3000);
      expect(Math.max(...wire.packets.map((packet) => packet.length))).toBeLessThanOrEqual(256);
      expect(createErrorMeter(rig).measure(poseAt(rig, view.last.timeMs / 1000), view.last.pose)).toBeLessThan(0.02);
    },
    30_000,
  );

  it('add 11 bytes to a pose, and are all accounted for', () => {
    const { lobby, sender, receiver, view } = pair();
    const wire = tap(sender);
    let poseBytes = 0;
    sender.room.on('pose', ({ sent }) => (poseBytes = sent!.bytes));
    lobby.run(2000);
    lobby.pause(sender, Infinity);
    lobby.run(100);
    expect(wire.packets.at(-1)!.length - poseBytes).toBe(11);
    const total = wire.packets.reduce((sum, packet) => sum + packet.length, 0);
    const sum = (room: typeof sender.room, way: 'sent' | 'received') =>
      Object.values(room.stats.channels).reduce((bytes, channel) => bytes + channel[way], 0);
    expect([sum(sender.room, 'sent'), sum(receiver.room, 'received')]).toEqual([total, total]);
    expect(receiver.room.stats.packets.received).toBe(wire.packets.length);
    const notRig = total - receiver.room.stats.channels.rigs!.received;
    expect(view.avatar.stats.bytes).toBeLessThan(notRig);
    expect(view.avatar.stats.bytes).toBeGreaterThan(notRig - 30);
  });

  it('are taken from a view into a buffer that the socket reuses', () => {
    const { lobby, sender, receiver, view } = pair({}, { rig: chain(72) });
    const pool = Buffer.alloc(2000);
    sender.onSend = (packet) => {
      pool.set(packet, 13);
      expect(receiver.room.receive(pool.subarray(13, 13 + packet.length), lobby.nowMs)).toBe(true);
      pool.fill(0xf7);
      return false;
    };
    lobby.run(1000);
    expect(view.last.x).toBeCloseTo(view.last.timeMs / 1000, 2);
    expect(receiver.room.stats.refused).toEqual({});
  });

  it("that are the game's own, or our echo, are ignored", () => {
    const { lobby, sender } = pair();
    const view = watch(sender);
    sender.onSend = (packet) => !sender.room.receive(packet, lobby.nowMs);
    lobby.run(1000);
    const others = ['text', null, undefined, {}, 7, new Uint8Array(0), Buffer.from('{"chat":1}'), new Float32Array(9)];
    for (const other of others) expect(sender.room.receive(other as never, lobby.nowMs)).toBe(false);
    expect([view.log, view.errors, sender.room.stats.refused]).toEqual([[], [], {}]);
  });

  it('that are cut short or flipped never change who is here', () => {
    const { lobby, sender, receiver, view } = pair();
    const wire = tap(sender);
    lobby.run(500);
    wire.open = false;
    sender.room.close();
    const goodbye = wire.packets.at(-1)!;
    for (let length = 2; length < goodbye.length; length++) receiver.room.receive(goodbye.subarray(0, length), 500);
    for (let at = 2; at < goodbye.length; at++) receiver.room.receive(goodbye.with(at, goodbye[at]! ^ 1), 500);
    expect(view.log).toEqual(['join']);
    expect(receiver.room.stats.refused).toEqual({ malformed: 2 * (goodbye.length - 2) });
  });

  it('of another version are reported once, naming both, and answered so that the other side knows', () => {
    const lobby = new Lobby();
    const [future, present] = [lobby.join(), lobby.join()];
    const view = watch(present);
    const [hellos, answers] = [tap(future), tap(present)];
    hellos.open = false;
    lobby.run(100);
    const packet = hellos.packets[0]!.with(2, 9);
    new DataView(packet.buffer).setUint32(packet.length - 4, crc32(packet.subarray(0, -4)), true);
    for (let count = 0; count < 5; count++) {
      present.room.receive(packet, lobby.nowMs);
      lobby.run(100);
    }
    expect(view.errors.map(({ code }) => code)).toEqual(['wrong-version']);
    expect(view.errors[0]!.message).toMatch(/version 9 .* version 1/);
    expect(answers.packets).toHaveLength(2);
  });

  it('that overtake each other on a link called ordered still all show', () => {
    const lobby = new Lobby({ delivery: 'lossy', conditions: { latencyMs: 100, jitterMs: 40 } });
    walk(lobby.join({ delivery: 'ordered' }));
    const view = watch(lobby.join());
    lobby.run(10_000);
    expect(view.since(3000).filter((frame) => frame.starved).length).toBeLessThan(5);
  });
});

describe('a socket', () => {
  it('that reconnects and replays its queue shows no stale pose, and recovers', () => {
    const { lobby, sender, view } = pair();
    const wire = tap(sender);
    lobby.run(3000);
    wire.open = false;
    lobby.run(3000);
    // Some of the queue had been delivered, and some of it is gone.
    const queue = wire.packets.filter((_, index) => index < 100 || index > 110);
    wire.open = true;
    for (const packet of queue) {
      lobby.forward(sender, packet);
      lobby.run(1);
    }
    lobby.run(1000);
    expect(Math.min(...speeds(view.since(2000)))).toBeGreaterThanOrEqual(0);
    expect(view.last.x).toBeCloseTo(view.last.timeMs / 1000, 2);
    expect(view.last.nowMs - view.last.timeMs).toBeLessThan(100);
    expect(view.log).toEqual(['join']);
  });

  it('whose send throws counts as loss, is reported once, and recovers', () => {
    const { lobby, sender, view } = pair();
    const own = watch(sender);
    lobby.run(1000);
    const closed = new Error('socket closed');
    sender.onSend = () => {
      throw closed;
    };
    lobby.run(1000);
    expect(own.errors).toMatchObject([{ code: 'send-failed', cause: closed }]);
    expect(sender.room.stats.refused['send-failed']).toBeGreaterThanOrEqual(30);
    expect(sender.room.stats.loss).toBeGreaterThan(0.4);
    sender.onSend = () => true;
    lobby.run(700);
    expect(view.last.x).toBeCloseTo(view.last.timeMs / 1000, 2);
    expect(view.avatar.stats.loss).toBeGreaterThan(0.2);
  });

  it('that is not open yet gets the greeting once it is', () => {
    const { lobby, walker } = pair();
    walker.path = () => 7;
    lobby.run(2050);
    const late = lobby.join();
    const view = watch(late);
    late.onSend = () => {
      if (lobby.nowMs < 2200) throw new Error('still connecting');
      return true;
    };
    lobby.run(450);
    expect(view.log).toEqual(['join']);
  });

  it('that is slower than the stream gets fewer poses, and the delay stays bounded', () => {
    const lobby = new Lobby({ conditions: { latencyMs: 40, bytesPerSecond: 400 } });
    const sender = lobby.join({ canSend: () => link.bufferedBytes(lobby.nowMs) === 0 });
    const receiver = lobby.join();
    const link = sender.links.get(receiver)!;
    walk(sender, { rig: chain(24) });
    const view = watch(receiver);
    lobby.run(30_000);
    expect(sender.room.stats.packets.sent / 30).toBeLessThan(20);
    expect(Math.max(...view.since(10_000).map((frame) => frame.nowMs - 1000 * frame.x))).toBeLessThan(350);
    expect(receiver.room.stats.refused['missing-reference']).toBeUndefined();
  });

  it('whose canSend throws is reported once', () => {
    const room = createBroadcastRoom({ send: () => expect.unreachable(), canSend: () => (undefined as any).open });
    const codes: string[] = [];
    room.on('error', ({ code }) => codes.push(code));
    for (const nowMs of [0, 20]) room.update(nowMs);
    expect(codes).toEqual(['send-failed']);
  });
});

describe('with `from`', () => {
  const setUp = () => {
    const scene = pair();
    scene.sender.from = 'ann';
    scene.lobby.run(1000);
    return scene;
  };

  it('an avatar belongs to that peer, and has the id that its sender knows', () => {
    const { view, walker } = setUp();
    expect(view.avatar).toMatchObject({ peer: 'ann', id: walker.me.id });
  });

  it("one peer can neither move nor remove another's avatar, even while its owner is silent", () => {
    const { lobby, sender, receiver, walker, view } = setUp();
    const { x } = view.last;
    sender.from = 'mallory';
    walker.path = () => 500;
    lobby.run(8000);
    sender.room.close();
    lobby.run(1000);
    expect(view.last.x).toBeLessThan(x + 0.3);
    expect([view.log, view.avatar.peer]).toEqual([['join'], 'ann']);
    expect(receiver.room.stats.refused['wrong-sender']).toBeGreaterThan(0);
  });

  it("copying another's packets gains nothing, for as long as it goes on", () => {
    const { lobby, sender, receiver, walker, view } = setUp();
    walker.path = () => 1;
    sender.onSend = (packet) => receiver.room.receive(packet, lobby.nowMs, 'mallory');
    lobby.run(30_000);
    expect([view.log, view.avatar.peer]).toEqual([['join'], 'ann']);
  });

  it.each([
    ['at once when the game says that the old one has gone', true, 300],
    ['by itself once the old one has timed out', false, 10_700],
  ])('a reconnect under a new name recovers %s', (_, told, withinMs) => {
    const { lobby, sender, receiver, walker, view } = setUp();
    sender.from = 'ann again';
    if (told) receiver.room.disconnect('ann');
    lobby.run(withinMs);
    expect(view.log).toEqual(['join', 'leave', 'join']);
    expect(view.avatar).toMatchObject({ peer: 'ann again', id: walker.me.id });
  });

  it('a squatter on the id of a silent peer is thrown out when that peer returns', () => {
    const { lobby, sender, view } = setUp();
    sender.from = 'mallory';
    lobby.run(11_000);
    expect(view.avatar.peer).toBe('mallory');
    sender.from = 'ann';
    lobby.run(700);
    expect(view.avatar.peer).toBe('ann');
  });
});
