import { describe, expect, it } from 'vitest';
import { Lobby } from '../../bench/playout/lobby.js';
import { ByteWriter } from '../../src/bits/index.js';
import { splitPayload } from '../../src/net/index.js';
import { encodeRig, MAX_RIG_BYTES } from '../../src/pose/index.js';
import { encodeDescription, encodeEvent } from '../../src/avatar/messages.js';
import { MAX_PARTED_BYTES } from '../../src/broadcast/peer.js';
import { encodePacket, type Kind } from '../../src/broadcast/packet-format.js';
import { MAX_REMEMBERED } from '../../src/broadcast/remember.js';
import { MAX_OPEN_REQUESTS } from '../../src/broadcast/asks.js';
import { HeldPoses } from '../../src/avatar/receive/held-poses.js';
import { createBroadcastRoom, ROOM_LIMITS } from '../../src/room/index.js';
import { chain, pair, poseAt, tap, walk, watch } from './scene.js';

const rig = chain();
const idle = (options = {}) => createBroadcastRoom({ send: () => {}, ...options });
const forge = (peerId: number, kind: Kind, slot: number, body: Uint8Array = new Uint8Array(0)) =>
  encodePacket(new ByteWriter(), peerId, [{ kind, slot, body }]);
const description = (changes = {}) =>
  encodeDescription({ revision: 1, stream: 1, rigHash: rig.hash, rate: 30, parent: null, meta: {}, ...changes });

describe('misuse', () => {
  it.each([
    [{ send: 1 }, /send/],
    [{ canSend: true }, /canSend/],
    [{ delivery: 'acked' }, /delivery/],
    [{ maxPacketBytes: 255 }, /maxPacketBytes/],
    [{ maxPacketBytes: 65_537 }, /maxPacketBytes/],
    [{ timeoutMs: 1999 }, /timeoutMs/],
    [{ maxAvatarsPerPeer: 0 }, /maxAvatarsPerPeer/],
    [{ maxAvatars: 1.5 }, /maxAvatars/],
  ])('of option %o names it', (options, message) => expect(() => idle(options)).toThrow(message));

  it('of a publication names the argument', () => {
    const room = idle();
    const me = room.publish(rig, { rate: 240 });
    const loop: any = {};
    loop.loop = loop;
    expect(() => createBroadcastRoom(undefined as never)).toThrow(/send/);
    expect(() => room.publish({} as never)).toThrow(/rig/);
    expect(() => room.publish(rig, { rate: 241 })).toThrow(/rate/);
    expect(() => room.publish(rig, { maxError: -1 })).toThrow(/maxError/);
    expect(() => room.update(NaN)).toThrow(/time/);
    expect(() => me.send(rig.rest, NaN)).toThrow(/time/);
    expect(() => me.send(rig.rest, 0, { avatar: 'a', bone: -1 })).toThrow(/parent.bone/);
    expect(() => me.send(rig.rest, 0, {} as never)).toThrow(/parent/);
    expect(() => me.setMeta([] as never)).toThrow(/meta must be an object/);
    expect(() => me.setMeta(loop)).toThrow(/meta must survive JSON/);
    expect(() => me.emit(7 as never, 1, 0)).toThrow(/event name/);
  });

  it('with a bad pose changes nothing', () => {
    const { lobby, walker, view } = pair();
    lobby.run(500);
    walker.me.teleport();
    expect(() => walker.me.send(poseAt(rig, NaN), lobby.nowMs, { anchor: 'lift' })).toThrow(/NaN/);
    lobby.run(500);
    expect(view.shown.filter((frame) => frame.jumped)).toHaveLength(2);
    expect(view.shown.every((frame) => frame.toParent === null && !frame.starved)).toBe(true);
  });
});

