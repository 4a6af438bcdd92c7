import { createRecorder, createReplay } from 'posewire/replay';
import { createPoseSync } from 'posewire';
import { readRecording } from 'posewire/recording';
import { Group, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { createPropGame, PROP_ROOMS, roll } from '../support/prop-game.js';
import { flush, FRAME_MS, gapBetween, positionOf } from '../support/three-game.js';
import { createFigure, dance, named } from '../support/three-models.js';

/** Three players who have each named a ball. The first owns it. */
function start(kind: (typeof PROP_ROOMS)[number], options?: any) {
  const game = createPropGame(kind, options);
  const players = [game.join(), game.join(), game.join()];
  game.run(1200);
  const balls = players.map((player, index) => {
    // Each screen's ball has a rig of its own, which the others lack until it is claimed.
    const ball = player.name('ball', { meta: { colour: 'red' }, minRadius: 0.3 + 0.3 * index });
    game.run(300);
    return ball;
  });
  game.run(1000);
  return { game, players, balls };
}

const mine = (props: any[]) => props.map((prop) => prop.mine);

describe.each(PROP_ROOMS)('props in a room over %s', (kind) => {
  it('belong to the first to name them, and are no avatars', () => {
    const { game, players, balls } = start(kind);
    balls[0].object.position.set(1, 2, 3);
    game.run(500);
    expect(mine(balls)).toEqual([true, false, false]);
    expect(new Set(balls.map((ball) => ball.owner)).size).toBe(1);
    expect(balls[0].owner).toBeTypeOf('string');
    expect(balls.map(({ timeMs }) => Number.isFinite(timeMs))).toEqual([false, true, true]);
    expect(gapBetween(balls[0].object, balls[2].object)).toBeLessThan(0.002);
    expect(players.map((player) => [player.sync.avatars.size, player.errors])).toEqual(players.map(() => [0, []]));
  });

  it.each([20, 60, 120])('change hands at 5 m/s with no stop, step back or leap, %d ms apart', async (latencyMs) => {
    const { game, players, balls } = start(kind, { conditions: { latencyMs, jitterMs: 4 } });
    const physics = players.map((player, index) => roll(player, balls[index], index === 0 ? 5 : 0));
    game.run(2000);
    const step = (5 * FRAME_MS) / 1000;
    const last = balls.map((ball) => ball.object.position.x);
    const steps: number[][] = [[], [], []];
    const look = () =>
      balls.forEach(({ object }, index) => {
        steps[index]!.push((object.position.x - last[index]) / step);
        last[index] = object.position.x;
        expect(object.visible).toBe(true);
      });
    for (const taker of [1, 0, 1]) {
      const won = balls[taker].claim();
      expect(balls[taker].mine).toBe(true);
      expect(physics[taker]!.speed).toBeCloseTo(5, 0);
      expect(balls[taker].angularVelocity.z).toBeCloseTo(-5, 0);
      game.run(3000, undefined, look);
      expect(await won).toBe(true);
      expect(mine(balls)).toEqual(balls.map((_, index) => index === taker));
    }
    expect(Math.min(...steps.flat())).toBeGreaterThan(0);
    expect(Math.max(...steps.flat())).toBeLessThan(2);
  });

  it('are soon where a new owner has put them, and at once after a teleport', () => {
    const { game, balls } = start(kind);
    void balls[1].claim();
    balls[1].object.position.x = 2;
    game.run(600);
    expect(balls[2].object.position.x).toBeCloseTo(2, 2);
    void balls[0].claim();
    balls[0].object.position.x = 9;
    balls[0].teleport();
    const places = new Set<number>();
    game.run(600, undefined, () => places.add(Math.round(10 * balls[2].object.position.x)));
    expect([...places]).toEqual([20, 90]);
  });

  it('keep their meta when a newcomer claims them at once', () => {
    const { game, balls } = start(kind);
    const ball = game.join().name();
    void ball.claim();
    game.run(2000);
    expect([ball, ...balls].map(({ meta }) => meta.colour)).toEqual(['red', 'red', 'red', 'red']);
  });

  it.each([0, 500])('stay removed for a newcomer who names them %d ms after joining', (afterMs) => {
    const { game, players, balls } = start(kind);
    balls[0].remove();
    game.run(1000);
    const late = game.join();
    game.run(afterMs);
    late.name();
    game.run(1500);
    expect(late.log.map(([name]: any[]) => name)).toEqual(['propRemove']);
    expect([late, ...players].map(({ sync }) => sync.props.size)).toEqual([0, 0, 0, 0]);
  });

  it('keep to a delay that the game has pinned, under each owner', () => {
    const { game, players, balls } = start(kind);
    players.forEach((player, index) => roll(player, balls[index], index === 0 ? 1 : 0));
    players[2].sync.setDelay(800);
    for (const owner of [0, 1]) {
      void balls[owner].claim();
      game.run(3000);
      expect(balls[owner].object.position.x - balls[2].object.position.x).toBeCloseTo(0.88, 0);
    }
  });

  it('go to exactly one of two who claim at once', async () => {
    const { game, balls } = start(kind);
    const outcomes = [balls[1].claim(), balls[2].claim(), balls[1].claim()];
    game.run(1500);
    const [first, second, again] = await Promise.all(outcomes);
    expect([first, again]).toEqual([!second, !second]);
    expect(mine(balls)).toEqual([false, first, second]);
    expect(new Set(balls.map((ball) => ball.owner)).size).toBe(1);
  });

  it('tell the other players when they are locked and unlocked', () => {
    const { game, players, balls } = start(kind);
    const heard = players.map(({ sync }) => {
      const locks: boolean[] = [];
      sync.on('propChange', ({ locked }: any) => locks.push(locked));
      return locks;
    });
    balls[0].lock();
    game.run(500);
    balls[0].unlock();
    game.run(500);
    expect(heard).toEqual([[], [true, false], [true, false]]);
  });

  it('can be locked, also against a claim that is on its way', async () => {
    const { game, balls } = start(kind);
    balls[0].lock();
    game.run(FRAME_MS);
    const raced = balls[2].claim();
    game.run(1500);
    expect([await raced, await balls[1].claim(), balls[1].locked, balls[1].remove()]).toEqual([
      false,
      false,
      true,
      false,
    ]);
    expect(mine(balls)).toEqual([true, false, false]);
    expect(() => balls[1].unlock()).toThrow(/only its owner can unlock prop "ball"/);
    balls[0].unlock();
    game.run(500);
    const won = balls[1].claim();
    game.run(1000);
    expect(await won).toBe(true);
  });

  it.each([
    ['leaves', 1000, (player: any) => player.leave()],
    ['crashes', 4000, (player: any) => (player.state = 'crashed')],
    ['hides the tab', 4000, (player: any) => (player.state = 'hidden')],
  ])('are taken over, at speed, when the owner %s', (_how, withinMs, stop) => {
    const { game, players, balls } = start(kind);
    players.forEach((player, index) => roll(player, balls[index], index === 0 ? 2 : 0));
    balls[0].lock();
    game.run(1000);
    const x = balls[1].object.position.x;
    stop(players[0]);
    game.run(withinMs);
    expect(mine(balls.slice(1)).sort()).toEqual([false, true]);
    expect(balls[1].owner).toBe(balls[2].owner);
    expect(balls[1].object.position.x).toBeGreaterThan(x);
    expect(balls[1].meta).toEqual({ colour: 'red' });
    if (players[0].state === 'left') return;
    players[0].state = 'playing';
    game.run(2000);
    expect(mine(balls).filter(Boolean)).toHaveLength(1);
    expect(balls[0].mine).toBe(false);
  });

  it.skipIf(kind === 'two nodes')(
    'cost almost nothing at rest, and a late joiner finds 500 where they are',
    () => {
      const game = createPropGame(kind);
      const [first, second] = [game.join(), game.join()];
      const ids = Array.from({ length: 500 }, (_, index) => `crate ${index}`);
      // With its own name, each has a rig of its own.
      const crateOf = (name: string) => Object.assign(new Group(), { name });
      const crates = ids.map((id, index) => {
        const crate = first.name(id, {}, crateOf(id));
        crate.object.position.set(index % 25, 0, Math.floor(index / 25));
        return crate;
      });
      game.run(1000);
      for (const id of ids) second.name(id, {}, crateOf(id));
      game.run(3000);
      const bytes = first.sentBytes + second.sentBytes;
      game.run(5000);
      expect((first.sentBytes + second.sentBytes - bytes) / 5).toBeLessThan(600);
      const late = game.join();
      const found = ids.map((id) => late.name(id, {}, crateOf(id)));
      game.run(2000);
      expect(crates.every((crate) => crate.mine) && !found.some((crate) => crate.mine)).toBe(true);
      expect(Math.max(...found.map((crate, index) => gapBetween(crate.object, crates[index].object)))).toBeLessThan(
        0.002,
      );
      expect([...first.errors, ...late.errors]).toEqual([]);
    },
    120_000,
  );

  it('can be made and removed in mid-game, with meta and events', () => {
    const { game, players } = start(kind);
    const [maker, other] = players;
    const made: any[] = [];
    other.sync.on('prop', (id: string, meta: any) => made.push([other.name(id), meta]));
    const bomb = maker.name('bomb', { meta: { fuse: 3 } });
    expect(bomb.mine).toBe(true);
    game.run(500);
    other.log.length = 0;
    bomb.setMeta({ fuse: 2 });
    bomb.emit('tick', 2);
    game.run(500);
    expect(made.map(([prop, meta]) => [prop.id, prop.mine, meta, prop.meta])).toEqual([
      ['bomb', false, { fuse: 3 }, { fuse: 2 }],
    ]);
    expect(other.log.map(([name, , ...rest]: any[]) => [name, ...rest]).sort()).toEqual([
      ['propChange'],
      ['propEvent', 'tick', 2],
    ]);
    expect(made[0][0].remove()).toBe(true);
    game.run(1000);
    for (const { log, sync } of [maker, other]) {
      expect(log.filter(([name]: any[]) => name === 'propRemove')).toHaveLength(1);
      expect([...sync.props.keys()]).toEqual(['ball']);
    }
    expect(maker.name('bomb', {}, bomb.object).mine).toBe(true);
    game.run(1000);
    expect(made).toHaveLength(2);
    game.run(12_000);
    expect([maker.sync.props.get('bomb').mine, made[1][0].mine]).toEqual([true, false]);
  });

  it('can be held in a hand, be ridden and have bones', () => {
    const { game, players, balls } = start(kind);
    const bodies = players.slice(0, 2).map(({ scene, sync }) => {
      const body = scene.add(createFigure()).children.at(-1);
      sync.publish(body);
      return body;
    });
    const puppets = players.map((player) => (game.run(300), player.name('puppet', {}, createFigure())));
    void balls[1].claim();
    named(bodies[1], 'Hand').add(balls[1].object);
    puppets[0].object.add(bodies[0]);
    bodies[0].position.set(0, 1, 0);
    game.run(1000);
    void puppets[1].claim();
    const shown = [...players[2].sync.avatars.values()].map((avatar: any) => avatar.object);
    const move = () => {
      bodies[1].position.z += 0.05;
      dance(bodies[1], game.nowMs / 1000);
      dance(puppets[1].object, game.nowMs / 1000);
      puppets[1].object.position.x += 0.05;
    };
    game.run(1500, move);
    game.run(1000, move, () => {
      expect(Math.min(...shown.map((body) => gapBetween(named(body, 'Hand'), balls[2].object)))).toBeLessThan(0.003);
      const seat = puppets[2].object.localToWorld(new Vector3(0, 1, 0));
      expect(Math.min(...shown.map((body) => positionOf(body).distanceTo(seat)))).toBeLessThan(0.003);
    });
    game.run(700);
    expect(gapBetween(named(puppets[1].object, 'Hand'), named(puppets[2].object, 'Hand'))).toBeLessThan(0.003);
    expect(players.flatMap(({ errors }) => errors)).toEqual([]);
  });

  it.each([0, 2])('are one object in the recording of player %d, resting ones too', (recording) => {
    const { game, players, balls } = start(kind);
    for (const id of ['a', 'b', 'c', 'd', 'e', 'f']) players[0].name(id).object.position.y = 7;
    players.forEach((player, index) => roll(player, balls[index], index === 0 ? 5 : 0));
    game.run(2000);
    const chunks: Uint8Array[] = [];
    const recorder = createRecorder(players[recording].sync.room, { write: (chunk) => chunks.push(chunk) });
    game.run(1000);
    void balls[1].claim();
    game.run(1000);
    recorder.stop();
    const file = readRecording(Buffer.concat(chunks));
    // The ball's second owner has another rig, which starts a track.
    expect(file.tracks.map(({ id }) => id).sort()).toEqual(
      ['a', 'b', 'ball', 'ball', 'c', 'd', 'e', 'f'].map((id) => `prop:${id}`),
    );

    let nowMs = 0;
    const sync = createPoseSync({ room: createReplay(file), clock: () => nowMs, spawn: () => expect.unreachable() });
    const [ball, crate] = ['ball', 'f'].map((id) => sync.prop(id, new Group()));
    const places = Array.from({ length: 110 }, () => {
      nowMs += FRAME_MS;
      sync.update();
      return ball!.object.visible ? ball!.object.position.x : NaN;
    }).slice(12);
    expect(places.every(Number.isFinite)).toBe(true);
    expect(places.at(-1)! - places[0]!).toBeGreaterThan(6);
    expect([crate!.object.visible, Math.round(crate!.object.position.y), ball!.mine]).toEqual([true, 7, false]);
  });
});

describe('a host', () => {
  it('can refuse a claim, and the owner keeps the prop', async () => {
    const asked: any[] = [];
    const allowClaim = (_player: any, id: string, held: any) => (asked.push([id, held?.prop]), !held);
    const { game, players, balls } = start('relay', { host: { allowClaim } });
    const won = balls[1].claim();
    game.run(1000);
    expect([await won, ...mine(balls)]).toEqual([false, true, false, false]);
    expect(asked).toEqual([
      ['ball', undefined],
      ['ball', 'ball'],
    ]);
    expect(players[2].log.filter(([name]: any[]) => name === 'owner')).toEqual([]);
  });

  it('limits the props of a player, and says so', () => {
    const game = createPropGame('relay', { host: { limits: { propsPerPlayer: 2 } } });
    const player = game.join();
    const props = ['a', 'b', 'c'].map((id) => player.name(id));
    game.run(2000);
    expect(mine(props)).toEqual([true, true, false]);
    expect(player.errors.map(({ message }: Error) => message)).toEqual([expect.stringMatching(/may own 2 props/)]);
  });
});

describe('a player who sends as many avatars as the others will take', () => {
  it("is told that it cannot remove another's prop, and can still remove its own", () => {
    const game = createPropGame('broadcast', { room: { maxAvatarsPerPeer: 1 } });
    const [first, second] = [game.join(), game.join()];
    game.run(1200);
    const [ball, crate] = [first.name('ball'), second.name('crate')];
    game.run(1000);
    const copy = second.name('ball');
    game.run(1000);
    expect([copy.remove(), second.errors.map(({ code }: any) => code)]).toEqual([false, ['too-many-avatars']]);
    game.run(1000);
    expect([ball.mine, copy.owner, first.errors]).toEqual([true, ball.owner, []]);
    expect(crate.remove()).toBe(true);
  });
});

describe('sync.prop', () => {
  it('refuses at once a keyframeInterval that its link does not allow', () => {
    const game = createPropGame('broadcast', { ordered: false });
    const player = game.join();
    expect(() => player.name('ball', { keyframeInterval: 100 })).toThrow(/keyframeInterval .* 1 to 63/);
    const ball = player.name('ball', { keyframeInterval: 63 });
    game.run(2000);
    expect([ball.mine, player.errors]).toEqual([true, []]);
  });

  it('refuses bad arguments, and is left as it was', async () => {
    const { game, players, balls } = start('broadcast');
    const [{ sync }] = players;
    const object = new Group();
    expect(() => sync.prop('ball', object)).toThrow(/already a prop with the id "ball"/);
    expect(() => sync.prop('', object)).toThrow(/id/);
    expect(() => sync.prop('x'.repeat(121), object)).toThrow(/120/);
    expect(() => sync.prop('x', object, { rate: 0 })).toThrow(/rate/);
    expect(() => sync.prop('x', object, { meta: [] })).toThrow(/meta/);
    expect(() => sync.prop('x', balls[0].object)).toThrow(/already an avatar/);
    expect(sync.prop('x', object).mine).toBe(true);
    balls[0].forget();
    game.run(1000);
    expect([await balls[0].claim(), balls[1].mine || balls[2].mine]).toEqual([false, true]);
    const open = balls[balls[1].mine ? 2 : 1].claim();
    for (const player of players) player.leave();
    await flush();
    expect(await open).toBe(false);
  });
});

it('a prop is reported once on each screen where an unevenly scaled parent shears it', () => {
  const { game, players, balls } = start(PROP_ROOMS[0]!);
  const codes = () => players.map(({ errors }) => errors.map(({ code }: any) => code));
  for (const { object } of balls.slice(0, 2)) {
    const shelf = new Group();
    shelf.scale.set(3, 1, 1);
    object.parent.add(shelf);
    shelf.add(object);
  }
  balls[0].object.rotation.x = 0.7;
  game.run(500);
  expect(codes()).toEqual([[], [], []]);
  balls[0].object.rotation.set(0, 0.7, 0);
  game.run(500);
  expect(codes()).toEqual([['sheared-prop'], ['sheared-prop'], []]);
});

it('a turned prop that is scaled to nothing does not seem to spin', () => {
  const { game, balls } = start(PROP_ROOMS[0]!);
  balls[0].object.rotation.y = 1;
  game.run(500);
  balls[0].object.scale.setScalar(0);
  game.run(500, undefined, () => {
    for (const { angularVelocity } of balls) expect(angularVelocity.length()).toBeLessThan(0.2);
  });
});
