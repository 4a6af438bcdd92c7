import { describe, expect, it } from 'vitest';
import { createWorld, errorBetween } from '../support/hosted-world.js';

const countSince = (player: any, id: string, fromMs: number) =>
  player.poses.get(id).filter((pose: any) => pose.atMs > fromMs).length;

function watch(world: any, host: any, x: number, options = {}) {
  const player = world.join(host, options);
  player.peer.on('join', (joined: any) => (joined.viewpoint = { x, y: 0, z: 0 }));
  return player;
}

describe('fan-out', () => {
  it('halves the rate as distance doubles, with one encoding for each tier', () => {
    const world = createWorld();
    const host = world.addHost();
    const { id } = world.join(host).walk();
    const watchers = [0, 0, 40, 40, 150, 150].map((x) => watch(world, host, x));
    world.run(2000);
    const [fromMs, before] = [world.now, host.stats.poses];
    world.run(3200);
    expect(watchers.map((watcher) => Math.round(countSince(watcher, id, fromMs) / 12))).toEqual([8, 8, 4, 4, 1, 1]);
    const { sent, encoded } = host.stats.poses;
    expect(2 * (encoded - before.encoded)).toBeLessThanOrEqual(sent - before.sent);
    expect(watchers.every((watcher) => watcher.poses.get(id).every((pose: any) => pose.exact))).toBe(true);
  });

  it('gets teleports, parents and the last pose to the slowest tier at once', () => {
    const world = createWorld();
    const host = world.addHost({ priority: () => 1 / 32 });
    const mover = world.join(host).walk();
    const far = world.join(host);
    world.run(500);
    const after = (change: () => void) => (change(), world.run(120), far.poses.get(mover.id).at(-1));
    expect(after(() => mover.me.teleport()).teleported).toBe(true);
    expect(after(() => (mover.parent = { anchor: 'lift' })).parent).toEqual({ anchor: 'lift' });
    const last = after(() => (mover.frozen = true));
    expect(last.still).toBe(true);
    expect(errorBetween(mover.pose, last.pose)).toBeLessThanOrEqual(0.001);
  });

  it('measures distances to an avatar that is sent relative to a cell, far from the origin', () => {
    const world = createWorld();
    const host = world.addHost();
    const mover = world.join(host).walk();
    mover.parent = { anchor: '@cell 50000 0 0' };
    const watchers = [50_000, 50_150].map((x) => watch(world, host, x));
    world.run(5200);
    expect(watchers.map((watcher) => Math.round(countSince(watcher, mover.id, world.now - 3200) / 12))).toEqual([8, 1]);
  });

  it("hides and shows avatars by the game's rule", () => {
    const world = createWorld();
    let secret = true;
    const host = world.addHost({ priority: (_player: any, avatar: any) => (avatar.meta.spy && secret ? 0 : 1) });
    const sender = world.join(host);
    const [spy] = [sender.walk({ meta: { spy: true } }), sender.walk()];
    const watcher = world.join(host);
    const seen = [true, false, true].map(
      (value) => ((secret = value), world.run(900), watcher.room.avatars.has(spy.id)),
    );
    expect([seen, watcher.room.avatars.size]).toEqual([[false, true, false], 1]);
  });

  it('keeps to a budget, near avatars first and none starving', () => {
    const world = createWorld();
    const host = world.addHost({ bytesPerSecond: 6000 });
    const sender = world.join(host);
    const movers = [1, 3, 6, 9, 12, 15, 18, 21].map((x) => sender.walk({}, x));
    const watcher = watch(world, host, 0);
    world.run(4000);
    const [fromMs, before] = [world.now, host.stats.bytes.sent];
    world.run(3000);
    const counts = movers.map(({ id }) => countSince(watcher, id, fromMs));
    expect((host.stats.bytes.sent - before) / 3).toBeLessThan(6300);
    expect((host.stats.bytes.sent - before) / 3).toBeGreaterThan(3500);
    expect(counts[0]).toBeGreaterThan(2 * counts[7]!);
    expect(Math.min(...counts)).toBeGreaterThan(5);
  });

  it('starts late joiners on the frames of their tier, so that they need few encodings of their own', () => {
    const world = createWorld();
    const host = world.addHost({ priority: () => 1 / 16 });
    const { id } = world.join(host).walk();
    world.run(1000);
    const before = host.stats.poses.encoded;
    const watchers = Array.from({ length: 32 }, () => (world.run(1000 / 30), world.join(host)));
    world.run(2000);
    // The tier has six or seven frames in this time, each against none, one, two or three of those before.
    expect(host.stats.poses.encoded - before).toBeLessThanOrEqual(7 * 4);
    for (const watcher of watchers) {
      expect(watcher.poses.get(id).length).toBeGreaterThan(3);
      expect(watcher.poses.get(id).every((pose: any) => pose.exact)).toBe(true);
    }
  });

  it('describes a change to every receiver of a tier, though they share its poses', () => {
    const world = createWorld();
    const host = world.addHost({ priority: () => 1 / 4 });
    const { id, me } = world.join(host).walk();
    const watchers = Array.from({ length: 3 }, () => world.join(host));
    world.run(1500);
    me.setMeta({ hat: 'red' });
    // It shows with the pose of its moment, which this tier shows later than most.
    world.run(500);
    expect(watchers.map(({ room }) => room.avatars.get(id).meta.hat)).toEqual(['red', 'red', 'red']);
    expect(watchers.map(({ room }) => room.stats.refused)).toEqual([{}, {}, {}]);
  });

  it('is back at full rate within seconds of a crowd leaving', () => {
    const world = createWorld();
    const host = world.addHost({ bytesPerSecond: 12_000, priority: () => 1 });
    const { id } = world.join(host).walk();
    const crowd = world.join(host);
    for (let i = 0; i < 60; i++) crowd.walk();
    const watcher = world.join(host);
    world.run(4000);
    expect(countSince(watcher, id, world.now - 1000)).toBeLessThan(5);
    world.leave(crowd);
    world.run(4000);
    expect(countSince(watcher, id, world.now - 1000)).toBeGreaterThan(28);
  });

  it('gives a slow client fewer, fresh poses, and the others all', () => {
    const world = createWorld();
    const host = world.addHost();
    const sender = world.join(host);
    const [{ id }] = Array.from({ length: 6 }, () => sender.walk());
    const slow = world.join(host, { down: { latencyMs: 20, bytesPerSecond: 4000, queueBytes: 1e6 } });
    const fast = world.join(host);
    let worstMs = 0;
    world.run(9000);
    const fromMs = world.now;
    world.run(4000, () => (worstMs = Math.max(worstMs, slow.down.bufferedBytes() / 4)));
    expect(countSince(fast, id, fromMs)).toBeGreaterThan(117);
    expect(countSince(slow, id, fromMs)).toBeGreaterThan(8);
    expect(worstMs).toBeLessThan(700);
  });

  it('keeps nothing of players who have left', async () => {
    const world = createWorld();
    const host = world.addHost();
    world.join(host);
    const refs = Array.from({ length: 5 }, () => {
      const player = world.join(host);
      player.walk();
      world.run(100);
      const held = [player.peer.player, ...player.peer.player.avatars].map((each) => new WeakRef(each));
      world.leave(player);
      return held;
    }).flat();
    await world.settle(100);
    gc!();
    expect(refs.map((ref) => ref.deref())).toEqual(Array.from({ length: 10 }, () => undefined));
  });
});
