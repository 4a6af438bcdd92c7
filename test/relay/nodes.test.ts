import { describe, expect, it } from 'vitest';
import { createMemoryBus, createWorld, rig, walkPose } from '../support/hosted-world.js';

function twoNodes() {
  const world = createWorld();
  const bus = createMemoryBus(() => world.now);
  const [a, b] = ['a', 'b'].map((node) => world.addHost({ bus, node }));
  const ann = world.join(a, { name: 'Ann' });
  const mover = ann.walk();
  world.run(300);
  const bo = world.join(b, { name: 'Bo' });
  world.run(600);
  return { world, bus, a: a!, b: b!, ann, bo, mover };
}
const names = (player: any) => [...player.room.players.values()].map(({ name }: any) => name).sort();
const isFlowing = (world: any, player: any, id: string) => player.poses.get(id).at(-1).atMs > world.now - 100;

describe('nodes on a bus', () => {
  it("tell a node that comes later how old their players' poses are, without waiting for the next reading", () => {
    const world = createWorld();
    const bus = createMemoryBus(() => world.now);
    const [a, b] = ['a', 'b'].map((node) => world.addHost({ bus, node }));
    const { id } = world.join(a).walk();
    world.run(3000);
    const bo = world.join(b);
    world.run(1500);
    const avatar = bo.room.avatars.get(id);
    avatar.sample(bo.now());
    expect(avatar.stats.ageMs).toBeGreaterThan(0);
  });

  it('share players, avatars, chat, events and assets', async () => {
    const { world, a, ann, bo, mover } = twoNodes();
    const delta = ann.walk({ codec: 'delta' });
    const bot = a.open('lobby').publish(rig);
    bot.send(walkPose(0), world.now);
    ann.room.chat('hello');
    ann.room.broadcast('spark');
    mover.me.emit('wave', 1, ann.now());
    const fetched = bo.room.fetch(ann.room.share(Uint8Array.of(1, 2, 3)).hash);
    world.run(2500);
    expect([names(ann), names(bo)]).toEqual([
      ['Ann', 'Bo'],
      ['Ann', 'Bo'],
    ]);
    expect([...bo.room.avatars.keys()].sort()).toEqual([mover.id, delta.id, bot.id].sort());
    expect(isFlowing(world, bo, delta.id) && bo.poses.get(mover.id).every((pose: any) => pose.exact)).toBe(true);
    expect(['chat', 'broadcast', 'event'].map((name) => bo.heard(name).map((args: any[]) => args[1]))).toEqual([
      ['hello'],
      ['spark'],
      ['wave'],
    ]);
    expect(await fetched).toEqual(Uint8Array.of(1, 2, 3));
  });

  it("time out a dead node's players alone", () => {
    const { world, bus, a, b, bo } = twoNodes();
    world.hosts.delete(a);
    bus.down = true;
    world.run(5200);
    expect([names(bo), bo.room.avatars.size, b.stats.remotePlayers]).toEqual([['Bo'], 0, 0]);
  });

  it('let a player move to another node at once', () => {
    const { world, a, b, ann, bo, mover } = twoNodes();
    ann.up.cut = true;
    ann.connect(b);
    world.run(600);
    expect([names(bo), a.stats.players, isFlowing(world, bo, mover.id)]).toEqual([['Ann', 'Bo'], 0, true]);
  });

  it.each([300, 6000])('heal after the bus was down for %i ms', (downMs) => {
    const { world, bus, a, ann, bo, mover } = twoNodes();
    const gone = ann.walk();
    world.run(200);
    bus.down = true;
    gone.me.unpublish();
    world.join(a, { name: 'Cy' });
    world.run(downMs);
    bus.down = false;
    world.run(1200);
    expect([names(ann), names(bo)]).toEqual([
      ['Ann', 'Bo', 'Cy'],
      ['Ann', 'Bo', 'Cy'],
    ]);
    expect([[...bo.room.avatars.keys()], isFlowing(world, bo, mover.id)]).toEqual([[mover.id], true]);
  });

  it('pass on a kick, and unsubscribe when they close', () => {
    const { world, bus, b, ann } = twoNodes();
    b.rooms.get('lobby')!.players.get(ann.room.id)!.kick('bye');
    world.run(200);
    b.close();
    expect([ann.ending().code, bus.listeners.size]).toEqual(['kicked', 0]);
  });
});
