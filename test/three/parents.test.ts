import { Group, Vector3 } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { describe, expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createGame, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';

const figure = createFigure(0.01);
const board = createStick('Board', 0.8);
const byModel = (avatar: any) => clone(avatar.meta.model === 'board' ? board : figure);

describe('a moving platform', () => {
  function setUp() {
    const game = createGame({ ordered: true, conditions: { latencyMs: 80 } });
    const [sender, watcher] = [game.join(), game.join(figure)];
    const platforms = [sender, watcher].map(({ scene, sync }) => {
      const platform = hang(scene, new Group(), 'Lift');
      platform.scale.setScalar(4);
      sync.anchor('lift', platform);
      return platform;
    });
    const source = clone(figure);
    const me = sender.publish(source);
    const move = () => {
      for (const platform of platforms) platform.position.x += 0.05;
      for (const platform of platforms) platform.rotation.y += 0.002;
    };
    return { game, sender, watcher, platforms, source, me, move };
  }

  test('carries its rider on every screen, with no jump on or off', () => {
    const { game, sender, watcher, platforms, source, move } = setUp();
    source.position.x = 3;
    game.run(1000, move);
    const last = positionOf(watcher.shown);
    // The platform travels 5 cm a frame, and 40 cm in the time that a pose takes to be shown.
    const expectNoJump = () => {
      expect(positionOf(watcher.shown).distanceTo(last)).toBeLessThan(0.12);
      last.copy(positionOf(watcher.shown));
    };
    platforms[0]!.attach(source);
    game.run(500, move, expectNoJump);
    game.run(1000, move, () => (expectNoJump(), expect(gapBetween(source, watcher.shown)).toBeLessThan(0.001)));
    sender.scene.attach(source);
    game.run(1000, move, expectNoJump);
    expect(gapBetween(source, watcher.shown)).toBeLessThan(0.001);
    expect(watcher.shown.scale.x).toBeCloseTo(1, 5);
  });

  test('can be ridden with setParent, by a player whom physics moves in world space', () => {
    const { game, watcher, platforms, source, me, move } = setUp();
    me.setParent(platforms[0]);
    const ride = () => {
      move();
      source.position.copy(platforms[0]!.localToWorld(new Vector3(0.2, 0, 0)));
    };
    game.run(1000, ride);
    game.run(500, ride, () => expect(gapBetween(source, watcher.shown)).toBeLessThan(0.001));
    me.setParent(null);
    game.run(1000, ride);
    expect(gapBetween(source, watcher.shown)).toBeGreaterThan(0.2);
    expect(() => me.setParent(new Group())).toThrow(/sync\.anchor/);
  });

  test('that a screen has not named keeps its rider hidden there, and says so', () => {
    const { game, platforms, source } = setUp();
    platforms[0]!.position.x = 9;
    platforms[0]!.add(source);
    const late = game.join(figure);
    game.run(2000);
    expect(late.shown.visible).toBe(false);
    expect(late.errors.map(({ code }) => code)).toEqual(['unknown-anchor']);
    const forget = late.sync.anchor('lift', platforms[0]!);
    game.run(20);
    expect([late.shown.visible, late.shown.position.x]).toEqual([true, expect.closeTo(9, 2)]);
    forget();
    platforms[0]!.position.x = 0;
    game.run(20);
    expect(late.shown.position.x).toBeCloseTo(9, 2);
  });
});

describe('a published skateboard', () => {
  test("stays in the hand that picks it up, and out of that player's rig", () => {
    const game = createGame();
    const [sender, watcher] = [game.join(), game.join(byModel)];
    const [source, prop] = [clone(figure), board.clone()];
    // Published first, so that it would be posed before the hand that it rides.
    const held = sender.publish(prop, { meta: { model: 'board' }, rate: 5 });
    const me = sender.publish(source);
    const { rig } = me;
    const move = () => dance(source, game.nowMs / 300);
    game.run(1000, move);
    prop.position.copy(positionOf(named(source, 'Hand')));
    named(source, 'Hand').attach(prop);
    game.run(1000, move);
    const shown = (id: string) => watcher.sync.avatars.get(id)!.object!;
    game.run(1000, move, () => expect(gapBetween(shown(held.id), named(shown(me.id), 'Hand'))).toBeLessThan(0.001));
    expect(me.rig).toBe(rig);
    expect(held.rig.scales).toBe(false);
    expect(watcher.errors).toEqual([]);
  });

  test("stays in the receiver's own hand, and outlives its holder", () => {
    const game = createGame();
    const [owner, holder] = [game.join(byModel), game.join(byModel)];
    const [source, prop] = [clone(figure), board.clone()];
    owner.publish(prop, { meta: { model: 'board' } });
    const me = holder.publish(source);
    game.settle();
    prop.scale.setScalar(100);
    named(owner.shown, 'Hand').add(prop);
    const move = () => dance(source, game.nowMs / 300);
    game.run(1000, move);
    game.run(500, move, () => expect(gapBetween(holder.shown, named(source, 'Hand'))).toBeLessThan(0.001));
    me.unpublish();
    game.settle();
    expect(prop.parent).toBe(owner.scene);
    expect(gapBetween(holder.shown, prop)).toBeLessThan(0.001);
  });

  test("is within both bounds together, when the holder's minRadius reaches its far end", () => {
    const game = createGame();
    const [sender, watcher] = [game.join(), game.join(byModel)];
    const [source, prop] = [clone(figure), board.clone()];
    prop.scale.setScalar(100);
    named(source, 'Hand').add(prop);
    sender.publish(source, { minRadius: 1 });
    const held = sender.publish(prop, { meta: { model: 'board' } });
    for (let pose = 1; pose <= 20; pose++) {
      dance(source, pose);
      game.settle();
      expect(worstVertexError(prop, watcher.sync.avatars.get(held.id)!.object!)).toBeLessThanOrEqual(0.002);
    }
  });

  test('keeps its bone when something is hung on the holder', () => {
    const source = clone(figure);
    const { game, me } = mirror(source, figure);
    const before = me.rig.names.indexOf('Foot');
    named(source, 'Head').add(createStick('Hat', 0.2));
    game.settle();
    expect(me.rig.names).toContain('Hat');
    expect(me.rig.names.indexOf('Foot')).toBe(before);
  });
});

test('two avatars that ride each other stay finite', () => {
  const game = createGame();
  const players = [game.join(board), game.join(board)];
  const watcher = game.join(board);
  const handles = players.map((player) => player.publish(board.clone()));
  game.settle();
  handles.forEach((me, index) => me.setParent(players[index]!.shown));
  game.run(2000);
  for (const { object } of watcher.sync.avatars.values()) expect(object!.position.length()).toBeLessThan(1);
});

test('origin moves the world, for sending and for showing', () => {
  const game = createGame();
  const [here, there] = [hang(undefined, new Group(), '', 10), hang(undefined, new Group(), '', 0, 0, 5)];
  const watcher = game.join(board, { origin: there });
  game.join(undefined, { origin: here }).publish(hang(undefined, board.clone(), 'Board', 11));
  game.settle();
  expect(watcher.shown.position.distanceTo(new Vector3(1, 0, 5))).toBeLessThan(0.001);
});

test.each([false, true])('a teleport jumps and never slides (its packets lost: %s)', (isLost) => {
  const game = createGame({ conditions: { latencyMs: 20 } });
  const [sender, watcher] = [game.join(undefined, { delivery: 'lossy' }), game.join(figure, { delivery: 'lossy' })];
  const source = clone(figure);
  const me = sender.publish(source);
  const walk = () => (source.position.z += 0.01);
  const expectNoSlide = () => expect(Math.abs(Math.abs(watcher.shown.position.x - 50) - 50)).toBeLessThan(0.01);
  game.run(1000, walk);
  source.position.x = 100;
  me.teleport();
  sender.isCut = isLost;
  game.run(100, walk, expectNoSlide);
  sender.isCut = false;
  game.run(1000, walk, expectNoSlide);
  expect(watcher.shown.position.x).toBeCloseTo(100, 2);
});

test.each([32, 200])('a chain of %d riders, listed last first, falls into place', (length) => {
  const game = createGame();
  const [sender, watcher] = [game.join(), game.join(() => new Group())];
  const links = Array.from({ length }, () => hang(undefined, new Group(), '', 0.125));
  for (const link of links) sender.publish(link, { rate: 2 });
  links.forEach((link, index) => links[index + 1]?.add(link));
  for (let tries = 0; tries < 20 && !(watcher.shown?.position.x > 0.124 * length); tries++)
    game.run(500, undefined, undefined, 50);
  expect(watcher.shown.position.x / length).toBeCloseTo(0.125, 2);
});
