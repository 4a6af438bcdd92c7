import { Group } from 'three';
import { describe, expect, test } from 'vitest';
import { createGame, gapBetween } from '../support/three-game.js';
import { createFigure, createStick, hang, named } from '../support/three-models.js';

/** Wraps what `wraps` picks, and in turn whatever is read from it. */
function deepProxy(wraps: (value: any) => boolean) {
  const wrap = (value: any) =>
    typeof value === 'object' && value && Object.isExtensible(value) && wraps(value)
      ? new Proxy(value, { get: (...args) => wrap(Reflect.get(...args)) })
      : value;
  return wrap;
}

/** Vue goes by the tag. */
const likeVue = deepProxy((value) => /Object|Array/.test(Object.prototype.toString.call(value).slice(7)));

describe.each([
  ["Vue's kind of Proxy", likeVue],
  ['a Proxy that ignores tags', deepProxy((value) => !(value instanceof Map))],
])('behind %s', (_, wrap) => {
  test('every member of a sync and its avatars works', () => {
    const game = createGame();
    const [sender, watcher] = [game.join(), game.join(createFigure())];
    const me = wrap(sender.sync).publish(createFigure(), wrap({ meta: { name: 'Ada' } }));
    game.settle();
    const state = wrap({ me, other: watcher.avatar });
    const heard: string[] = [];
    wrap(watcher.sync).on('event', (_avatar, name) => heard.push(name));
    state.other.setDelay(90);
    state.other.setMask(wrap(['Head']));
    state.other.respawn();
    state.me.teleport();
    state.me.setParent(null);
    state.me.setObject(createFigure());
    state.me.setMeta(wrap({ name: 'Bo' }));
    state.me.emit('wave', wrap({ hand: 'left' }));
    game.settle();
    const { id, meta, stats, unmatched, object } = state.other;
    expect([id, meta.name, stats.delayMs, unmatched.length, object.id]).toEqual([
      state.me.id,
      'Bo',
      90,
      0,
      watcher.shown.id,
    ]);
    expect([heard, state.me.rig.boneCount]).toEqual([['wave'], 10]);
    state.me.unpublish();
    game.settle();
    expect(watcher.sync.avatars.size).toBe(0);
  });

  test('objects that are read from the state are the ones in the scene', () => {
    const game = createGame();
    const [sender, watcher] = [
      game.join(),
      game.join(({ meta }) => (meta.model ? createStick('Wand', 1) : createFigure())),
    ];
    const lifts = [sender, watcher].map(({ scene }, index) => hang(scene, new Group(), 'Lift', 0, 5 * index));
    [sender, watcher].forEach(({ sync }, index) => sync.anchor('lift', wrap(lifts[index])));
    const source = hang(lifts[0], createFigure(), 'Figure');
    const me = sender.sync.publish(wrap(source));
    sender.publish(wrap(hang(named(source, 'Hand'), createStick('', 1), 'Wand')), { meta: { model: 'wand' } });
    me.setObject(wrap(source));
    game.settle();
    expect(me.object).toBe(source);
    expect(named(watcher.scene, 'Figure').position.y).toBeCloseTo(5, 2);
    expect(gapBetween(named(watcher.scene, 'Wand'), named(watcher.scene, 'Hand'))).toBeLessThan(0.001);
    expect(watcher.errors).toEqual([]);
  });
});

test('Vue leaves handles unwrapped, so they equal themselves and give out bare objects', () => {
  const game = createGame();
  const watcher = game.join(createFigure());
  const me = game.join().publish(createFigure());
  game.settle();
  for (const handle of [me, watcher.avatar, watcher.sync]) expect(likeVue({ handle }).handle).toBe(handle);
});
