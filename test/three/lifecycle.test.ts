import { createPoseSync } from 'posewire';
import { createBroadcastRoom } from 'posewire/room';
import { Group, type Object3D, type SkinnedMesh } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createGame, flush, FRAME_MS, mirror } from '../support/three-game.js';
import { createFigure, dance, named } from '../support/three-models.js';

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const figure = createFigure();
const skeletonOf = (object: Object3D) => named<SkinnedMesh>(object, 'Body').skeleton;
const isFreed = (object: Object3D) => object.parent === null && skeletonOf(object).boneTexture === null;

/** A watcher whose models load when the test says. Like a real loader, it adds each to the scene as it resolves. */
function slowLoading() {
  const game = createGame();
  const loads: { finish(model?: Object3D): Promise<Object3D>; fail(): Promise<unknown> }[] = [];
  const watcher = game.join(
    () =>
      new Promise((resolve, reject) => {
        const finish = async (model: Object3D = figure) => {
          const object = clone(model);
          skeletonOf(object).computeBoneTexture();
          watcher.scene.add(object);
          resolve(object);
          await flush();
          return object;
        };
        loads.push({ finish, fail: () => (reject(new Error('404')), flush()) });
      }),
  );
  const sender = game.join();
  const source = clone(figure);
  dance(source, 5);
  const me = sender.publish(source, { meta: { model: 'a' } });
  game.settle();
  return { game, watcher, sender, source, me, loads };
}

test('a late joiner never sees a still avatar in a T-pose or at the origin', () => {
  const source = clone(figure);
  dance(source, 5);
  const { game } = mirror(source, figure);
  const late = game.join(figure);
  game.run(1500, undefined, () => {
    for (const object of late.scene.children) expect(worstVertexError(source, object)).toBeLessThanOrEqual(0.001);
  });
  expect(late.scene.children).toHaveLength(1);
});

describe('a slow model', () => {
  test('is posed as it arrives, between two frames', async () => {
    const { game, source, loads } = slowLoading();
    game.run(5000);
    expect(worstVertexError(source, await loads[0]!.finish())).toBeLessThanOrEqual(0.001);
    expect(loads).toHaveLength(1);
  });

  test('that fails is reported, leaves the others alone, and can be tried again', async () => {
    const { game, watcher, sender, loads } = slowLoading();
    const other = clone(figure);
    sender.publish(other);
    game.settle();
    await loads[0]!.fail();
    const shown = await loads[1]!.finish();
    dance(other, 1);
    game.settle();
    expect(worstVertexError(other, shown)).toBeLessThanOrEqual(0.001);
    expect(watcher.errors).toMatchObject([{ code: 'spawn-failed', cause: { message: '404' } }]);
    watcher.avatar.respawn();
    expect(await loads[2]!.finish()).toBe(watcher.shown);
  });

  test.each(['leave', 'dispose'])('that comes after a %s is freed', async (ending) => {
    const { game, watcher, me, loads } = slowLoading();
    if (ending === 'leave') me.unpublish();
    else watcher.sync.dispose();
    game.settle();
    expect(isFreed(await loads[0]!.finish())).toBe(true);
  });

  test('that was swapped meanwhile is freed, whichever comes first', async () => {
    const { game, watcher, me, loads } = slowLoading();
    me.setMeta({ model: 'b' });
    game.settle();
    const second = await loads[1]!.finish();
    expect(isFreed(await loads[0]!.finish())).toBe(true);
    expect(watcher.scene.children).toEqual([second]);
  });
});

test('a model swap keeps the old model, whole and moving, until the new one is ready', async () => {
  const { game, watcher, sender, me, loads } = slowLoading();
  const old = await loads[0]!.finish();
  const model = createFigure(100);
  const next = clone(model);
  sender.scene.add(next);
  dance(next, 9);
  me.setObject(next);
  me.setMeta({ model: 'b' });
  game.settle();
  expect(old.position.distanceTo(next.position)).toBeLessThan(0.001);
  expect(named(old, 'Armature').scale.x).toBe(1);
  expect(worstVertexError(next, await loads[1]!.finish(model))).toBeLessThanOrEqual(0.001);
  expect(isFreed(old)).toBe(true);
  expect(watcher.errors).toEqual([]);
});

