import {
  BatchedMesh,
  type BufferAttribute,
  Frustum,
  GLBufferAttribute,
  Group,
  InstancedMesh,
  InterleavedBuffer,
  InterleavedBufferAttribute,
  Matrix4,
  type Object3D,
  Plane,
  Points,
  SkeletonHelper,
  type SkinnedMesh,
  Sphere,
  Vector3,
} from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { describe, expect, test } from 'vitest';
import { createGame, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';

const radiiOf = (object: Object3D) => createGame().join().publish(object).rig.radii;
const fiveAway = new Matrix4().makeTranslation(5, 0, 0);

describe('measuring a mesh', () => {
  test('counts its instances, and leaves its bounding sphere as it was', () => {
    for (const sphere of [null, new Sphere(new Vector3(), 100)]) {
      const mesh = new InstancedMesh(createStick('', 1).geometry, undefined, 1);
      mesh.setMatrixAt(0, fiveAway);
      mesh.boundingSphere = sphere?.clone() ?? null;
      expect(radiiOf(mesh)[0]).toBeGreaterThan(5);
      expect(mesh.boundingSphere).toEqual(sphere);
    }
  });

  test('counts the parts of a batch', () => {
    const mesh = new BatchedMesh(1, 100, 100);
    mesh.setMatrixAt(mesh.addInstance(mesh.addGeometry(createStick('', 1).geometry)), fiveAway);
    expect(radiiOf(mesh)[0]).toBeGreaterThan(5);
  });

  test('reads interleaved skin weights, which have no getComponent in three 0.160', () => {
    const figure = createFigure();
    const { geometry } = named<SkinnedMesh>(figure, 'Body');
    for (const name of ['skinIndex', 'skinWeight']) {
      const buffer = new InterleavedBuffer((geometry.attributes[name] as BufferAttribute).array, 4);
      const attribute = new InterleavedBufferAttribute(buffer, 4, 0);
      geometry.setAttribute(name, Object.assign(attribute, { getComponent: undefined }));
    }
    expect(radiiOf(figure)).toEqual(radiiOf(createFigure()));
  });

  test('passes over vertices that only the GPU has', () => {
    const sparks = new Points();
    sparks.geometry.setAttribute('position', new GLBufferAttribute({}, 5126, 3, 4, 100) as never);
    expect(radiiOf(sparks)[0]).toBeCloseTo(0.03);
  });
});

test('a node that has a `skeleton` and is no skinned mesh is an ordinary node', () => {
  const { game, watcher, me } = mirror(createFigure(), () => {
    const figure = createFigure();
    const helper = hang(figure, new SkeletonHelper(figure), 'Helper');
    Object.assign(helper, { skeleton: named<SkinnedMesh>(figure, 'Body').skeleton }).updateMatrixWorld();
    return Object.assign(figure, { skeleton: named(figure, 'Armature') });
  });
  expect(watcher.errors).toEqual([]);
  const everywhere = new Frustum(...Array.from({ length: 6 }, () => new Plane(undefined, 100)));
  expect(everywhere.intersectsObject(named(watcher.shown, 'Helper'))).toBe(true);
  me.unpublish();
  game.settle();
  expect(watcher.errors).toEqual([]);
});

describe('with matrixWorldAutoUpdate off', () => {
  test.each(['Holder', 'Figure', 'Arm'])("the sender's %s is where its matrixWorld says", (name) => {
    const source = createFigure(0.01);
    const holder = hang(undefined, new Group(), 'Holder').add(source);
    dance(source, 1);
    holder.updateMatrixWorld();
    const node = named(holder, name);
    node.matrixWorldAutoUpdate = false;
    // The copy has the flag off too, and nothing to write its matrixWorld.
    const { game, watcher } = mirror(source, clone(source));
    node.matrixWorld.premultiply(new Matrix4().makeRotationZ(1).setPosition(0.5, 0, 0));
    game.settle();
    expect(gapBetween(named(source, 'Hand'), named(watcher.shown, 'Hand'))).toBeLessThanOrEqual(0.001);
  });

  test('an anchor carries its rider', () => {
    const source = createFigure();
    const { game, sender, watcher } = mirror(source, source);
    const lift = new Group();
    lift.matrixWorldAutoUpdate = false;
    lift.matrixWorld.copy(fiveAway);
    sender.sync.anchor('lift', new Group().add(source));
    watcher.sync.anchor('lift', lift);
    game.run(1000);
    expect(positionOf(watcher.shown).x).toBeCloseTo(5, 2);
  });
});

test('an object whose scene parent is scaled to nothing is shown as nothing, and grows with it', () => {
  const source = createFigure();
  const holder = hang(undefined, new Group(), '', 3).add(source);
  const { game, sender, watcher } = mirror(source, source);
  for (const scale of [0, 0.5]) {
    holder.scale.setScalar(scale);
    game.settle();
    expect(watcher.shown.scale.y).toBeCloseTo(scale, 3);
    expect(gapBetween(named(source, 'Hand'), named(watcher.shown, 'Hand'))).toBeLessThanOrEqual(0.001);
  }
  expect(sender.errors).toEqual([]);
});

test("a departed avatar's meshes get the dispose event that renderers wait for, and what they share does not", () => {
  const { game, watcher, me } = mirror(createFigure(), createFigure());
  const body = named<any>(watcher.shown, 'Body');
  const disposed: unknown[] = [];
  for (const part of [body, body.geometry, body.material]) part.addEventListener('dispose', () => disposed.push(part));
  me.unpublish();
  game.settle();
  expect(disposed).toEqual([body]);
});
