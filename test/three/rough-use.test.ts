import {
  AnimationClip,
  AnimationMixer,
  Group,
  Quaternion,
  QuaternionKeyframeTrack,
  Scene,
  VectorKeyframeTrack,
} from 'three';
import { describe, expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { angleBetween, createGame, FRAME_MS, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, named } from '../support/three-models.js';

describe('a shown object that the game also touches', () => {
  test('keeps the still pose of its sender under a mixer that was not masked', () => {
    const source = createFigure();
    dance(source, 1);
    const { game, watcher } = mirror(source, source);
    const mixer = new AnimationMixer(watcher.shown);
    const tracks = [
      new QuaternionKeyframeTrack('Arm.quaternion', [0, 1], [0, 0, 0, 1, 0, 1, 0, 0]),
      new VectorKeyframeTrack('Arm.position', [0, 1], [0, 0, 0, 1, 1, 1]),
      new VectorKeyframeTrack('Armature.position', [0, 1], [0, 0, 0, 1, 1, 1]),
    ];
    mixer.clipAction(new AnimationClip('idle', 1, tracks)).play();
    const isRight = () => expect(worstVertexError(source, watcher.shown)).toBeLessThanOrEqual(0.001);
    game.run(300, () => mixer.update(FRAME_MS / 1000), isRight);
  });

  test('does not pile up an adjustment that is made after each update', () => {
    const source = createFigure();
    const { game, watcher } = mirror(source, source);
    const head = named(watcher.shown, 'Head');
    game.run(500, undefined, () => (head.rotation.x += 0.1));
    expect(head.rotation.x).toBeCloseTo(0.1, 2);
  });

  test('comes out of a pool without the bones that its last avatar hid', () => {
    const game = createGame();
    const pooled = createFigure();
    const [sender] = [game.join(), game.join(() => pooled, { despawn: () => {} })];
    const headless = createFigure();
    named(headless, 'Head').visible = false;
    const me = sender.publish(headless);
    game.settle();
    expect(named(pooled, 'Head').visible).toBe(false);
    me.unpublish();
    game.settle();
    sender.publish(createFigure());
    game.settle();
    expect(named(pooled, 'Head').visible).toBe(true);
  });
});

test.each(['Figure', 'Spine'])('a half turn of %s between two poses shows nothing in between', (name) => {
  const source = createFigure();
  const { game, watcher } = mirror(source, source);
  const degrees = new Set<number>();
  const note = () =>
    degrees.add(Math.round((named(watcher.shown, name).quaternion.angleTo(new Quaternion()) * 180) / Math.PI));
  game.run(2 * FRAME_MS, () => named(source, name).quaternion.set(0, 1, 0, 0), note);
  game.run(500, () => named(source, name).quaternion.identity(), note);
  expect([...degrees]).toEqual([0, 180]);
});

describe('an avatar far from the origin', () => {
  test.each([
    [0.0001, 2000],
    [0.001, 3400],
    [0.001, 3900],
    [0.001, 6_400_000],
  ])('keeps a maxError of %d m at %d m', (maxError, distance) => {
    const source = createFigure();
    dance(source, 1);
    source.position.set(-distance - 0.123, 3, 0.456);
    const { sender, watcher } = mirror(source, source, { maxError });
    expect(gapBetween(named(source, 'Hand'), named(watcher.shown, 'Hand'))).toBeLessThanOrEqual(maxError);
    expect([...sender.errors, ...watcher.errors]).toEqual([]);
  });

  test('is still shown when it has left the anchor that it hangs under far behind', () => {
    const source = createFigure();
    const { game, sender, watcher, me } = mirror(source, source);
    const level = new Group().add(source);
    sender.sync.anchor('level', level);
    watcher.sync.anchor('level', new Group());
    game.settle();
    source.position.z = 9000;
    me.teleport();
    game.settle();
    expect(gapBetween(source, watcher.shown)).toBeLessThanOrEqual(0.001);
  });

  test('flies out and is shown at an even speed, from an origin of the receiver', () => {
    const game = createGame();
    const origin = new Group();
    origin.position.y = 5;
    origin.rotation.y = Math.PI / 2;
    const [sender, watcher] = [game.join(), game.join(createStick('Plane', 1), { origin })];
    const plane = createStick('Plane', 1);
    sender.publish(plane);
    const fly = () => (plane.position.x += 30);
    game.run(1000, fly);
    let last = positionOf(watcher.shown);
    game.run(6000, fly, () => {
      const next = positionOf(watcher.shown);
      expect(Math.abs(last.z - next.z - 30)).toBeLessThan(0.6);
      last = next;
    });
    expect(last.y).toBeCloseTo(5, 2);
    expect(last.z).toBeLessThan(-12_000);
    expect(angleBetween(watcher.shown, origin)).toBeLessThan(0.001);
  });
});

test('a clock that is set back an hour stops nobody from joining', () => {
  const game = createGame();
  let offsetMs = 1.7e12;
  const sender = game.join(undefined, { clock: () => game.nowMs + offsetMs });
  sender.publish(createFigure());
  game.join(createFigure());
  game.settle();
  offsetMs -= 3_600_000;
  game.settle();
  const late = game.join(createFigure());
  game.run(300);
  expect(late.shown).toBeDefined();
});

test.each(['sender', 'watcher'])("a leap forward of the %s's clock is over within a second and a half", (whose) => {
  const game = createGame();
  const offsetsMs = { sender: 0, watcher: 0 };
  const sender = game.join(undefined, { clock: () => game.nowMs + offsetsMs.sender });
  const watcher = game.join(createFigure(), { clock: () => game.nowMs + offsetsMs.watcher });
  const source = createFigure();
  sender.publish(source);
  const walk = () => (source.position.x = game.nowMs / 1000);
  game.run(3000, walk);
  offsetsMs[whose] += 5000;
  game.run(1500, walk);
  game.run(1000, walk, () => expect(gapBetween(source, watcher.shown)).toBeLessThan(0.15));
});

test('a `from` that names nobody is reported once, but not the flag that `ws` passes', () => {
  const { sync, errors } = createGame().join();
  for (const from of [true, false, null, undefined, 0, '']) sync.receive(new Uint8Array(1), from as never);
  expect(errors).toEqual([]);
  for (const from of [{}, {}, 5n]) sync.receive(new Uint8Array(1), from as never);
  expect(errors.map(({ code }) => code)).toEqual(['bad-from']);
});

test("a socket's whole event is reported once, but not a message of the game's that looks like one", () => {
  const { sync, errors } = createGame().join();
  sync.receive({ type: 'message', target: 'everyone', data: 'hello' });
  expect(errors).toEqual([]);
  const socket = new EventTarget();
  socket.addEventListener('message', sync.receive);
  for (let i = 0; i < 2; i++) socket.dispatchEvent(new MessageEvent('message', { data: new ArrayBuffer(4) }));
  expect(errors.map(({ code }) => code)).toEqual(['bad-data']);
});

test('a spawn that returns what scene.add does is reported, and the world stays where it is', () => {
  const game = createGame();
  const watcher: any = game.join(undefined, { spawn: () => watcher.scene.add(createFigure()) });
  watcher.publish(createFigure());
  game.join().publish(createFigure()).object.position.x = 5;
  game.settle();
  expect(watcher.errors).toMatchObject([{ code: 'spawn-failed', message: expect.stringContaining('whole scene') }]);
  expect(watcher.scene.position.x).toBe(0);
});

test('a model that is itself a Scene can be spawned', () => {
  const game = createGame();
  const watcher = game.join(undefined, { spawn: () => new Scene() });
  watcher.publish(createFigure());
  game.join().publish(new Scene()).object.position.x = 5;
  game.settle();
  expect(watcher.errors).toEqual([]);
  expect(watcher.shown.position.x).toBeCloseTo(5, 2);
});
