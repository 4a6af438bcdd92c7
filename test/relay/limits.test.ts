import { describe, expect, it } from 'vitest';
import { createHost } from '../../src/relay/index.js';
import { createWorld } from '../support/hosted-world.js';

describe("a host's limits", () => {
  it.each([
    ['room-full', { capacity: 2 }, ['a', 'a', 'a']],
    ['too-many-rooms', { limits: { rooms: 2 } }, ['a', 'b', 'c']],
  ])('refuse one more with %s', (code, options, rooms) => {
    const world = createWorld();
    const host = world.addHost(options);
    const players = rooms.map((room) => [world.join(host, { room }), world.run(50)][0]);
    expect(players.map((player) => player.ending()?.code)).toEqual([undefined, undefined, code]);
  });

  it.each([
    [{ avatarsPerPlayer: 2 }, 2, 'too-many-avatars'],
    [{ avatarsPerRoom: 2 }, 2, 'too-many-avatars'],
    [{ bones: 72 }, 3, undefined],
    [{ bones: 71 }, 0, 'too-many-bones'],
    [{ bonesPerPlayer: 144 }, 2, 'too-many-bones'],
    [{ posesPerSecond: 5 }, 3, 'rate-limited'],
  ])('of %o take %i of 3 avatars', (limits, taken, code) => {
    const world = createWorld();
    const host = world.addHost({ limits });
    const player = world.join(host);
    for (let i = 0; i < 3; i++) player.walk();
    world.run(300);
    expect([host.stats.avatars, player.errors[0]?.code]).toEqual([taken, code]);
  });

  it('take a refused avatar once there is room', () => {
    const world = createWorld();
    const host = world.addHost({ limits: { avatarsPerRoom: 1 } });
    const player = world.join(host);
    const [first, second] = [player.walk({ rate: 5 }), player.walk({ rate: 5 })];
    world.run(300);
    first.me.unpublish();
    world.run(5500);
    expect([...host.rooms.get('lobby')!.avatars.keys()]).toEqual([second.id]);
  });

  it('hold back chat and drop events beyond their rates, and say so', () => {
    const world = createWorld();
    const host = world.addHost({ limits: { chatsPerSecond: 2, eventsPerSecond: 3 } });
    const [loud, quiet] = [world.join(host), world.join(host)];
    world.run(100);
    for (let i = 0; i < 10; i++) loud.room.chat('hi');
    for (let i = 0; i < 10; i++) loud.room.broadcast('spark');
    world.run(100);
    expect([quiet.heard('chat').length, quiet.heard('broadcast').length]).toEqual([4, 6]);
    expect(loud.errors[0].code).toBe('rate-limited');
  });

  it.each([
    [{ packetsPerSecond: 10 }, 1, 30, 20],
    [{ uploadBytesPerSecond: 4096 }, 1000, 15, 2],
  ])('of %o send a flooding client away', (limits, size, fine, more) => {
    const world = createWorld();
    const { peer, ending } = world.join(world.addHost({ limits }));
    world.run(50);
    const flood = (count: number) => Array.from({ length: count }, () => peer.receive(new Uint8Array(size), world.now));
    flood(fine);
    expect(peer.player.room.players.size).toBe(1);
    flood(more);
    world.run(50);
    expect(ending().code).toBe('rate-limited');
  });

  it('refuse a packet that is too large', () => {
    const host = createHost({ limits: { packetBytes: 1200 } });
    const peer = host.accept({ ordered: true, send() {} }, 0);
    for (const size of [1200, 1201]) peer.receive(new Uint8Array(size), 0);
    expect(host.stats.refused['too-large']).toBe(1);
  });

  it('end the oldest half-open link, and the rest in time', () => {
    const host = createHost({ limits: { halfOpen: 2 } });
    const codes: string[] = [];
    for (let i = 0; i < 3; i++)
      host.accept({ ordered: true, send() {} }, 0).on('close', ({ code }) => codes.push(code));
    expect(codes).toEqual(['busy']);
    host.update(10_001);
    expect([codes, host.stats.halfOpen]).toEqual([['busy', 'timeout', 'timeout'], 0]);
  });

  it('name a wrong setting', () => {
    expect(() => createHost({ limits: { room: 1 } as any })).toThrow(/limits has no option "room"/);
    expect(() => createHost({ limits: 5 as any })).toThrow('limits needs an object of options');
    expect(() => createHost({ admitt: () => false } as any)).toThrow(/createHost has no option "admitt"/);
    expect(() => createHost({ limits: { rooms: 0 } })).toThrow(/limits.rooms/);
  });
});
