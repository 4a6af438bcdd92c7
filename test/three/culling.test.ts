import { adaptVrm } from 'posewire/vrm';
import {
  ArrayCamera,
  type Camera,
  Group,
  type Object3D,
  OrthographicCamera,
  PerspectiveCamera,
  PointLight,
} from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { describe, expect, test, vi } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createGame, FRAME_MS, gapBetween, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';
import { loadVrm } from '../vrm/vrm-file.js';

const BEHIND = 40;
const figure = createFigure();

/** A dancer at `z`, seen by a watcher whose camera looks down -z, and by a witness who has none. */
function stage(z: number, { camera = new PerspectiveCamera(), make = () => createFigure(), ...options }: any = {}) {
  const game = createGame();
  const model = ({ meta }: any) => (meta.model ? createStick('Wand', 1) : make());
  const [sender, watcher, witness] = [game.join(), game.join(model, { camera, ...options }), game.join(model, options)];
  const source = createFigure();
  const me = sender.publish(source);
  const place = { z, adjust: () => {} };
  const run = (ms = 500, look?: () => unknown) => {
    const move = () => {
      dance(source, game.nowMs / 1000);
      source.position.set(Math.sin(game.nowMs / 500), 0, place.z);
      place.adjust();
    };
    game.run(ms, move, look);
  };
  run(700);
  const gapAt = (name: string) => gapBetween(named(watcher.scene, name), named(witness.scene, name));
  return { camera, sender, watcher, witness, source, me, place, run, gapAt };
}

describe('an avatar out of view', () => {
  test.each([
    ['bare', () => clone(figure)],
    ['wrapped', () => new Group().add(clone(figure))],
  ])('keeps its place, skips its bones, and is right in the first frame back (%s)', (_, make) => {
    const { camera, watcher, witness, run, gapAt } = stage(BEHIND, { make });
    const turn = named(watcher.shown, 'Arm').quaternion.toArray();
    run(500, () => expect(gapAt('Figure')).toBe(0));
    expect([watcher.avatar.culled, named(watcher.shown, 'Arm').quaternion.toArray()]).toEqual([true, turn]);
    camera.rotation.y = Math.PI;
    run(FRAME_MS);
    expect(watcher.avatar.culled).toBe(false);
    expect(worstVertexError(witness.shown, watcher.shown)).toBeLessThan(1e-6);
  });

  test('is posed for its events, and as it leaves', () => {
    const { watcher, witness, me, run } = stage(BEHIND);
    const [seen, truth] = [watcher, witness].map(({ sync }) => {
      const hands: number[][] = [];
      for (const name of ['event', 'leave'] as const)
        sync.on(name, ({ object }: any) => hands.push(positionOf(named(object, 'Hand')).toArray()));
      return hands;
    });
    me.emit('shot');
    run();
    me.unpublish();
    run();
    expect(seen).toHaveLength(2);
    expect(seen).toEqual(truth);
  });

  test('carries what it holds to the right place, and lets this player ride it', () => {
    const { sender, watcher, source, run, gapAt } = stage(BEHIND);
    sender.publish(hang(named(source, 'Hand'), createStick('', 1), 'Wand'), { meta: { model: 'wand' } });
    run();
    run(300, () => expect(gapAt('Wand')).toBeLessThan(1e-6));
    watcher.publish(hang(named(watcher.shown, 'Foot'), new Group(), 'Flea'));
    run(300, () => expect(gapAt('Foot')).toBeLessThan(1e-6));
  });

  test('is posed if it is exempted, or carries a light', () => {
    const { watcher, run, gapAt } = stage(BEHIND);
    watcher.avatar.setCulling(false);
    run(100, () => expect(gapAt('Hand')).toBeLessThan(1e-6));
    const lit = stage(BEHIND, { make: () => named(createFigure(), 'Hips').add(new PointLight()).parent!.parent });
    expect(lit.watcher.avatar.culled).toBe(false);
  });

  test('is posed while its hips are in view, and leaves none behind when they go', () => {
    const { watcher, source, place, run, gapAt } = stage(BEHIND);
    const hips = named(source, 'Hips');
    place.adjust = () => hips.position.set(0, 0, -BEHIND - 5).applyQuaternion(source.quaternion.clone().invert());
    run();
    run(100, () => expect(gapAt('Hand')).toBeLessThan(1e-6));
    place.adjust = () => hips.position.set(0, 1, 0);
    run();
    expect(watcher.avatar.culled).toBe(true);
    expect(gapAt('Hips')).toBeLessThan(0.01);
  });

  test('is posed while something that only this screen hangs on it may be in view', () => {
    const make = () => hang(named(createFigure(), 'Hips'), createStick('', 60), 'Pole').parent!.parent!.parent;
    expect(stage(BEHIND, { make }).watcher.avatar.culled).toBe(false);
  });

  test('that is a VRM keeps its place, and has its springs settled when it comes back', async () => {
    const game = createGame();
    const [source, copy] = await Promise.all([loadVrm(), loadVrm()]);
    const camera = new PerspectiveCamera();
    const watcher = game.join(() => adaptVrm(copy), { camera });
    game.join().publish(hang(undefined, adaptVrm(source), '', 0, 0, BEHIND));
    game.settle();
    const reset = vi.fn();
    Object.assign(copy, { springBoneManager: { reset } });
    source.scene.position.x = 3;
    source.humanoid.getNormalizedBoneNode('head').rotation.y = 1;
    game.settle();
    const head = copy.humanoid.getNormalizedBoneNode('head');
    expect([watcher.shown.position.x, head.rotation.y, reset.mock.calls.length]).toEqual([
      expect.closeTo(3, 2),
      expect.closeTo(0),
      0,
    ]);
    camera.rotation.y = Math.PI;
    game.run(FRAME_MS);
    expect([head.rotation.y, reset.mock.calls.length]).toEqual([expect.closeTo(1, 1), 1]);
  });
});

