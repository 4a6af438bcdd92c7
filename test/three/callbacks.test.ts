import { Group } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { describe, expect, test } from 'vitest';
import { createGame, gapBetween, mirror } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';

const figure = createFigure();
const codesOf = (player: any) => player.errors.map(({ code }) => code);

function withTail() {
  const source = clone(figure);
  hang(named(source, 'Spine'), new Group(), 'Tail', 0, 0, -0.2);
  dance(source, 1);
  return source;
}

describe.each(['as it spawns', 'when its rig changes'])(
  'an error listener that hears of unmatched bones %s',
  (when) => {
    function setUp(react: (watcher: any) => void) {
      const game = createGame();
      const [sender, watcher] = [game.join(), game.join(figure)];
      const heard: string[] = [];
      for (const name of ['spawn', 'leave'] as const) watcher.sync.on(name, () => heard.push(name));
      watcher.sync.on('error', () => react(watcher));
      const source = withTail();
      const me = sender.publish(when === 'as it spawns' ? source : clone(figure));
      game.settle();
      me.setObject(source);
      game.settle();
      return { source, watcher, heard };
    }

    test('may set a mask', () => {
      const { source, watcher, heard } = setUp(({ avatar }) => avatar.setMask(['Head']));
      expect(codesOf(watcher)).toEqual(['unmatched-bones']);
      expect(heard).toEqual(['spawn']);
      expect(gapBetween(named(source, 'Hand'), named(watcher.shown, 'Hand'))).toBeLessThanOrEqual(0.001);
    });

    test('may dispose, after which no spawn is announced', () => {
      const { watcher, heard } = setUp(({ sync }) => sync.dispose());
      expect(codesOf(watcher)).toEqual(['unmatched-bones']);
      expect(heard).toEqual(when === 'as it spawns' ? ['leave'] : ['spawn', 'leave']);
      expect(watcher.scene.children).toEqual([]);
    });
  },
);

test("a rider's object is left alone once its holder's listener has sent it back to the pool", () => {
  const game = createGame();
  const pooled = createStick('Board', 0.8);
  const sender = game.join();
  const watcher = game.join(({ meta }) => (meta.model === 'board' ? pooled : clone(figure)), { despawn: () => {} });
  const [source, prop] = [clone(figure), createStick('Board', 0.8)];
  named(source, 'Hand').add(prop);
  sender.publish(prop, { meta: { model: 'board' } });
  sender.publish(source);
  // With no frame drawn until both have joined, posing the rider is what spawns its holder.
  watcher.update = () => watcher.sync.capture();
  game.settle();
  expect(watcher.sync.avatars.size).toBe(2);
  watcher.sync.on('spawn', () => watcher.sync.dispose());
  watcher.sync.apply();
  expect(watcher.sync.avatars.size).toBe(0);
  expect(watcher.errors).toEqual([]);
  expect(pooled.visible).toBe(true);
});

test('respawn inside despawn, during a model swap, leaves one object', () => {
  const game = createGame();
  let despawns = 0;
  const sender = game.join();
  const watcher = game.join(figure, {
    despawn(avatar, object) {
      object.removeFromParent();
      if (despawns++ === 0) avatar.respawn();
    },
  });
  const me = sender.publish(clone(figure));
  game.settle();
  me.setMeta({ model: 'other' });
  game.settle();
  expect(watcher.scene.children).toEqual([watcher.shown]);
  watcher.sync.dispose();
  expect(watcher.scene.children).toEqual([]);
});

test('dispose inside the very first send still says goodbye', () => {
  const game = createGame();
  const watcher = game.join(figure);
  watcher.publish(clone(figure));
  const sender = game.join(undefined, {
    send(bytes) {
      watcher.link.send(bytes, game.nowMs);
      sender.sync.dispose();
    },
  });
  const heard: string[] = [];
  for (const name of ['join', 'leave'] as const) watcher.sync.on(name, () => heard.push(name));
  sender.publish(clone(figure));
  game.settle();
  expect(heard).toEqual(['join', 'leave']);
});

test('an error listener that swaps a broken object hears nothing more', () => {
  const source = clone(figure);
  const { game, sender, watcher, me } = mirror(source, withTail());
  const spare = withTail();
  sender.sync.on('error', () => me.setObject(spare));
  named(source, 'Head').position.x = NaN;
  source.position.x = 1;
  game.settle();
  // The spare has another rig, which the pose read before the swap does not fit.
  expect(codesOf(sender)).toEqual(['bad-pose']);
  expect(gapBetween(named(spare, 'Tail'), named(watcher.shown, 'Tail'))).toBeLessThanOrEqual(0.001);
});

test.each([
  ['in the spawn event', 2],
  ['at any time', 130],
])('a pivot that is set %s is honoured within %d frames', (when, frames) => {
  const door = hang(undefined, new Group(), 'Frame');
  hang(door, createStick('', 2), 'Door');
  const hinge = (object: any) => (named(object, 'Door').pivot = object.position.clone().set(0.5, 0, 0));
  const source = door.clone();
  hinge(source);
  named(source, 'Door').rotation.y = 1.5;
  const game = createGame();
  const [sender, watcher] = [game.join(), game.join(door)];
  if (when === 'in the spawn event') watcher.sync.on('spawn', (_, object) => hinge(object));
  sender.publish(source);
  while (!watcher.shown) game.run(1, undefined, undefined, 1);
  if (when === 'at any time') hinge(watcher.shown);
  game.run(frames, undefined, undefined, 1);
  expect(gapBetween(named(source, 'Door'), named(watcher.shown, 'Door'))).toBeLessThanOrEqual(0.001);
});
