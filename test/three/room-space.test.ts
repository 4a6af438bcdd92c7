import { Group, Matrix4, type Object3D, Vector3 } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { describe, expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createGame, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';
import { createRelayGame } from '../support/three-relay.js';

function createTable(...scale: [number, number, number]) {
  const table = hang(undefined, new Group(), 'Table', -2, 0.7, 1);
  table.rotation.set(0.1, 2, 0);
  table.scale.set(...scale);
  return table;
}

const within = (space: Object3D, node: Object3D) => space.worldToLocal(positionOf(node));

describe.each([
  ['shrunk', [0.04, 0.04, 0.04]],
  ['enlarged', [30, 30, 30]],
  ['mirrored', [-1, 1, 1]],
  ['stretched', [0.1, 0.3, 0.2]],
] as [string, [number, number, number]][])('an origin that is %s', (_, scale) => {
  test.each(['shows', 'sends'])('%s a dancer, a rider of an anchor and a held stick in its own space', (role) => {
    const game = createGame();
    const table = createTable(...scale);
    const [home, away] = role === 'sends' ? [table, new Group()] : [new Group(), table];
    const sender = game.join(undefined, { origin: home });
    const make = ({ meta }: any) =>
      hang(away, meta.model ? createStick('', 1) : createFigure(), meta.model ?? 'Figure');
    const watcher = game.join(make, { origin: away });
    const [raft] = [home, away].map((space, index) => {
      const node = hang(space, new Group(), 'Raft', 4, 0, 5);
      [sender, watcher][index]!.sync.anchor('raft', node);
      return node;
    });
    const source = hang(home, createFigure(), 'Figure');
    dance(source, 4);
    sender.publish(source);
    sender.publish(hang(raft, createStick('', 1), 'Mast', 1, 0, 0), { meta: { model: 'Mast' } });
    sender.publish(hang(named(source, 'Hand'), createStick('', 1), 'Wand', 0.1), { meta: { model: 'Wand' } });
    game.settle();
    for (const name of ['Figure', 'Hand', 'Foot', 'Mast', 'Wand']) {
      expect(within(away, named(away, name)).distanceTo(within(home, named(home, name))), name).toBeLessThan(0.002);
    }
    expect(named(away, 'Figure').scale.distanceTo(source.scale)).toBeLessThan(0.001);
    expect([...sender.errors, ...watcher.errors]).toEqual([]);
  });
});

test('an avatar in the scene follows an origin that is pinched, and outlasts its shrinking to nothing', () => {
  const game = createGame();
  const table = createTable(1, 1, 1);
  const watcher = game.join(createFigure(), { origin: table });
  game.join().publish(hang(undefined, createFigure(), 'Figure', 8, 0, 3));
  game.settle();
  for (const scale of [0, 0.5, 0.02]) {
    table.scale.setScalar(scale);
    game.run(17);
    if (scale > 0)
      expect(within(table, named(watcher.shown, 'Head')).distanceTo(new Vector3(8, 1.6, 3))).toBeLessThan(0.001);
  }
});

describe('metresPerUnit', () => {
  const model = createFigure();
  const figureIn = (unit: number) => {
    const figure = clone(model);
    figure.scale.setScalar(1 / unit);
    return figure;
  };

  test.each([
    [0.01, 0.01],
    [0.01, 1],
    [1, 0.3048],
    [1000, 0.01],
  ])('keeps the bound in metres from a unit of %d to one of %d, near and far', (from, to) => {
    const game = createGame();
    const watcher = game.join(() => figureIn(to), { metresPerUnit: to });
    const source = figureIn(from);
    game.join(undefined, { metresPerUnit: from }).publish(source);
    for (const metres of [3, 20_000]) {
      dance(source, 2);
      source.position.set(metres / from, 0, 0);
      game.settle();
      const converted = new Group().add(source);
      converted.applyMatrix4(new Matrix4().makeScale(from / to, from / to, from / to));
      expect(worstVertexError(source, watcher.shown) * to).toBeLessThanOrEqual(0.001);
      source.removeFromParent();
    }
  });

  test('makes a game in centimetres send the rig, and get the rate, of one in metres', () => {
    const [metric, other] = [1, 0.01].map((unit) => {
      const game = createRelayGame();
      const [sender, watcher] = [0, 1].map(() => game.join(() => figureIn(unit), { metresPerUnit: unit }));
      const source = figureIn(unit);
      const { rig } = sender!.publish(source);
      watcher!.publish(figureIn(unit));
      const pace = () => source.position.set(6 / unit, 0, Math.sin(game.nowMs / 400) / unit);
      game.run(2000, pace);
      let poses = 0;
      watcher!.sync.room.on('pose', ({ local }) => (poses += Number(!local)));
      game.run(2000, pace);
      return { radii: [...rig.radii].map((radius) => radius.toFixed(5)), poses };
    });
    expect(other).toEqual(metric);
    expect(other!.poses).toBeGreaterThan(56);
  });

  test.each([0, -1, NaN, '0.01'])('refuses %s by name', (metresPerUnit: any) => {
    expect(() => createGame().join(undefined, { metresPerUnit })).toThrow(/metresPerUnit must be a number/);
  });
});
