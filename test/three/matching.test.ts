import { defineRig } from 'posewire/codec';
import { Bone, Group, type Mesh, type Object3D, PerspectiveCamera } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { readTraits } from '../../src/three/index.js';
import { createGame, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named, skin } from '../support/three-models.js';

/** Poses `source`, shows it on `shown`, and expects every vertex in place and nothing reported. */
function expectMatch(source: Object3D, shown: Object3D) {
  dance(source, 2);
  const { watcher, game } = mirror(source, () => shown);
  dance(source, 3);
  game.settle();
  expect(worstVertexError(source, shown)).toBeLessThanOrEqual(0.001);
  expect(watcher.errors).toEqual([]);
}

const bonesOf = (object: Object3D) => object.getObjectsByProperty('isBone', true) as Bone[];
const reverse = (object: Object3D) => object.traverse((node) => void node.children.reverse());

test.each([
  ['lose their colon', (name: string) => name.replace(':', '')],
  ['change their namespace', (name: string) => name.replace('mixamorig:', 'mixamorig7')],
  ['gain a suffix', (name: string) => `${name}_1`],
  ['change case', (name: string) => name.toUpperCase()],
])('bones match when their names %s', (_, rewrite) => {
  const source = createFigure(0.01, 'mixamorig:');
  const shown = clone(source);
  for (const bone of bonesOf(shown)) bone.name = rewrite(bone.name);
  reverse(shown);
  expectMatch(source, shown);
});

test.each(['', 'Bone', '骨'.repeat(200)])('bones that are all named "%.9s" match by place, in any order', (name) => {
  const source = createFigure();
  for (const bone of bonesOf(source)) bone.name = name;
  const shown = clone(source);
  reverse(shown);
  expectMatch(source, shown);
});

test('bones doubled under one name, as FBX has them, each match once', () => {
  const source = createFigure();
  skin(
    source,
    'Coat',
    bonesOf(source).map((bone) => hang(bone, new Bone(), bone.name)),
  );
  const shown = clone(source);
  reverse(shown);
  expectMatch(source, shown);
});

test('the two ends need not share a rest pose', () => {
  const source = createFigure();
  const shown = clone(source);
  dance(shown, 7);
  for (const bone of bonesOf(shown)) bone.position.multiplyScalar(1.5);
  expectMatch(source, shown);
});

test('a wrapper that only the sender has still counts', () => {
  const model = createFigure(100);
  const shown = clone(model);
  model.rotation.y = Math.PI;
  model.position.y = -0.9;
  model.scale.setScalar(0.5);
  expectMatch(new Group().add(model), shown);
});

test('wrappers and extras that only the receiver has are carried along and left alone', () => {
  const source = createFigure();
  const model = clone(source);
  const shown = new Group();
  const tag = hang(shown, new Group(), '', 0, 2);
  hang(shown, new Group(), '', 3, 0, 1).add(model);
  expectMatch(source, shown);
  expect(tag.position.toArray()).toEqual([0, 2, 0]);
  expect(gapBetween(shown, source)).toBeLessThan(0.001);
});

test('an item that the sender moves to another bone follows, though it hangs where it did here', () => {
  const source = createFigure();
  named(source, 'Spine').add(createStick('Sword', 1));
  const { game, watcher } = mirror(source, source);
  named(source, 'Hand').add(named(source, 'Sword'));
  dance(source, 1);
  game.settle();
  expect(worstVertexError(source, watcher.shown)).toBeLessThanOrEqual(0.001);
});

test('bones with no match are named, once, and the rest still move', () => {
  const source = createFigure();
  const shown = clone(source);
  named(shown, 'Foot').name = 'Hoof';
  const { game, watcher } = mirror(source, () => shown);
  dance(source, 1);
  game.settle();
  expect(watcher.avatar.unmatched).toEqual(['Foot']);
  expect(watcher.errors.map(({ code }) => code)).toEqual(['unmatched-bones']);
  expect(watcher.errors[0]!.message).toContain('"Foot"');
  expect(gapBetween(named(source, 'Hand'), named(shown, 'Hand'))).toBeLessThanOrEqual(0.001);
});

test("the player's camera is not sent, unless it holds something", () => {
  const source = createFigure();
  hang(source, new PerspectiveCamera(), 'Chase');
  hang(source, new PerspectiveCamera(), 'Eyes').add(createStick('Gun', 0.3));
  const { names } = createGame().join().publish(source).rig;
  expect(names).not.toContain('Chase');
  expect(names).toEqual(expect.arrayContaining(['Eyes', 'Gun']));
});

test('a model copied with Object3D.clone is reported, and its original keeps its bone texture', () => {
  const model = createFigure();
  const { skeleton } = named<any>(model, 'Body');
  skeleton.computeBoneTexture();
  const { game, watcher, me } = mirror(createFigure(), () => model.clone());
  expect(watcher.errors[0]!.message).toContain('SkeletonUtils.clone');
  me.unpublish();
  game.settle();
  expect(skeleton.boneTexture).not.toBeNull();
});

test('a rig that was not made from an object drives bones and morph targets by name, in their own units', () => {
  const game = createGame();
  const model = createFigure(0.01);
  Object.assign(named(model, 'Body'), { morphTargetInfluences: [0], morphTargetDictionary: { smile: 0 } });
  const [bot, watcher] = [game.join(), game.join(model)];
  const pose = Float32Array.of(4, 1, 0, 0, 0, 0, 1, 0, 0.4, 0, 0, 0, 0, 1, 0.5);
  const rig = defineRig({ names: ['Hips', 'Spine'], parents: [-1, 0], rest: pose, weights: ['smile'] });
  const publication = bot.sync.room.publish(rig);
  game.run(700, () => publication.isDue(game.nowMs) && publication.send(pose, game.nowMs));
  expect(positionOf(named(watcher.shown, 'Head')).toArray()).toEqual([4, 1.7, 0].map((x) => expect.closeTo(x, 3)));
  expect(named<Mesh>(watcher.shown, 'Body').morphTargetInfluences).toEqual([0.5]);
});

test("a peer's weight names cannot give a scale that would break the scene", () => {
  const weights = ['0 scale 1e9 ', '1 scale 1e9 ', '0 scale NaN ', '1 scale 0 ', '1 morph 0 a', '2 visible 1 '];
  const rest = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1];
  const { traits, units } = readTraits(defineRig({ names: ['', ''], parents: [-1, 0], rest, weights }));
  expect([...units!]).toEqual([1e9, 1]);
  expect(traits.map(({ bone }) => bone)).toEqual([0, 1, -1, -1, -1, -1]);
});
