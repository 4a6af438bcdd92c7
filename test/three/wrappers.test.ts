import { adaptVrm } from 'posewire/vrm';
import { Group, type Mesh, type Object3D } from 'three';
import { describe, expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createGame, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';
import { faceOf, loadVrm } from '../vrm/vrm-file.js';

const wrap = (model: Object3D, times: number): Object3D => (times ? wrap(new Group().add(model), times - 1) : model);

function createSlime(name: string, hasMorph: boolean) {
  const slime = createStick(name, 1);
  if (hasMorph) slime.geometry.morphAttributes.position = [slime.geometry.clone().scale(1, 2, 1).attributes.position!];
  slime.updateMorphTargets();
  slime.scale.setScalar(2);
  slime.position.y = 0.4;
  return slime as Mesh;
}

describe.each([
  [0, 1],
  [0, 3],
  [1, 0],
  [3, 0],
  [1, 2],
  [2, 1],
])('with %d wrappers on the sender and %d on the receiver', (here, there) => {
  test.each([
    ['Slime', true],
    ['', true],
    ['', false],
  ])('a lone mesh named "%s" (morphs: %s) has its place, size, shape and visibility', (name, hasMorph) => {
    const source = createSlime(name, hasMorph);
    const copy = source.clone();
    const root = wrap(source, here);
    const { game, watcher } = mirror(root, () => wrap(copy, there));
    dance(root, 2);
    source.rotation.x = 0.5;
    source.morphTargetInfluences?.fill(0.75);
    game.settle();
    expect(worstVertexError(source, copy)).toBeLessThanOrEqual(0.001);
    expect(copy.morphTargetInfluences).toEqual(source.morphTargetInfluences);
    expect(gapBetween(watcher.shown, there ? root : source)).toBeLessThanOrEqual(0.001);
    expect(watcher.errors).toEqual([]);
    root.visible = false;
    game.settle();
    expect(watcher.shown.visible).toBe(false);
  });

  test('a VRM keeps its face, its gaze and its feet on the ground', async () => {
    const seen = [];
    for (const [outer, inner] of [
      [0, 0],
      [here, there],
    ]) {
      const [source, copy] = await Promise.all([loadVrm(), loadVrm()]);
      const hips = source.humanoid.getNormalizedBoneNode('hips');
      // The sender's legs are longer.
      hips.position.y = source.humanoid.normalizedRestPose.hips.position[1] += 0.4;
      const root = wrap(adaptVrm(source), outer!);
      const { game } = mirror(root, () => wrap(adaptVrm(copy), inner!));
      root.position.x = 3;
      source.expressionManager.expressions[0].weight = 0.5;
      source.lookAt.yaw = 20;
      game.settle();
      copy.update(0);
      const place = positionOf(copy.humanoid.getRawBoneNode('hips')).toArray();
      seen.push([faceOf(copy), copy.lookAt.yaw, place.map((value) => Math.round(100 * value) + 0)]);
    }
    expect(seen[0]![1]).toBe(20);
    expect(seen[1]).toEqual(seen[0]);
  });
});

test('a rider of a wrapper that only the sender has is shown on it', () => {
  const game = createGame();
  const [sender, watcher] = [
    game.join(),
    game.join(({ meta }) => (meta.model ? createStick('Flag', 1) : createFigure())),
  ];
  const root = wrap(hang(undefined, createFigure(), 'Figure', 0, -0.9), 1);
  const flag = hang(root, createStick('', 1), 'Flag', 1, 1);
  dance(root, 2);
  sender.publish(flag, { meta: { model: 'flag' } });
  sender.publish(root);
  game.settle();
  expect(gapBetween(flag, named(watcher.scene, 'Flag'))).toBeLessThan(0.02);
});

test('a named model keeps its shape inside a hit box', () => {
  const source = createSlime('Slime', true);
  const copy = source.clone();
  source.morphTargetInfluences![0] = 1;
  mirror(source, () => createStick('HitBox', 2).add(copy));
  expect(worstVertexError(source, copy)).toBeLessThanOrEqual(0.001);
});

test('a model that only depicts what was published keeps its own place in its wrapper', () => {
  const visor = hang(undefined, createStick('', 0.2), '', 0, -0.1, 0.2);
  for (const source of [new Group(), createStick('', 1)]) mirror(source, () => wrap(visor, 1));
  expect(visor.position.toArray()).toEqual([0, -0.1, 0.2]);
});
