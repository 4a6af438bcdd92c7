import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { angleBetween, createGame, gapBetween, mirror } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';

function createHatted() {
  const figure = createFigure(0.01);
  hang(named(figure, 'Head'), createStick('', 0.3, 0.5), 'Hat', 0, 15).scale.setScalar(50);
  return figure;
}

test.each([
  [0, 'before', {}],
  [0.001, 'before', { scales: true }],
  [0, 'after', { scales: true }],
  [0.001, 'after', {}],
])('a head shrunk to %d %s publishing (%o) is whole, turns and keeps its hat', (scale, when, options) => {
  const whole = createHatted();
  const source = clone(whole);
  const shrink = () => named(source, 'Head').scale.setScalar(scale);
  if (when === 'before') shrink();
  const { game, me, watcher } = mirror(source, whole, { ...options, unscaled: ['Head'] });
  const { rig } = me;
  shrink();
  for (const figure of [source, whole]) dance(figure, 2);
  game.settle();
  expect(worstVertexError(whole, watcher.shown)).toBeLessThanOrEqual(0.001);
  expect(me.rig).toBe(rig);
  expect(named(source, 'Head').scale.x).toBe(scale);
});

test("the node keeps the scale that the receiver gives it, while other nodes' scales travel", () => {
  const source = createFigure();
  const { game, watcher } = mirror(source, createFigure, { unscaled: ({ name }) => name === 'Head' });
  named(watcher.shown, 'Head').scale.setScalar(1.5);
  named(source, 'Head').scale.setScalar(0);
  named(source, 'Arm').scale.setScalar(2);
  game.settle();
  expect(['Head', 'Arm'].map((name) => named(watcher.shown, name).scale.x)).toEqual([1.5, expect.closeTo(2, 2)]);
});

test('a published helmet on a shrunk head is whole and in place', () => {
  const game = createGame();
  const [source, whole] = [createFigure(), createFigure()];
  const [helmet, truth] = [source, whole].map((figure) =>
    hang(named(figure, 'Head'), createStick('', 0.3), 'Helmet', 0, 0.2),
  );
  const [sender, watcher] = [
    game.join(),
    game.join(({ meta }) => (meta.model ? createStick('Helmet', 0.3) : createFigure())),
  ];
  for (const figure of [source, whole]) dance(figure, 1);
  named(source, 'Head').scale.setScalar(0);
  sender.publish(source, { unscaled: ['Head'], mask: ['Helmet'] });
  sender.publish(helmet!, { meta: { model: 'helmet' } });
  game.settle();
  const shown = named(watcher.scene, 'Helmet');
  expect(gapBetween(shown, truth!)).toBeLessThan(0.003);
  expect(angleBetween(shown, truth!)).toBeLessThan(0.02);
  expect(shown.scale.x).toBeCloseTo(1, 3);
});

test('what is no mask is refused by name', () => {
  expect(() =>
    createGame()
      .join()
      .publish(createFigure(), { unscaled: 'Head' as any }),
  ).toThrow(/unscaled must be an array/);
});
