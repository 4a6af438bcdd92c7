import { Bone, Group, Matrix4, type Object3D, Scene, type SkinnedMesh, Vector3 } from 'three';
import { expect, test } from 'vitest';
import { createGame, mirror } from '../support/three-game.js';
import { createFigure, dance, hang, named, skin } from '../support/three-models.js';

/** A model whose mesh is in `object` and whose bones are where the layout says. */
function build(layout: string, scene: Object3D = new Scene()) {
  const object = hang(scene, new Group(), 'Eel');
  const holder = { 'in the tree': object, 'beside it': hang(scene, new Group(), 'Armature') }[layout.split(',')[0]!];
  const tail = hang(holder, new Bone(), 'Tail', 0, 0.5);
  const bones = [tail, hang(tail, new Bone(), 'Middle', 0, 1)];
  bones.push(hang(bones[1], new Bone(), 'Nose', 0, 1));
  tail.updateWorldMatrix(true, true);
  const mesh = skin(object, 'Skin', bones);
  if (layout.endsWith('detached')) {
    mesh.bindMode = 'detached';
    mesh.bind(mesh.skeleton, new Matrix4().makeTranslation(0.3, 0, 0));
  }
  return { object, mesh, bones };
}

/** As a render would have them, which updates only what is in the scene. */
function verticesOf(mesh: SkinnedMesh) {
  mesh.parent!.parent!.updateMatrixWorld(true);
  const { count } = mesh.geometry.attributes.position!;
  return Array.from({ length: count }, (_, index) => mesh.localToWorld(mesh.getVertexPosition(index, new Vector3())));
}

const worstGap = (a: SkinnedMesh, b: SkinnedMesh) => {
  const others = verticesOf(b);
  return Math.max(...verticesOf(a).map((vertex, index) => vertex.distanceTo(others[index]!)));
};

function bend({ object, bones }: ReturnType<typeof build>) {
  dance(object, 3);
  object.scale.setScalar(2);
  bones.forEach((bone, index) => bone.rotation.set(0.3, index, 0.7));
  bones[0]!.position.x = 1;
  bones[0]!.updateWorldMatrix(true, true);
}

test.each([
  ['in no scene, detached', 'in no scene, detached'],
  ['beside it, detached', 'beside it, detached'],
  ['in no scene', 'in no scene'],
  ['beside it', 'beside it'],
  ['beside it', 'in the tree'],
  ['in the tree', 'beside it'],
])('bones that are %s move those that are %s', (here, there) => {
  const [source, copy] = [build(here), build(there)];
  const { game, watcher } = mirror(source.object, () => copy.object);
  bend(source);
  game.settle();
  expect(worstGap(source.mesh, copy.mesh)).toBeLessThanOrEqual(0.001);
  expect(watcher.errors).toEqual([]);

  copy.mesh.skeleton.computeBoneTexture();
  watcher.sync.dispose();
  expect(copy.mesh.skeleton.boneTexture).toBeNull();
});

test('a skinned mesh that is published by itself takes its bones along', () => {
  const [source, copy] = [build('in the tree'), build('in the tree')];
  const { game } = mirror(source.mesh, () => copy.mesh);
  bend(source);
  game.settle();
  expect(worstGap(source.mesh, copy.mesh)).toBeLessThanOrEqual(0.001);
});

test('a bone that a ragdoll moves out to the scene, and back, keeps travelling', () => {
  const [source, copy] = [build('in the tree'), build('in the tree')];
  const { game, watcher } = mirror(source.object, () => copy.object);
  for (const parent of [source.object.parent!, source.bones[0]!]) {
    parent.attach(source.bones[1]!);
    source.bones[1]!.position.y += 1;
    bend(source);
    game.settle();
    expect(worstGap(source.mesh, copy.mesh)).toBeLessThanOrEqual(0.001);
  }
  expect(watcher.errors).toEqual([]);
});

test('copies that share their outside bones are reported, and only the first moves them', () => {
  const game = createGame();
  const template = build('in no scene, detached');
  const [sender, watcher] = [game.join(), game.join(() => template.object.clone())];
  const [first, second] = [build('in no scene, detached'), build('in no scene, detached')];
  sender.publish(first.object);
  game.settle();
  bend(second);
  sender.publish(second.object);
  game.settle();
  expect(watcher.errors.map(({ code }) => code)).toEqual(['outside-bones']);
  expect(template.bones[1]!.rotation.z).toBeCloseTo(0, 2);
});

test("a coat on another avatar's bones does not send them again", () => {
  const sender = createGame().join();
  const body = createFigure();
  const coat = new Group();
  skin(coat, 'Coat', named<SkinnedMesh>(body, 'Body').skeleton.bones);
  sender.publish(body);
  expect(sender.publish(coat).rig.names).toEqual(['', 'Coat']);
});