describe('what an avatar carries', () => {
  it('gets through at each limit, and throws just above', () => {
    const { lobby, receiver, walker, view } = pair();
    const { metaBytes, eventBytes, eventNameBytes, parentBytes } = ROOM_LIMITS;
    const [meta, name, data] = [
      { a: 'é'.repeat(metaBytes / 2 - 4) },
      'n'.repeat(eventNameBytes),
      'd'.repeat(eventBytes - 2),
    ];
    const heard: unknown[] = [];
    receiver.room.on('event', (_, ...event) => heard.push(event));
    walker.parent = { anchor: 'p'.repeat(parentBytes) };
    walker.me.setMeta(meta);
    walker.me.emit(name, data, 0);
    lobby.run(1000);
    expect([view.avatar.meta, heard, view.last.toParent]).toEqual([meta, [[name, data]], walker.parent]);
    expect(() => walker.me.setMeta({ a: `${meta.a}x` })).toThrow(/meta .* 2048, got 2049/);
    expect(() => walker.me.emit(`${name}n`, 1, 0)).toThrow(/event name/);
    expect(() => walker.me.emit(name, `${data}d`, 0)).toThrow(/event data/);
    expect(() => walker.me.send(rig.rest, 2000, { anchor: 'p'.repeat(parentBytes + 1) })).toThrow(/anchor/);
  });

  it.each([
    { meta: { a: 'x'.repeat(2041) } },
    { meta: [] },
    { meta: null },
    { rate: 241 },
    { rate: NaN },
    { parent: { avatar: 'a', bone: 1024 } },
  ])('is refused from a peer when out of bounds (%#)', (changes) => {
    const room = idle();
    room.receive(forge(1, 'description', 1, description(changes)), 0);
    expect(room.stats.refused).toEqual({ malformed: 1 });
  });

  it.each([0, 1])('may have %d events more than the limit waiting, at the cost of the oldest', (extra) => {
    const { lobby, sender, walker, view } = pair();
    const own = watch(sender);
    lobby.run(500);
    for (let count = 0; count < ROOM_LIMITS.pendingEvents + extra; count++) walker.me.emit(`${count}`, 0, 500);
    lobby.run(500);
    expect([view.log.length - 1, view.log[1], own.errors.length]).toEqual([256, `event ${extra}`, extra]);

    const room = idle();
    room.receive(forge(1, 'description', 1, description()), 0);
    for (let sequence = 0; sequence < ROOM_LIMITS.pendingEvents + extra; sequence++) {
      room.receive(forge(1, 'event', 1, encodeEvent({ sequence, wireTime: 0, name: '', data: 0 })), 0);
    }
    expect(room.stats.refused['too-many-events'] ?? 0).toBe(extra);
  });

  it('is not queued without end when the game never updates', () => {
    const { lobby, sender, walker, view } = pair();
    lobby.run(500);
    lobby.pause(sender, 10_000);
    for (let timeMs = 510; timeMs < 10_500; timeMs += 10) walker.me.send(poseAt(rig, timeMs / 1000), timeMs);
    const wire = tap(sender);
    lobby.run(10_010);
    expect(wire.packets).toHaveLength(1);
    lobby.run(500);
    expect(view.last.x).toBeCloseTo(view.last.timeMs / 1000, 2);
  });
});

describe('avatars', () => {
  it('come to 1,024 from one peer by default, and no more', () => {
    const lobby = new Lobby();
    const [sender, receiver] = [lobby.join(), lobby.join()];
    const publications = Array.from({ length: 1024 }, () => sender.room.publish(rig));
    expect(() => sender.room.publish(rig)).toThrow(/1024 avatars/);
    for (const me of publications) me.send(rig.rest, 0);
    lobby.run(200);
    publications[0]!.unpublish();
    sender.room.publish(rig).send(rig.rest, 200);
    lobby.run(50);
    expect([receiver.room.avatars.size, receiver.room.stats.refused]).toEqual([1024, {}]);
  }, 30_000);

  it.each([
    [{ maxAvatarsPerPeer: 3 }, 'one', 3],
    [{ maxAvatarsPerPeer: 3 }, undefined, 4],
    [{ maxAvatars: 3 }, undefined, 3],
    [{ maxAvatars: 4 }, undefined, 4],
  ])('under %o, from %s, come to %d of 4', (limits, from, count) => {
    const lobby = new Lobby();
    const receiver = lobby.join(limits);
    const view = watch(receiver);
    const walkers = [lobby.join(), lobby.join()].flatMap(
      (player) => ((player.from = from), [walk(player), walk(player)]),
    );
    lobby.run(2000);
    expect(receiver.room.avatars.size).toBe(count);
    expect(view.errors.map(({ code }) => code)).toEqual(count < 4 ? ['too-many-avatars'] : []);
    walkers.find(({ me }) => receiver.room.avatars.has(me.id))!.me.unpublish();
    lobby.run(1000);
    expect(receiver.room.avatars.size).toBe(3);
  });

  it('stop at the memory that their poses could take', () => {
    const big = chain(1024);
    const room = idle();
    const codes: string[] = [];
    room.on('error', ({ code }) => codes.push(code));
    room.publish(big).send(big.rest, 0);
    const fitting = Math.ceil(ROOM_LIMITS.poseMemoryBytes / (big.rest.byteLength * 276));
    const add = (slot: number) =>
      room.receive(forge(1, 'description', slot, description({ rigHash: big.hash, rate: 240 })), 0);
    for (let slot = 1; slot <= fitting; slot++) add(slot);
    room.receive(forge(1, 'leave', 1), 0);
    add(fitting + 1);
    expect(codes).toEqual([]);
    add(fitting + 2);
    expect(codes).toEqual(['too-many-bones']);
  });
});

