import { describe, expect, it } from 'vitest';
import { defineRig } from '../../src/pose/index.js';
import { defineEntity } from '../../src/state/index.js';
import { field } from '../../src/schema/index.js';
import { createWorld, errorBetween, rig, walkPose } from '../support/hosted-world.js';

const since = (player: any, id: string, fromMs: number) =>
  player.poses.get(id).filter((pose: any) => pose.atMs > fromMs);

describe('avatars in a hosted room', () => {
  it.each([
    ['an ordered link', { conditions: 'wifi' }, 0.95],
    ['a lossy link', { conditions: { latencyMs: 40, jitterMs: 10, loss: 0.1, duplicate: 0.05 }, ordered: false }, 0.6],
  ])('arrive exactly as their sender quantised them, over %s', (_name, link, share) => {
    const world = createWorld();
    const host = world.addHost();
    const players = [0, 1, 2].map(() => world.join(host, link));
    const movers = players.map((player) => player.walk({ meta: { shirt: 'red' } }));
    world.run(2000);
    const fromMs = world.now;
    world.run(3000);
    for (const player of players) {
      const others = movers.filter((mover) => !player.movers.includes(mover));
      expect([...player.room.avatars.keys()].sort()).toEqual(others.map((mover) => mover.id).sort());
      for (const { id } of others) {
        expect(player.room.avatars.get(id).meta).toEqual({ shirt: 'red' });
        expect(since(player, id, fromMs).length).toBeGreaterThan(90 * share);
        expect(player.poses.get(id).every((pose: any) => pose.exact)).toBe(true);
      }
      expect(player.errors).toEqual([]);
    }
    expect(players[1].room.avatars.get(movers[0].id).peer).toBe(players[0].room.id);
  });

  it.each([true, false])('arrive in the delta codec, across tier changes (ordered: %s)', (ordered) => {
    const world = createWorld();
    const host = world.addHost();
    const sender = world.join(host);
    const mover = sender.walk({ codec: 'delta' });
    const watcher = world.join(host, { ordered, conditions: { latencyMs: 20, loss: ordered ? 0 : 0.05 } });
    const sources: Float32Array[] = [];
    for (const x of [0, 40, 90, 0]) {
      world.run(100);
      watcher.peer.player.viewpoint = { x, y: 0, z: 0 };
      world.run(1500, () => sources.at(-1) !== mover.pose && sources.push(mover.pose));
    }
    const shown = since(watcher, mover.id, world.now - 1400);
    expect(shown.length).toBeGreaterThan(20);
    for (const { pose } of shown)
      expect(Math.min(...sources.slice(-50).map((each) => errorBetween(each, pose)))).toBeLessThan(0.02);
  });

  it('reach a late joiner who lacks the rig, even from a still sender in a hidden tab', () => {
    const world = createWorld();
    const host = world.addHost();
    const sender = world.join(host);
    const mover = sender.walk();
    world.run(500);
    sender.paused = true;
    world.run(15_700);
    const late = world.join(host, { conditions: 'wifi' });
    world.run(300);
    const avatar = late.room.avatars.get(mover.id);
    expect(avatar.rig.hash).toBe(rig.hash);
    expect(errorBetween(mover.pose, avatar.sample(late.now()).to)).toBeLessThanOrEqual(0.001);
    expect(avatar.stats.delayMs).toBeLessThan(150);
  });

  it('change meta and rig, emit events once, and leave', () => {
    const world = createWorld();
    const host = world.addHost();
    const [sender, watcher] = [world.join(host), world.join(host)];
    const { me } = sender.walk();
    me.emit('spawned', undefined, sender.now());
    world.run(500);
    me.setMeta({ hat: true });
    me.emit('wave', { hand: 'left' }, sender.now());
    world.run(500);
    expect(watcher.heard('event').map(([, ...rest]: any[]) => rest)).toEqual([
      ['spawned', undefined],
      ['wave', { hand: 'left' }],
    ]);
    const stick = defineRig({ names: ['root'], parents: [-1], rest: Float32Array.of(0, 0, 0, 0, 0, 0, 1) });
    sender.movers.length = 0;
    me.setRig(stick);
    me.send(stick.rest, sender.now());
    world.run(700);
    expect(watcher.heard('change').map(([, what]: any[]) => what)).toEqual(['meta', 'rig']);
    me.unpublish();
    world.run(200);
    expect(watcher.room.avatars.size).toBe(0);
    expect(host.stats.avatars).toBe(0);
  });

  it('carry poses that are larger than a packet', () => {
    const world = createWorld();
    const host = world.addHost();
    const [sender, watcher] = [0, 1].map(() => world.join(host, { ordered: false }));
    const bones = Array.from({ length: 400 }, (_, bone) => bone);
    const posed = () =>
      Float32Array.from(bones.flatMap(() => [world.random(), world.random(), world.random(), 0, 0, 0, 1]));
    const big = defineRig({ names: bones.map(String), parents: bones.map(() => -1), rest: posed() });
    const me = sender.room.publish(big, { rate: 10 });
    world.run(2000, () => me.isDue(sender.now()) && me.send(posed(), sender.now()));
    expect(watcher.poses.get(me.id).filter((pose: any) => pose.exact).length).toBeGreaterThan(12);
  });

  it('move to a side link in small packets, and back when it dies', () => {
    const world = createWorld();
    const host = world.addHost();
    const [sender, watcher] = [world.join(host), world.join(host)];
    const movers = Array.from({ length: 30 }, () => sender.walk());
    world.run(500);
    watcher.addSideLink({ latencyMs: 20, loss: 0.05 });
    world.run(1500);
    expect(watcher.peer.ordered).toBe(false);
    expect(watcher.sideDown.largest).toBeGreaterThan(900);
    expect(watcher.sideDown.largest).toBeLessThanOrEqual(1200);
    watcher.sideDown.cut = watcher.sideUp.cut = true;
    world.run(2000);
    expect(watcher.peer.ordered).toBe(true);
    for (const { id } of movers) {
      expect(since(watcher, id, world.now - 500).length).toBeGreaterThan(12);
      expect(watcher.poses.get(id).every((pose: any) => pose.exact)).toBe(true);
    }
  });

  it("show the host's avatars, players' and entities at one moment, across a wrap of the wire's time", () => {
    const Ball = defineEntity('ball', { x: field.float(-100, 100, 0.001) });
    const world = createWorld(1, 2 ** 22 - 2000);
    const host = world.addHost({ entities: [Ball] });
    const room = host.open('lobby');
    const ball = room.world.spawn(Ball, { x: 0 });
    const bot = room.publish(rig);
    room.on('tick', (seconds, timeMs) => {
      ball.state.x += 5 * seconds;
      bot.send(walkPose(0, ball.state.x), timeMs);
    });
    const watcher = world.join(host, { entities: [Ball], conditions: 'wifi' });
    const steady = world.join(host).walk();
    const shaky = world.join(host, { conditions: { latencyMs: 150, jitterMs: 100 } }).walk();
    world.run(10_000);
    const nowMs = watcher.now();
    watcher.room.update(nowMs);
    const sampleOf = (id: string) => watcher.room.avatars.get(id).sample(nowMs);
    const { from, to, amount, timeMs } = sampleOf(bot.id);
    const shownX = from[0] + (to[0] - from[0]) * amount - walkPose(0)[0]!;
    expect(watcher.room.avatars.get(bot.id).peer).toBe('host');
    expect(Math.abs(shownX - watcher.room.world.all(Ball)[0].state.x)).toBeLessThan(0.01);
    expect(timeMs).toBe(watcher.room.world.timeMs);
    expect(sampleOf(steady.id).timeMs).toBe(timeMs);
    expect(sampleOf(shaky.id).timeMs).toBeLessThan(timeMs - 30);
  });

  it("follow a game whose clock is not the link's", () => {
    const world = createWorld();
    const host = world.addHost();
    const mover = world.join(host).walk();
    const watcher = world.join(host, { linkClock: () => watcher.now() });
    watcher.paused = true;
    const gameMs = () => watcher.now() + 1.7e12;
    world.run(2000, () => watcher.room.update(gameMs()));
    expect(watcher.room.avatars.get(mover.id).sample(gameMs()).starved).toBe(false);
    expect(Math.abs(watcher.poses.get(mover.id).at(-1).timeMs - gameMs())).toBeLessThan(100);
  });
});