test.each<[string, (scene: ReturnType<typeof stage>) => Object3D]>([
  ['this screen', ({ watcher }) => watcher.shown],
  ['a scene parent', ({ watcher }) => watcher.scene],
  ['its sender', ({ source }) => source],
])('an avatar that %s hides is skipped, and right whenever it shows', (_, pick) => {
  const scene = stage(-10);
  const { watcher, run, gapAt } = scene;
  pick(scene).visible = false;
  run();
  expect(watcher.avatar.culled).toBe(true);
  expect(gapAt('Hand')).toBeGreaterThan(0.01);
  pick(scene).visible = true;
  run(300, () => expect(watcher.shown.visible ? gapAt('Hand') : 0).toBeLessThan(1e-6));
  expect(watcher.shown.visible).toBe(true);
});

test('with no camera, nothing is skipped', () => {
  const { watcher, run, gapAt } = stage(BEHIND);
  watcher.sync.setCamera(undefined);
  watcher.shown.visible = false;
  run(100, () => expect(gapAt('Hand')).toBeLessThan(1e-6));
});

/** As WebXR makes it: the eyes hang on nothing, and only their world matrices say where they are. */
function headset(...turns: number[]) {
  const eyes = turns.map((turn) => {
    const eye = new PerspectiveCamera();
    eye.matrixWorld.makeRotationY(turn).setPosition(0, 1.6, 0);
    return eye;
  });
  return new ArrayCamera(eyes);
}

const turned = (camera: Camera) => {
  hang(undefined, new Group(), 'Dolly').add(camera).rotation.y = Math.PI;
  return camera;
};

test.each<[string, unknown, boolean]>([
  ['a camera that its parent has turned round', turned(new PerspectiveCamera()), false],
  ['a camera whose far plane falls short', turned(new PerspectiveCamera(50, 1, 0.1, 10)), true],
  ['an orthographic camera that faces it', turned(new OrthographicCamera(-5, 5, 5, -5)), false],
  ['an orthographic camera that looks past it', turned(new OrthographicCamera(10, 20, 5, -5)), true],
  ['a headset that faces away', headset(0, 0), true],
  ['a headset with one eye on it', headset(0, Math.PI), false],
  ['a headset outside a session', headset(), false],
  ['a split screen with one half on it', [new PerspectiveCamera(), turned(new PerspectiveCamera())], false],
])('with %s, culled is as it should be', (_, camera, isCulled) => {
  expect(stage(BEHIND, { camera }).watcher.avatar.culled).toBe(isCulled);
});

test("the camera is the room's viewpoint, in metres from the origin, until it is taken away", () => {
  const origin = hang(undefined, new Group(), 'Level', 100, 0, 0);
  origin.scale.setScalar(0.5);
  const camera = hang(hang(undefined, new Group(), 'Dolly', 150, 0, 0), new PerspectiveCamera(), '', 0, 80, 0);
  const { watcher, run } = stage(-10, { camera, origin, metresPerUnit: 0.01 });
  const seen: unknown[] = [];
  Object.assign(watcher.sync.room, { setViewpoint: (position?: number[]) => seen.push(position?.slice()) });
  run(FRAME_MS);
  watcher.sync.setCamera(undefined);
  run(100);
  expect(seen).toEqual([[1, 1.6, 0].map((metres) => expect.closeTo(metres, 6)), undefined]);
  expect(() => watcher.sync.setCamera(origin as any)).toThrow(/camera must be a Camera/);
});
