import {
  AnimationClip,
  AnimationMixer,
  Euler,
  Frustum,
  Group,
  Matrix4,
  type Mesh,
  NumberKeyframeTrack,
  PerspectiveCamera,
  Quaternion,
  type SkinnedMesh,
} from 'three';
import { describe, expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { angleBetween, createGame, FRAME_MS, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';

describe('a WebXR hand', () => {
  const createHand = () => Object.assign(new Group(), { joints: {} as Record<string, Group>, matrixAutoUpdate: false });
  const JOINTS = Array.from({ length: 25 }, (_, index) => `joint-${index}`);
  function connect(hand: ReturnType<typeof createHand>, names: string[]) {
    for (const name of names) hand.add((hand.joints[name] = Object.assign(new Group(), { matrixAutoUpdate: false })));
  }

  test('gains its joints when they appear, at either end, matched through hand.joints', () => {
    const [hand, shown] = [createHand(), createHand()];
    const { game } = mirror(hand, () => shown);
    connect(hand, JOINTS);
    JOINTS.forEach((name, index) => hand.joints[name]!.matrix.makeTranslation(index / 100, 1, 0));
    game.settle();
    connect(shown, JOINTS.toReversed());
    game.run(FRAME_MS);
    for (const name of JOINTS) expect(gapBetween(hand.joints[name]!, shown.joints[name]!)).toBeLessThanOrEqual(0.001);
  });

  test('loses and regains tracking at the moment that the poses say', () => {
    const hand = createHand();
    connect(hand, JOINTS);
    const { game, watcher } = mirror(hand, hand);
    const [joint, shown] = [hand.children[3]!, watcher.shown.children[3]!];
    let x = 0;
    const seen = new Set();
    const move = () => {
      joint.matrix.makeTranslation((x += 0.01), 0, 0);
      joint.visible = x < 0.4 || x > 0.8;
    };
    game.run(2000, move, () => {
      seen.add(shown.visible);
      if (Math.abs(Math.abs(shown.position.x - 0.6) - 0.2) < 0.03) return;
      expect(shown.visible).toBe(shown.position.x < 0.4 || shown.position.x > 0.8);
    });
    expect(seen.size).toBe(2);
  });
});

describe('visibility', () => {
  test('of a bone is carried once one is hidden', () => {
    const source = createFigure();
    const { game, watcher, me } = mirror(source, source);
    const rigs = new Set();
    for (const visible of [false, true, false]) {
      named(source, 'Arm').visible = visible;
      game.settle();
      rigs.add(me.rig);
      expect(named(watcher.shown, 'Arm').visible).toBe(visible);
    }
    expect(rigs.size).toBe(1);
  });

  test('can be kept local by the sender, and overruled by the receiver', () => {
    const source = Object.assign(createFigure(), { visible: false });
    expect(mirror(source, createFigure(), { visibility: false }).watcher.shown.visible).toBe(true);
    const { game, watcher } = mirror(createFigure(), createFigure());
    watcher.shown.visible = false;
    game.settle();
    expect(watcher.shown.visible).toBe(false);
  });
});

test('matrixAutoUpdate = false still moves, at both ends', () => {
  const source = createFigure(0.01);
  source.traverse((node) => {
    node.updateMatrix();
    node.matrixAutoUpdate = false;
  });
  const { game, watcher } = mirror(source, source);
  source.matrix.makeTranslation(3, 0, 0);
  named(source, 'Arm').matrix.multiply(new Matrix4().makeRotationZ(1));
  game.settle();
  expect(worstVertexError(source, watcher.shown)).toBeLessThanOrEqual(0.001);
});

test('matrixAutoUpdate can be switched off on an avatar that is already shown', () => {
  const source = createFigure();
  const { game, watcher } = mirror(source, source);
  watcher.shown.traverse((node) => (node.matrixAutoUpdate = false));
  dance(source, 1);
  game.settle();
  expect(worstVertexError(source, watcher.shown)).toBeLessThanOrEqual(0.001);
});

describe('a mask on the receiver', () => {
  test("leaves the legs to the receiver's mixer", () => {
    const game = createGame();
    const source = createFigure();
    const watcher = game.join(source, { mask: ['Leg'] });
    game.join().publish(source);
    game.settle();
    const mixer = new AnimationMixer(watcher.shown);
    mixer.clipAction(new AnimationClip('', 9, [new NumberKeyframeTrack('Foot.rotation[x]', [0], [1])])).play();
    game.run(500, () => (dance(source, game.nowMs / 1000), mixer.update(0.016)));
    game.settle();
    expect(named(watcher.shown, 'Foot').rotation.x).toBe(1);
    expect(named(watcher.shown, 'Leg').rotation.x).toBeCloseTo(0, 9);
    expect(gapBetween(named(source, 'Hand'), named(watcher.shown, 'Hand'))).toBeLessThanOrEqual(0.001);

    watcher.avatar.setMask(undefined);
    game.run(FRAME_MS);
    expect(worstVertexError(source, watcher.shown)).toBeLessThanOrEqual(0.001);
  });

  test('can be a function that picks single nodes', () => {
    const source = createFigure();
    const { game, watcher } = mirror(source, source);
    watcher.avatar.setMask((node) => node.name === 'Spine');
    dance(source, 1);
    game.settle();
    expect(named(watcher.shown, 'Spine').rotation.x).toBeCloseTo(0, 9);
    expect(named(watcher.shown, 'Head').rotation.x).toBeCloseTo(named(source, 'Head').rotation.x, 1);
  });
});

test('a ragdoll whose hips are 20 m from its root is culled where it lies, not where it stood', () => {
  const source = createFigure(100);
  const { game, watcher } = mirror(source, source);
  const isSeenFrom = (x: number) => {
    const camera = hang(undefined, new PerspectiveCamera(), '', x, 1, 4);
    camera.updateMatrixWorld();
    watcher.scene.updateMatrixWorld();
    const view = camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse);
    return new Frustum().setFromProjectionMatrix(view).intersectsObject(named(watcher.shown, 'Body'));
  };
  expect([isSeenFrom(0), isSeenFrom(20)]).toEqual([true, false]);
  named(source, 'Hips').position.x = 0.2;
  dance(named(source, 'Spine'), 0.001);
  game.settle();
  expect([isSeenFrom(0), isSeenFrom(20)]).toEqual([false, true]);

  const body = named<SkinnedMesh>(watcher.shown, 'Body');
  const vertex = positionOf(body);
  for (let index = 0; index < body.geometry.attributes.position!.count; index++) {
    expect(body.boundingSphere!.distanceToPoint(body.getVertexPosition(index, vertex))).toBeLessThan(1e-6);
  }
});

describe('rotations', () => {
  const turn = (x: number, y: number, z: number) => new Quaternion().setFromEuler(new Euler(x, y, z));

  test.each(['predictive', 'delta'])('that trouble Euler angles come through the %s codec', (codec) => {
    const source = createFigure();
    const { game, watcher } = mirror(source, source, { codec });
    const half = Math.PI / 2;
    for (const rotation of [
      new Quaternion(1, 0, 0, 0),
      new Quaternion(0, 1, 0, 0),
      turn(1, half, 0),
      turn(-half, 1, 0),
      turn(0, 0, 0),
    ]) {
      source.quaternion.copy(named(source, 'Arm').quaternion.copy(rotation));
      game.settle();
      expect(angleBetween(named(source, 'Hand'), named(watcher.shown, 'Hand'))).toBeLessThan(0.01);
    }
  });

  test('do not spin when q flips to -q', () => {
    const source = createFigure();
    const { game, watcher } = mirror(source, source);
    const last = new Group();
    let frame = 0;
    const move = () => {
      const { x, y, z, w } = turn(0, ++frame * 0.03, 0);
      const side = frame % 6 < 3 ? 1 : -1;
      source.quaternion.copy(named(source, 'Arm').quaternion.set(x * side, y * side, z * side, w * side));
    };
    game.run(4000, move, () => {
      expect(angleBetween(named(watcher.shown, 'Arm'), last)).toBeLessThan(0.2);
      named(watcher.shown, 'Arm').getWorldQuaternion(last.quaternion);
    });
  });

  test('come back from a 180° glitch, and leave the other bones still', () => {
    const source = createFigure();
    const { game, watcher } = mirror(source, source);
    const still = () => expect(gapBetween(named(source, 'Foot'), named(watcher.shown, 'Foot'))).toBeLessThan(0.001);
    game.run(2 * FRAME_MS, () => named(source, 'Hand').quaternion.set(1, 0, 0, 0), still);
    game.run(700, () => named(source, 'Hand').quaternion.identity(), still);
    expect(worstVertexError(source, watcher.shown)).toBeLessThanOrEqual(0.001);
  });
});

test.each([
  ['rotation', (source: Group) => named(source, 'Arm').quaternion.set(NaN, 0, 0, 1)],
  ['zero rotation', (source: Group) => named(source, 'Arm').quaternion.set(0, 0, 0, 0)],
  ['position', (source: Group) => named(source, 'Arm').position.setX(Infinity)],
  ['scale', (source: Group) => named(source, 'Arm').scale.setX(NaN)],
])('a joint with a bad %s holds its last good value, and is reported once', (_, spoil) => {
  const source = createFigure();
  named(source, 'Arm').rotation.z = 1;
  const { game, sender, watcher } = mirror(source, createFigure());
  game.run(500, () => (spoil(source), (source.position.x += 0.01)));
  game.settle();
  expect(named(watcher.shown, 'Arm').rotation.z).toBeCloseTo(1, 2);
  expect(watcher.shown.position.x).toBeCloseTo(0.3, 2);
  expect(sender.errors.map(({ code }) => code)).toEqual(['bad-pose']);
  expect(sender.errors[0]!.message).toContain('"Arm"');
});

test('NaN in the root and a morph target, even at publish, never reaches another scene', () => {
  const source = createFigure();
  const body = Object.assign(named<Mesh>(source, 'Body'), { morphTargetInfluences: [NaN] });
  source.position.x = NaN;
  const { game, watcher } = mirror(source, () => {
    const shown = createFigure();
    named<Mesh>(shown, 'Body').morphTargetInfluences = [0];
    return shown;
  });
  const values = () => [watcher.shown.position.x, ...named<Mesh>(watcher.shown, 'Body').morphTargetInfluences!];
  expect(values()).toEqual([0, 0]);
  source.position.x = body.morphTargetInfluences[0] = 1;
  game.settle();
  expect(values()).toEqual([expect.closeTo(1, 2), 1]);
});

test('an avatar that stands 2 km out does not tremble', () => {
  const source = createFigure();
  dance(source, 1);
  source.position.set(2000.123, 3, -1999.456);
  const { game, watcher } = mirror(source, source);
  const hand = named(watcher.shown, 'Hand');
  const first = positionOf(hand);
  game.run(3000, undefined, () => expect(positionOf(hand).distanceTo(first)).toBeLessThan(1e-9));
  expect(gapBetween(hand, named(source, 'Hand'))).toBeLessThanOrEqual(0.001);
});

test('a bone that is too far from its parent is reported once, and the stream picks up again', () => {
  const source = createFigure();
  const { game, sender, watcher } = mirror(source, source);
  game.run(300, () => (named(source, 'Hips').position.x = 1e7));
  named(source, 'Hips').position.x = 0;
  source.position.x = 2;
  game.settle();
  expect(sender.errors.map(({ code }) => code)).toEqual(['unsendable-pose']);
  expect(watcher.shown.position.x).toBeCloseTo(2, 2);
});

test.each([0, 500_000])('physics at 60 Hz under a 72 Hz display is smooth, with steps stamped from %d', (epochMs) => {
  const game = createGame();
  const source = createFigure();
  const [sender, watcher] = [game.join(), game.join(source)];
  sender.publish(source);
  sender.update = () => {
    const stepMs = Math.floor(game.nowMs / FRAME_MS) * FRAME_MS;
    source.position.x = 0.005 * stepMs;
    sender.sync.apply();
    sender.sync.capture(stepMs + epochMs);
  };
  game.run(4000, undefined, undefined, 1000 / 72);
  let last = watcher.shown.position.x;
  const check = () => {
    expect(Math.abs((watcher.shown.position.x - last) * 72 - 5)).toBeLessThan(0.5);
    last = watcher.shown.position.x;
  };
  game.run(2000, undefined, check, 1000 / 72);
});

describe('a tree that changes', () => {
  test.each([
    [20, undefined],
    [20, 200],
    [80, undefined],
  ])('does not make the avatar hitch on other screens (latency %d, fixed delay %s)', (latencyMs, delayMs) => {
    const game = createGame({ ordered: true, conditions: { latencyMs } });
    const source = createFigure();
    const watcher = game.join(createFigure(), { delayMs });
    game.join().publish(source);
    const walk = () => (source.position.x += 0.05);
    game.run(3000, walk);
    named(source, 'Hand').add(createStick('Sword', 1));
    let last = watcher.shown.position.x;
    game.run(1000, walk, () => {
      expect(Math.abs(watcher.shown.position.x - last - 0.05)).toBeLessThan(0.01);
      last = watcher.shown.position.x;
    });
    expect(watcher.avatar.unmatched).toEqual(['Sword']);
  });

  test('gets eight new rigs at once and then one a second, and none for masked nodes', () => {
    const source = createFigure();
    const effects = hang(source, new Group(), 'Effects');
    const { game, me } = mirror(source, source, { mask: ['Effects'] });
    const rigsWhile = (change: () => unknown) => {
      const rigs = new Set([me.rig]);
      game.run(10_000);
      game.run(3500, change, () => rigs.add(me.rig));
      return rigs.size - 1;
    };
    expect(rigsWhile(() => effects.add(new Group()))).toBe(0);
    expect(rigsWhile(() => source.add(new Group()))).toBe(8 + 3);
  });
});

test('an object may have 1,024 nodes, and one more is refused in words, at publish or later', () => {
  const source = new Group();
  for (let index = 1; index < 1024; index++) source.add(new Group());
  const { game, sender, watcher } = mirror(source, source, { visibility: false });
  source.add(new Group());
  source.position.x = 1;
  game.settle();
  expect(watcher.shown.position.x).toBeCloseTo(1, 2);
  expect(sender.errors.map(({ code }) => code)).toEqual(['unsendable-rig']);
  expect(() => sender.publish(source.clone())).toThrow(/1025 nodes.*mask/);
});

test("a shown bone's Euler angles are right whenever the game reads or writes them", () => {
  const source = createFigure();
  const { game, watcher, me } = mirror(source, source);
  const { shown } = watcher;
  const turnAll = (angle: number) => {
    for (const name of ['Arm', 'Leg', 'Head', 'Spine']) named(source, name).rotation.set(angle, 0.2, 0);
    game.settle();
  };
  turnAll(0.5);
  expect(named(shown, 'Arm').rotation.x).toBeCloseTo(0.5, 2);
  expect(new Euler().copy(named(shown, 'Leg').rotation).y).toBeCloseTo(0.2, 2);
  named(shown, 'Head').rotation.y = 0;
  expect(named(shown, 'Head').quaternion.x).toBeCloseTo(Math.sin(0.25), 2);
  turnAll(1);
  expect(named(shown, 'Arm').rotation.x).toBeCloseTo(1, 2);
  me.unpublish();
  game.settle();
  expect(Object.getOwnPropertyDescriptor(named(shown, 'Spine').rotation, '_x')!.value).toBeCloseTo(1, 2);
});
