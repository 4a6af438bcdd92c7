import { createHost } from 'posewire/relay';
import { createHostedClient } from 'posewire/room';
import { createSimulatedLink } from 'posewire/sim';
import { AnimationMixer, Group, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { createMemoryBus, createWorld, errorBetween, rig, walkPose } from '../support/hosted-world.js';
import { createGame, FRAME_MS, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, named } from '../support/three-models.js';
import { swing } from '../three/mixer-scene.js';
import { blendPoses } from '../../src/pose/index.js';

/** The wire's clock goes round once in this time. */
const LAP_MS = 2 ** 24 / 4;
/** How long a shot takes to reach the host. */
const SHOT_MS = 150;

/** A target and a shooter who both run the plugin. With two nodes, each has their own, and its clock differs. */
function createRange({ nodes = 1, startMs = 3.3 * LAP_MS, frameMs = FRAME_MS, jitterMs = 10 } = {}) {
  const game = createGame();
  game.nowMs = startMs;
  const buses = createMemoryBus(() => game.nowMs);
  const hosts = Array.from({ length: nodes }, (_, index) => {
    const skewMs = 777_777.7 * index;
    const subscribe = (subject, listener) =>
      buses.subscribe(subject, (bytes, nowMs) => listener(bytes, nowMs + skewMs));
    const host = createHost({ bus: nodes > 1 ? { publish: buses.publish, subscribe } : undefined });
    return { host, room: host.open('range'), now: () => game.nowMs + skewMs };
  });
  const pumps: (() => void)[] = [];
  function wire(deliver) {
    const link = createSimulatedLink({ ordered: true, conditions: { latencyMs: 40, jitterMs }, seed: pumps.length });
    pumps.push(() => {
      for (let bytes; (bytes = link.poll(game.nowMs));) deliver(bytes);
    });
    return { ordered: true, send: (bytes) => void link.send(bytes, game.nowMs), bufferedBytes: () => 0 };
  }
  function join({ host, now } = hosts[0]!) {
    const client = createHostedClient({ room: 'range' });
    const peer = host.accept(
      wire((bytes) => attachment.receive(bytes, game.nowMs)),
      now(),
    );
    const attachment = client.attach(
      wire((bytes) => peer.receive(bytes, now())),
      game.nowMs,
    );
    return game.join(createFigure(), { send: undefined, room: client.room });
  }
  const { room, now } = hosts.at(-1)!;
  const [target, shooter] = [join(), join(hosts.at(-1))];
  const range = {
    target,
    shooter,
    room,
    now,
    join,
    /** Moves the game's objects. */
    move: (_seconds: number) => {},
    run(ms: number, after?: () => void) {
      const before = () => {
        for (const pump of pumps) pump();
        for (const each of hosts) each.host.update(each.now());
        range.move((game.nowMs - startMs) / 1000);
      };
      game.run(ms, before, after, frameMs);
    },
    /** Shoots at a hand in every frame, and gives the most by which the host, `lateMs` afterwards, disagrees. */
    worstMiss(id: string, ms: number, { lateMs = SHOT_MS, mountId = id } = {}) {
      const shots: any[] = [];
      const misses: number[] = [];
      range.run(ms + lateMs, () => {
        const { object, timeMs } = shooter.sync.avatars.get(id)!;
        const mountTimeMs = shooter.sync.avatars.get(mountId)!.timeMs;
        shots.push({ timeMs, mountTimeMs, seen: positionOf(named(object!, 'Hand')), dueMs: game.nowMs + lateMs });
        if (shots[0].dueMs > game.nowMs) return;
        const shot = shots.shift();
        const found = room.avatars
          .get(id)!
          .locateBone('Hand', shot.timeMs, mountId === id ? undefined : shot.mountTimeMs);
        expect(found).toMatchObject({ ok: true });
        misses.push(shot.seen.distanceTo(found.position));
      });
      expect(misses.length).toBeGreaterThan(ms / frameMs - 3);
      return Math.max(...misses);
    },
  };
  return range;
}

/** Runs round a circle of 10 m at 6 m/s, with every limb swinging. */
function sprint(object, seconds: number) {
  dance(object, 3 * seconds);
  object.position.set(10 * Math.cos(0.6 * seconds), 0, 10 * Math.sin(0.6 * seconds));
}

function withRunner(rangeOptions = {}, options = {}) {
  const range = createRange(rangeOptions);
  const runner = createFigure();
  const me = range.target.publish(runner, options);
  range.move = (seconds) => sprint(runner, seconds);
  range.run(2500);
  return { range, runner, me, id: me.id };
}

describe('a bone is where the shooter saw it, to within 1 cm', () => {
  it.each([
    ['on one node', {}, {}],
    ['on another node', { nodes: 2 }, {}],
    ['while the clock on the wire wraps', { startMs: 2 * LAP_MS - 3500 }, {}],
    ['in the delta codec', {}, { codec: 'delta' }],
    ['at 10 poses a second', {}, { rate: 10 }],
  ])('for a runner %s', (_, rangeOptions, options) => {
    const { range, id } = withRunner(rangeOptions, options);
    expect(range.worstMiss(id, 2000)).toBeLessThan(0.01);
  });

  it.each([30, 60, 120, 240])('nearly a second later, at %i poses a second', (rate) => {
    const { range, id } = withRunner({ frameMs: 1000 / 240 }, { rate });
    expect(range.worstMiss(id, 500, { lateMs: 780 })).toBeLessThan(0.01);
  });

  it('through stops, starts, sharp turns and teleports', () => {
    const { range, runner, me, id } = withRunner();
    let frame = 0;
    range.move = () => {
      if (++frame % 150 > 50) return;
      runner.position.x += 0.1;
      if (frame % 13 === 0) runner.rotation.y += frame % 2 ? Math.PI : 2;
      if (frame % 150 !== 25) return;
      runner.position.z += 3;
      me.teleport();
    };
    expect(range.worstMiss(id, 6000)).toBeLessThan(0.01);
  });

  it('while clips play, and while they only run on', () => {
    const range = createRange();
    const runner = createFigure();
    const mixer = new AnimationMixer(runner);
    mixer.clipAction(swing(1, 0.8)).play();
    const { id } = range.target.publish(runner, { mixer });
    let speed = 6;
    range.move = () => {
      mixer.update(FRAME_MS / 1000);
      runner.position.x += (speed * FRAME_MS) / 1000;
    };
    range.run(4000);
    expect(range.worstMiss(id, 1000)).toBeLessThan(0.01);
    speed = 0;
    expect(range.worstMiss(id, 1000)).toBeLessThan(0.01);
    const { bytes } = range.shooter.avatar.stats;
    expect(range.worstMiss(id, 2500)).toBeLessThan(0.01);
    expect(range.shooter.avatar.stats.bytes - bytes).toBeLessThan(200);
  });

  it('a thousand kilometres from the origin', () => {
    const range = createRange();
    const runner = createFigure();
    range.move = (seconds) => (sprint(runner, seconds), (runner.position.x += 1e6));
    const { id } = range.target.publish(runner);
    range.run(2500);
    expect(range.worstMiss(id, 1000)).toBeLessThan(0.01);
  });

  it.each([
    ['a mount', [1, 1, 1], 1],
    ['a mount that is scaled', [2, 2, 2], 1],
    ['a mount that is mirrored', [-1, 1, 1], 1],
    ['a mount on another node', [1, 1, 1], 2],
  ])('for a rider who gets on and off %s', (_, scale, nodes) => {
    const range = createRange({ nodes });
    const [mount, rider] = [createFigure(), createFigure()];
    mount.scale.fromArray(scale);
    range.target.publish(mount);
    const { id } = range.target.publish(rider);
    range.move = (seconds) => sprint(mount, seconds);
    range.run(2500);
    let frame = 0;
    range.move = (seconds) => {
      sprint(mount, seconds);
      if (++frame === 20) named(mount, 'Spine').attach(rider).children.at(-1).position.set(0.1, 0.2, 0.3);
      if (frame === 100) range.target.scene.attach(rider);
    };
    expect(range.worstMiss(id, 2500)).toBeLessThan(0.01);
  });

  it("for a rider on another player's avatar", () => {
    const { range, id: mountId } = withRunner();
    const [passenger, rider] = [range.join(), createFigure()];
    range.run(1000);
    named(passenger.sync.avatars.get(mountId).object, 'Head').add(rider);
    const { id } = passenger.publish(rider);
    range.run(4000);
    expect(range.worstMiss(id, 4000, { mountId })).toBeLessThan(0.01);
  });

  it.each([1, 2])('for a rider on a prop that has changed hands since, with %i nodes', (nodes) => {
    const range = createRange({ nodes });
    const players = [range.target, range.shooter, range.join()];
    const [board, , taken] = players.map(({ sync, scene }) => {
      const object = createStick('Board', 0.8);
      scene.add(object);
      const prop = sync.prop('board', object);
      range.run(700);
      return prop;
    });
    const rider = createFigure();
    board.object.add(rider);
    const { id } = range.target.publish(rider);
    range.move = (seconds) => board.mine && sprint(board.object, seconds);
    range.run(1500);
    expect(range.worstMiss(id, 500)).toBeLessThan(0.01);

    const { timeMs, object } = range.shooter.sync.avatars.get(id);
    const seen = positionOf(named(object, 'Hand'));
    range.run(200);
    taken.claim();
    range.run(500, () => {
      const { position } = range.room.avatars.get(id)!.locateBone('Hand', timeMs);
      expect(position && seen.distanceTo(position)).toBeLessThan(0.01);
    });
    expect([board.mine, taken.mine]).toEqual([false, true]);
  });

  it('across a change of rig, which a whole pose cannot cross', () => {
    const { range, runner, id } = withRunner();
    const avatar = range.room.avatars.get(id)!;
    const [{ timeMs }, seen, before] = [
      range.shooter.avatar,
      positionOf(named(range.shooter.shown, 'Hand')),
      avatar.rig,
    ];
    named(runner, 'Head').scale.setScalar(2);
    range.run(500);
    expect(avatar.rig).not.toBe(before);
    const { position } = avatar.locateBone(avatar.rig.names.indexOf('Hand'), timeMs);
    expect(seen.distanceTo(position)).toBeLessThan(0.01);
    expect(avatar.readPose(avatar.rig.rest.slice(), timeMs)).toBe(false);
  });
});

describe('readPose', () => {
  it('gives the pose that a client sampled, and the newest without a time', () => {
    const world = createWorld(1, 5 * LAP_MS);
    const host = world.addHost();
    const [target, shooter] = [world.join(host), world.join(host)];
    const mover = target.walk();
    world.run(2000);
    const avatar = [...host.rooms.values()][0]!.avatars.get(mover.id)!;
    const { from, to, amount, timeMs } = shooter.room.avatars.get(mover.id).sample(shooter.now());
    const [seen, read] = [walkPose(0), walkPose(0)];
    blendPoses(rig, from, to, amount, seen);
    mover.frozen = true;
    world.run(600);
    expect(avatar.readPose(read, timeMs)).toBe(true);
    expect(errorBetween(read, seen)).toBeLessThan(0.0001);
    expect(avatar.readPose(read)).toBe(true);
    expect(errorBetween(read, mover.pose)).toBeLessThan(0.005);
    expect(errorBetween(read, seen)).toBeGreaterThan(0.02);
  });
});

describe('the host refuses', () => {
  it('a time outside the last second, and leaves the pose alone', () => {
    const { range, id } = withRunner();
    const avatar = range.room.avatars.get(id)!;
    const nowMs = range.now();
    const out = avatar.rig.rest.slice();
    for (const [timeMs, code] of [
      [nowMs - 1001, 'too-old'],
      [nowMs - 60_000, 'too-old'],
      [nowMs + 1, 'future'],
      ...[NaN, Infinity, 1e308, null, `${nowMs}`].map((bad) => [bad, 'bad-time']),
    ]) {
      expect(avatar.locateBone('Hand', timeMs)).toEqual({ ok: false, code });
      expect(avatar.locateBone('Hand', nowMs, timeMs)).toEqual({ ok: false, code });
      expect(avatar.readPose(out, timeMs)).toBe(false);
    }
    expect(out).toEqual(avatar.rig.rest);
    const [oldest, newest] = [nowMs - 1000, nowMs].map((timeMs) => avatar.locateBone(0, timeMs).position);
    expect(new Vector3().copy(oldest).distanceTo(newest)).toBeCloseTo(20 * Math.sin(0.3), 1);
  });

  it('a bone that the avatar lacks', () => {
    const { range, id } = withRunner();
    for (const bone of ['Tail', -1, 0.5, 1000]) {
      expect(range.room.avatars.get(id)!.locateBone(bone, range.now())).toEqual({ ok: false, code: 'no-bone' });
    }
  });

  it("an avatar on one of the game's anchors, for as long as it was there", () => {
    const { range, runner, id } = withRunner();
    const ferry = new Group();
    range.target.scene.add(ferry.add(runner));
    range.target.sync.anchor('ferry', ferry);
    range.run(500);
    const avatar = range.room.avatars.get(id)!;
    expect(avatar.locateBone('Hand', range.now() - 100)).toEqual({ ok: false, code: 'on-anchor' });
    expect(avatar.locateBone('Hand', range.now() - 700).ok).toBe(true);
  });

  it('riders of a missing avatar, of a missing bone, and of each other', () => {
    const world = createWorld();
    const host = world.addHost();
    const player = world.join(host);
    world.run(500);
    const [free, lost, astray, a, b] = Array.from({ length: 5 }, () => player.walk());
    lost.parent = { avatar: 'nobody:0', bone: 0 };
    astray.parent = { avatar: free.id, bone: rig.boneCount };
    [a.parent, b.parent] = [b, a].map(({ id }) => ({ avatar: id, bone: 0 }));
    world.run(1000);
    const { avatars } = [...host.rooms.values()][0]!;
    const codes = [free, lost, astray, a].map(({ id }) => avatars.get(id)!.locateBone(0, world.now - 100).code);
    expect(codes).toEqual([undefined, 'no-mount', 'no-mount', 'no-mount']);
  });
});