test('a mesh that the game takes out of a shown avatar has its bone texture freed', () => {
  const { game, watcher } = mirror(clone(figure), figure);
  const body = named<SkinnedMesh>(watcher.shown, 'Body');
  body.skeleton.computeBoneTexture();
  body.removeFromParent();
  game.run(FRAME_MS);
  expect(body.skeleton.boneTexture).toBeNull();
});

test('events tell of join, spawn, change, emit and leave, and only a new model spawns again', () => {
  const game = createGame();
  const watcher = game.join(figure);
  const log: unknown[] = [];
  for (const name of ['join', 'spawn', 'change', 'event', 'leave'] as const) {
    watcher.sync.on(name, (avatar: any, ...rest: unknown[]) =>
      log.push([name, avatar.meta.name, Boolean(avatar.object?.parent), ...(name === 'spawn' ? [] : rest)]),
    );
  }
  const me = game.join().publish(clone(figure), { meta: { name: 'Ada' } });
  for (const act of [() => {}, () => me.setMeta({ name: 'Bo' }), () => me.emit('wave', [1]), () => me.unpublish()]) {
    act();
    game.settle();
  }
  expect(log).toEqual([
    ['join', 'Ada', false],
    ['spawn', 'Ada', true],
    ['change', 'Bo', true, 'meta'],
    ['event', 'Bo', true, 'wave', [1]],
    ['leave', 'Bo', true],
  ]);
  expect(watcher.scene.children).toEqual([]);
});

test.each([0, 500_000])('an emitted event finds the avatar where it was (poses stamped %d ms ahead)', (aheadMs) => {
  const game = createGame();
  const [sender, watcher] = [game.join(), game.join(figure)];
  sender.update = () => sender.sync.capture(game.nowMs + aheadMs);
  const source = clone(figure);
  const me = sender.publish(source);
  const gaps: number[] = [];
  watcher.sync.on('event', (avatar, _, x) => gaps.push(avatar.object!.position.x - (x as number)));
  const walk = () => (source.position.x += 0.1);
  game.run(2000, walk);
  me.emit('step', source.position.x);
  game.run(500, walk);
  expect(gaps).toHaveLength(1);
  expect(gaps[0]).toBeGreaterThan(-0.01);
  expect(gaps[0]).toBeLessThan(0.11);
});

test('despawn takes the place of detaching and freeing, and gets the object back as three made it', () => {
  const game = createGame();
  const despawn = vi.fn();
  const watcher = game.join(figure, { despawn });
  const me = game.join().publish(clone(figure));
  game.settle();
  const { avatar, shown } = watcher;
  skeletonOf(shown).computeBoneTexture();
  me.unpublish();
  game.settle();
  expect(despawn.mock.calls).toEqual([[avatar, shown]]);
  expect([shown.parent, skeletonOf(shown).boneTexture]).not.toContain(null);
  named<SkinnedMesh>(shown, 'Body').computeBoundingSphere();
  expect(Object.getOwnPropertyDescriptor(named(shown, 'Body'), 'boundingSphere')!.value.radius).toBeGreaterThan(0);
});

test('nothing keeps a departed avatar alive', async () => {
  const { game, watcher, me } = mirror(clone(figure), figure);
  const references = [watcher.avatar, watcher.shown].map((value) => new WeakRef(value));
  me.unpublish();
  game.settle();
  await flush();
  gc!();
  expect(references.map((reference) => reference.deref())).toEqual([undefined, undefined]);
});

test('dispose empties both screens, and later calls do nothing', () => {
  const game = createGame();
  const players = [game.join(figure), game.join(figure)];
  const [me] = players.map((player) => player.publish(clone(figure)));
  game.settle();
  players[0]!.sync.dispose();
  const { sentBytes } = players[0]!;
  players[0]!.sync.dispose();
  me!.unpublish();
  game.run(2000);
  expect(players.map(({ sync, scene }) => [sync.avatars.size, scene.children.length])).toEqual([
    [0, 1],
    [0, 1],
  ]);
  expect(players[0]!.sentBytes).toBe(sentBytes);
  expect(() => players[0]!.publish(new Group())).toThrow(/after dispose/);
});