describe('requests', () => {
  it('bring at most four keyframes a second and three rigs, however many come', () => {
    const { lobby, sender, walker } = pair();
    lobby.run(1000);
    const peerId = parseInt(walker.me.id, 16);
    const rigBytes = sender.room.stats.channels.rigs!.sent;
    let keyframes = 0;
    sender.room.on('pose', ({ sent }) => (keyframes += Number(sent!.keyframe)));
    for (let count = 0; count < 2000; count++) {
      sender.room.receive(forge(count, 'ask', 0), lobby.nowMs);
      sender.room.receive(
        forge(count, 'ask-resource', 0, new ByteWriter().u32(peerId).u32(rig.hash).take()),
        lobby.nowMs,
      );
      lobby.run(5);
    }
    expect(keyframes).toBeGreaterThan(35);
    expect(keyframes).toBeLessThanOrEqual(43);
    expect(sender.room.stats.channels.rigs!.sent / rigBytes).toBeLessThan(35);
  });

  it.each([0, 1, 5000])('go out for only so many unknown avatars at once (%d more)', (extra) => {
    const room = idle();
    for (let peerId = 0; peerId < MAX_OPEN_REQUESTS + extra; peerId++) {
      for (const nowMs of [0, 1]) room.receive(forge(peerId, 'pose', 1, new Uint8Array(9)), nowMs);
    }
    room.update(1);
    expect(room.stats.channels.control!.sent).toBe(4 * MAX_OPEN_REQUESTS);
  });
});

describe('what a peer can make a room hold', () => {
  it.each([
    ['resource', MAX_RIG_BYTES],
    ['part', MAX_PARTED_BYTES],
  ] as const)('in %s messages is capped', (kind, maxBytes) => {
    const room = idle();
    room.receive(forge(1, 'description', 1, description()), 0);
    const send = (bytes: number) =>
      room.receive(forge(1, kind, 0, splitPayload(rig.hash, new Uint8Array(bytes), 1000)[0]), 0);
    send(maxBytes);
    expect(room.stats.refused).toEqual({});
    send(maxBytes + 1);
    expect(room.stats.refused).toEqual({ 'too-large': 1 });
  });

  it('is no rig but the one that it named', () => {
    const room = idle();
    room.receive(forge(1, 'description', 1, description()), 0);
    room.receive(forge(1, 'resource', 0, splitPayload(rig.hash, encodeRig(chain(4)), 1000)[0]), 0);
    expect(room.stats.refused).toEqual({ 'wrong-rig': 1 });
  });

  it.each([
    [ROOM_LIMITS.heldPoses, 8],
    [4, ROOM_LIMITS.heldBytes / 4],
  ])('is %d waiting frames of %d bytes', (count, bytes) => {
    const held = new HeldPoses();
    const frame = { wireTime: 0, still: false, teleports: 0, revision: 0, packet: new Uint8Array(bytes).fill(0x55) };
    const fits = Array.from({ length: count + 1 }, (_, timeMs) => held.add(frame, timeMs, 0));
    expect([fits.indexOf(false), held.takeAll().length]).toEqual([count, 1]);
  });

  it.each([0, 1])('is so many goodbyes (%d more)', (extra) => {
    const room = idle();
    for (let peerId = 0; peerId < MAX_REMEMBERED + extra; peerId++) room.receive(forge(peerId, 'leave', 0), 0);
    room.receive(forge(0, 'description', 1, description()), 0);
    expect(room.stats.refused).toEqual(extra ? {} : { departed: 1 });
  });
});
