import { describe, expect, it } from 'vitest';
import { createRandom } from '../../src/base/index.js';
import { createMemoryBus, createWorld } from '../support/hosted-world.js';
import { addTalker, count, messages } from '../support/talkers.js';

function meet(limits: any = {}, isLost = (_node: number) => false) {
  const world = createWorld();
  const bus = createMemoryBus(() => world.now);
  const hosts = count(3).map((node) => {
    const subscribe = (subject: string, listener: any) =>
      bus.subscribe(subject, (...args: any[]) => isLost(node) || listener(...args));
    return world.addHost({ messages, limits, bus: { ...bus, subscribe } });
  });
  const [ann, bo, cy] = ['ann', 'bo', 'cy'].map((name, i) => addTalker(world, hosts[i], { name }));
  world.run(1000);
  return { world, bus, hosts, ann, bo, cy };
}

describe('between nodes', () => {
  it.each([2, 12])('every line arrives once through an outage of %i s', (seconds) => {
    const { world, bus, hosts, ann, bo, cy } = meet();
    const lines = count(seconds + 4);
    for (const n of lines) {
      bus.down = n >= 2 && n < 2 + seconds;
      ann.room.chat(`${n}`);
      ann.room.tell('one', n, bo.room.id);
      if (n === 2) ann.room.rename('ann again');
      world.run(1000);
    }
    const said = (got: string[]) => got.map((line) => line.replace('ann again', 'ann'));
    expect(said(bo.got)).toEqual(lines.flatMap((n) => [`ann chat ${n}`, `ann one ${n}`]));
    expect(said(cy.got)).toEqual(lines.map((n) => `ann chat ${n}`));
    expect([cy.room.players.get(ann.room.id).name, ann.lost, bo.missed]).toEqual(['ann again', [], 0]);
    expect(hosts.map(({ stats }) => stats.resumeBytes)).toEqual([0, 0, 0]);
  });

  it.each([1, 2, 3])('each node may lose batches of its own (seed %i)', (seed) => {
    const random = createRandom(seed);
    let loss = 0;
    const { world, ann, bo, cy } = meet({}, () => random() < loss);
    loss = 0.4;
    for (const n of count(40)) {
      for (const { room } of [ann, bo]) room.chat(`${n}`);
      world.run(250);
    }
    loss = 0;
    world.run(1500);
    for (const name of ['ann', 'bo']) {
      for (const player of [ann, bo, cy]) expect(player.from(name)).toEqual(count(40).map((n) => `${name} chat ${n}`));
    }
  });

  it('a room that closes keeps nothing, though it must tell a player on another node of a loss', () => {
    let deafNode = -1;
    const { world, hosts, ann } = meet({}, (node) => node === deafNode);
    deafNode = 2;
    ann.room.chat('unheard');
    world.run(100);
    ann.cut();
    ann.peer.abort();
    ann.connect(hosts[1]);
    world.run(1000);
    hosts[0].close();
    expect(hosts[0].stats.resumeBytes).toBe(0);
  });

  it('a line outlasts its speaker, the last player of their node', () => {
    const { world, bus, hosts, ann, bo } = meet();
    bus.down = true;
    ann.room.chat('bye');
    world.leave(ann);
    world.run(6000);
    bus.down = false;
    world.run(1500);
    expect([bo.got, hosts[0].rooms.size]).toEqual([['ann chat bye'], 0]);
  });

  it('a player who is reconnecting gets what is said, or else a tell comes back', () => {
    const { world, ann, bo, cy } = meet({ resumeMs: 2000 });
    for (const player of [bo, cy]) {
      player.cut();
      player.peer.abort();
    }
    world.run(500);
    ann.room.chat('all');
    for (const { room } of [bo, cy]) ann.room.tell('one', 1, room.id);
    world.run(500);
    bo.connect();
    world.run(2000);
    expect(bo.got).toEqual(['ann chat all', 'ann one 1']);
    expect(ann.lost).toEqual([{ kind: 'tell', name: 'one', data: 1, to: cy.room.id }]);
  });

  it.each([
    [{ resumeMs: 5000 }, 7000],
    [{ resumeBytesPerRoom: 4096 }, 1000],
  ])('past %o both ends are told, and chat goes on', (limits, outageMs) => {
    const { world, bus, ann, bo } = meet(limits);
    const texts = count(8).map((n) => `${n}`.repeat(1000));
    bus.down = true;
    for (const text of texts) ann.room.chat(text);
    world.run(outageMs);
    bus.down = false;
    world.run(1500);
    ann.room.chat('after');
    world.run(200);
    expect([ann.lost.length > 0, bo.missed > 0]).toEqual([true, true]);
    const fates = [...ann.lost.map(({ text }: any) => `ann chat ${text}`), ...bo.got];
    expect(fates).toEqual([...texts, 'after'].map((text) => `ann chat ${text}`));
  });

  it('a kick reaches a player who is reconnecting', () => {
    const { world, hosts, bo } = meet();
    const player = hosts[0].rooms.get('lobby').players.get(bo.room.id);
    bo.cut();
    bo.peer.abort();
    world.run(200);
    player.kick();
    world.run(200);
    bo.connect();
    world.run(200);
    expect(bo.ending().code).toBe('kicked');
  });
});