test('a room that is passed in is shown as it is, and stays open after dispose', () => {
  let nowMs = 0;
  const clock = () => nowMs;
  const inbox: Uint8Array[] = [];
  const room = createBroadcastRoom({ send: (bytes) => sender.receive(bytes) });
  const sender = createPoseSync({ clock, spawn: () => undefined, send: (bytes) => inbox.push(bytes) });
  sender.publish(clone(figure));
  for (; nowMs < 500; nowMs += FRAME_MS) {
    sender.update();
    for (const bytes of inbox.splice(0)) room.receive(bytes, nowMs);
    room.update(nowMs);
  }
  const spawn = vi.fn(() => clone(figure));
  const sync = createPoseSync({ room, clock, spawn });
  sync.update();
  sync.dispose();
  expect([spawn.mock.calls.length, sync.avatars.size, room.avatars.size]).toEqual([1, 0, 1]);
});

test('the game can read delay, loss and bytes, and fix the delay for all or for one', () => {
  const game = createGame();
  const watcher = game.join(figure, { delayMs: 300 });
  const source = clone(figure);
  game.join().publish(source);
  const delayAfter = (change: () => void) => {
    change();
    game.run(8000, () => dance(source, game.nowMs / 1000));
    return watcher.avatar.stats.delayMs;
  };
  expect(delayAfter(() => {})).toBeCloseTo(300, -1);
  expect(game.nowMs - watcher.avatar.timeMs).toBeGreaterThan(300);
  expect(delayAfter(() => watcher.avatar.setDelay(200))).toBeCloseTo(200, -1);
  expect(delayAfter(() => watcher.sync.setDelay(undefined))).toBeLessThan(100);
  expect(watcher.avatar.stats.loss).toBeCloseTo(0, 9);
  expect(watcher.avatar.stats.bytes).toBeGreaterThan(1000);
});

test('a hidden tab, which gets timers but no frames, keeps sending until dispose', () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] });
  const send = vi.fn();
  const sync = createPoseSync({ send, spawn: () => undefined });
  sync.publish(clone(figure));
  sync.update();
  vi.advanceTimersByTime(290_000);
  send.mockClear();
  vi.advanceTimersByTime(5000);
  expect(send).toHaveBeenCalled();
  sync.dispose();
  expect(vi.getTimerCount()).toBe(0);
});

describe('faults', () => {
  test('go to the console when nobody listens', () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    const sync = createPoseSync({ clock: () => 0, spawn: () => undefined, send: () => expect.fail('closed') });
    sync.publish(new Group());
    sync.update();
    expect(warn).toHaveBeenCalledOnce();
  });

  test('in a listener, in spawn or in despawn are reported, and do not stop the frame', () => {
    const game = createGame();
    const shared = new Group();
    const results = [() => expect.fail('no model'), () => ({ scene: shared }), () => shared, () => shared];
    const watcher = game.join(() => results.shift()!(), { despawn: () => expect.fail('no pool') });
    watcher.sync.on('spawn', () => expect.fail('no label'));
    const sender = game.join();
    for (let count = 0; count < 4; count++) sender.publish(new Group());
    game.settle();
    sender.sync.dispose();
    game.settle();
    const causes = [/no model/, /must be an Object3D/, /no label/, /already another avatar/, /no pool/];
    expect(watcher.errors.map(({ message }) => message)).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  });

  const options = { send() {}, spawn: () => undefined, clock: () => 0 };
  test.each<[string, () => unknown]>([
    ['send', () => createPoseSync({ ...options, send: undefined })],
    ['spawn', () => createPoseSync({ ...options, spawn: undefined as any })],
    ['rate', () => createPoseSync({ ...options, rate: 0 })],
    ['maxError', () => createPoseSync({ ...options, maxError: 1 })],
    ['delayMs', () => createPoseSync({ ...options, delayMs: -1 })],
    ['mask', () => createPoseSync({ ...options, mask: 'Leg' as any })],
    ['object', () => createPoseSync(options).publish({ scene: new Group() } as any)],
    ['minRadius', () => createPoseSync(options).publish(new Group(), { minRadius: NaN })],
    ['poseTimeMs', () => createPoseSync(options).capture(NaN)],
    ['id', () => createPoseSync(options).anchor('é'.repeat(65), new Group())],
  ])('of the caller throw, and name %s', (name, misuse) => expect(misuse).toThrow(name));
});
