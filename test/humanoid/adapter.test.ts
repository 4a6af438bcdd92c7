import { createPoseSync } from 'posewire';
import { adaptHumanoid } from 'posewire/humanoid';
import { createRecorder, createReplay } from 'posewire/replay';
import { AnimationMixer, Bone, Group, type Object3D, Quaternion, Vector3 } from 'three';
import { describe, expect, test } from 'vitest';
import { lengthsOf, stretchOf } from '../../bench/humanoid/likeness.js';
import { loadMannequin } from '../../fixtures/index.js';
import { findBones } from '../../src/humanoid/bone-finder.js';
import { findHumanoidBones } from '../../src/humanoid/index.js';
import { angleBetween, createGame, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createStick, dance, hang, named } from '../support/three-models.js';
import { createHumanoid, facingGap, lively, pointingGap, type Traits } from './figures.js';

const UNREAL: Traits = { names: 'unreal5', axes: 'x', pose: 'A', unit: 0.01, armatureTurn: [-Math.PI / 2, 0, 0] };
const CHILD: Traits = { names: 'readyPlayerMe', axes: 'random', size: 0.6, heading: Math.PI, skin: 'quantised' };

function show(from: Traits, to: Traits, options?: object) {
  const [source, shown] = [createHumanoid(from), createHumanoid(to)];
  return { source, shown, ...mirror(adaptHumanoid(source.model), () => adaptHumanoid(shown.model), options) };
}

/** The furthest that any vertex of one model is from the other's. */
function vertexGap(a: Object3D, b: Object3D) {
  const [ones, others] = [a, b].map((model) => {
    model.updateMatrixWorld(true);
    return model
      .getObjectsByProperty('isMesh', true)
      .flatMap((mesh: any) =>
        Array.from({ length: mesh.geometry.attributes.position.count }, (_, at) =>
          mesh.getVertexPosition(at, new Vector3()).applyMatrix4(mesh.matrixWorld),
        ),
      );
  });
  return Math.max(...ones!.map((vertex, at) => vertex.distanceTo(others![at]!)));
}

describe('another model', () => {
  test.each([
    [UNREAL, CHILD],
    [CHILD, UNREAL],
  ])('takes the pose, the place and the facing, and keeps its lengths', (from, to) => {
    const { source, shown, game, watcher } = show(from, to);
    const own = createHumanoid(to);
    own.model.updateMatrixWorld();
    source.model.position.set(3, 0, -2);
    source.model.rotation.y = 0.7;
    source.strike(lively(1));
    // Moving a node that the other lacks must not be reported.
    named(source.model, 'Hair').rotateX(1);
    game.settle();
    expect(pointingGap(source, shown)).toBeLessThan(3);
    expect(facingGap(source, shown)).toBeLessThan(2);
    expect(stretchOf(shown, lengthsOf(own))).toBeLessThan(1e-4);
    expect(gapBetween(source.model, shown.model)).toBeLessThan(0.001);
    expect([watcher.errors, watcher.avatar.unmatched]).toEqual([[], []]);
  });

  test.each([
    ['before', 'scale'],
    ['after', 'scale'],
    ['after', 'parent'],
  ])('stays its own size when one in centimetres is scaled %s adapting, by its %s', (when, how) => {
    const inCentimetres = () => {
      const { model, bones } = createHumanoid({ size: 100 });
      const outer = how === 'parent' ? new Group().add(model) : model;
      if (when === 'after') adaptHumanoid(model);
      outer.scale.setScalar(0.01);
      return { model: adaptHumanoid(model), bones };
    };
    const inMetres = () => createHumanoid({ names: 'unity', size: 0.5 });
    for (const [source, shown, height] of [
      [inCentimetres(), inMetres(), 0.5],
      [inMetres(), inCentimetres(), 1],
    ] as const) {
      mirror(adaptHumanoid(source.model), () => adaptHumanoid(shown.model));
      expect(positionOf(shown.bones.get('hips')!).y).toBeCloseTo(height, 2);
    }
  });

  test('grows when the sender does, and stands up when the sender stands a Z-up root up', () => {
    const [source, shown] = [createHumanoid(), createHumanoid(CHILD)];
    const lying = new Group().add(source.model.rotateX(Math.PI / 2));
    const { game } = mirror(adaptHumanoid(lying.rotateX(-Math.PI / 2)), () => adaptHumanoid(shown.model));
    lying.scale.setScalar(2);
    game.settle();
    expect(positionOf(shown.bones.get('hips')!).distanceTo(new Vector3(0, 1.2, 0))).toBeLessThan(0.005);
  });

  test.each([0.01, 1])('stands on the floor when either object has its origin at the waist (unit %f)', (unit) => {
    for (const wrapsSender of [true, false]) {
      const [source, shown] = [createHumanoid({ unit }), createHumanoid({ names: 'unity', size: 0.5, unit })];
      const inCapsule = ({ model }, wraps) => (wraps ? new Group().add(model.translateY(-0.9)).translateY(0.9) : model);
      mirror(adaptHumanoid(inCapsule(source, wrapsSender)), () => adaptHumanoid(inCapsule(shown, !wrapsSender)));
      expect(positionOf(shown.bones.get('hips')!).y).toBeCloseTo(0.5, 2);
    }
  });

  test('is a copy of the same file, if the game has given it other lengths', () => {
    const [source, shown] = [createHumanoid(), createHumanoid()];
    for (const side of ['left', 'right']) shown.bones.get(`${side}UpperLeg`)!.scale.setScalar(1.25);
    shown.model.updateMatrixWorld();
    const lengths = lengthsOf(shown);
    mirror(adaptHumanoid(source.model), () => adaptHumanoid(shown.model));
    shown.model.updateMatrixWorld();
    expect(stretchOf(shown, lengths)).toBeLessThan(1e-4);
    expect(Math.abs(positionOf(shown.bones.get('leftToes')!).y)).toBeLessThan(0.03);
  });

  test('may be the skinned mesh itself, with bones that the skin has no matrices for', () => {
    const [source, shown] = [createHumanoid(UNREAL), createHumanoid({ pose: 'A' })];
    const mesh = named<any>(shown.model, 'Body').add(named(shown.model, 'Armature'));
    for (const bone of ['leftShoulder', 'rightToes']) {
      mesh.skeleton.boneInverses[mesh.skeleton.bones.indexOf(shown.bones.get(bone))].identity();
    }
    shown.bones.get('head')!.rotateY(1.2);
    source.strike(lively(1));
    mirror(adaptHumanoid(source.model), () => adaptHumanoid(mesh));
    expect(facingGap(source, shown)).toBeLessThan(2);
  });

  test('may be wrapped in a group at either end', () => {
    for (const wrapsSender of [true, false]) {
      const [source, shown] = [createHumanoid(UNREAL), createHumanoid(CHILD)];
      const wrap = (model, wraps) => (wraps ? new Group().add(adaptHumanoid(model)) : adaptHumanoid(model));
      const { game, watcher } = mirror(wrap(source.model, wrapsSender), () => wrap(shown.model, !wrapsSender));
      source.strike(lively(2));
      game.settle();
      expect(pointingGap(source, shown)).toBeLessThan(3);
      expect(watcher.errors).toEqual([]);
    }
  });
});

describe('the same model', () => {
  const shapes = { Face: ['smile', 'blink'], Teeth: ['smile'] };
  test.each([UNREAL, CHILD, { names: 'rigify', isLoose: true }, { names: 'unreal4', axes: 'x' }] as Traits[])(
    'has every vertex within maxError, whatever moves (%o)',
    (traits) => {
      const { source, shown, game, watcher } = show({ ...traits, shapes }, { ...traits, shapes });
      const swords = [source, shown].map(({ bones }) =>
        hang(bones.get('leftHand'), createStick('Sword', 1, traits.unit), 'Sword'),
      );
      dance(source.model, 1);
      swords[0]!.rotateX(1);
      source.bones.get('leftLowerArm')!.position.multiplyScalar(1.2);
      source.bones.get('head')!.scale.multiplyScalar(1.5);
      named<any>(source.model, 'Face').morphTargetInfluences.fill(0.7);
      named(source.model, 'Teeth').visible = false;
      game.run(3000);
      expect(vertexGap(source.model, shown.model)).toBeLessThan(0.001);
      expect([named(shown.model, 'Teeth').visible, watcher.errors]).toEqual([false, []]);
    },
  );

  test('travels as the 55 standard bones alone until something else moves', () => {
    const [source, shown] = [createHumanoid(UNREAL), createHumanoid(UNREAL)];
    dance(shown.model, 3);
    source.model.scale.setScalar(1.3);
    const { game, me } = mirror(adaptHumanoid(source.model), () => adaptHumanoid(shown.model));
    source.strike(lively(1));
    game.settle();
    expect(me.rig.boneCount).toBe(56);
    expect(vertexGap(source.model, shown.model)).toBeLessThan(0.001);
    named(source.model, 'lowerarm_twist_01_l').rotateX(1);
    game.settle();
    expect(me.rig.boneCount).toBeGreaterThan(56);
    expect(vertexGap(source.model, shown.model)).toBeLessThan(0.001);
  });

  test('is read the same whichever pose it was adapted in', () => {
    const rests = [0, 4].map((seconds) => {
      const { model, strike } = createHumanoid(UNREAL);
      if (seconds) strike(lively(seconds));
      // Clips move joints as well as turning them.
      if (seconds) named(model, 'hand_l').position.y += 3;
      adaptHumanoid(model);
      strike(lively(1));
      const { rest, weights } = createGame().join().publish(model).rig;
      return {
        weights: weights.map((name) => name.replace(/\d\.\d+/g, (value) => Number(value).toFixed(4))),
        rest: [...rest].map((value) => Math.round(1e4 * value) + 0),
      };
    });
    expect(rests[1]).toEqual(rests[0]);
  });
});

test('blend shapes go by name, however it is spelt, to every mesh that has it', () => {
  const { source, shown, game } = show(
    { shapes: { Face: ['blendShape1.eyeBlink_L', 'JawOpen', 'frown'] } },
    { ...CHILD, shapes: { Face: ['own', 'jawOpen', 'eyeBlinkLeft'], Teeth: ['jawOpen'] } },
  );
  const weightsOf = ({ model }, name) => named<any>(model, name).morphTargetInfluences;
  weightsOf(shown, 'Face')[0] = 0.125;
  weightsOf(source, 'Face').splice(0, 3, 0.25, 0.5, 1);
  game.settle();
  expect([weightsOf(shown, 'Face'), weightsOf(shown, 'Teeth')]).toEqual([[0.125, 0.5, 0.25], [0.5]]);
});

describe('masks', () => {
  test.each([[['leftUpperLeg']], [['LeftUpLeg']], [(node) => /^Left(UpLeg|Leg|Foot)/.test(node.name)]])(
    'leave a leg to the receiver by %s',
    (mask) => {
      const { source, shown, game, watcher } = show(UNREAL, CHILD);
      watcher.avatar.setMask(mask);
      shown.bones.get('leftLowerLeg')!.rotation.x = 1.5;
      source.strike(lively(1));
      game.settle();
      expect(shown.bones.get('leftLowerLeg')!.rotation.x).toBe(1.5);
      expect(shown.frameOf('rightFoot').angleTo(source.frameOf('rightFoot'))).toBeLessThan(0.03);
    },
  );

  test('keep bones, and a moving node of its own, from being sent', () => {
    const { source, game, me, watcher } = show(UNREAL, CHILD, { mask: ['hand_l', 'Hair'] });
    named(source.model, 'Hair').rotateX(1);
    game.settle();
    expect([me.rig.boneCount, me.rig.names.includes('leftHand'), watcher.errors]).toEqual([40, false, []]);
  });

  test("leave a mesh's blend shapes to the receiver", () => {
    const shapes = { Face: ['smile'], Teeth: ['smile'] };
    const { source, shown, game, watcher } = show({ shapes }, { ...CHILD, shapes });
    watcher.avatar.setMask(['Teeth']);
    for (const name of ['Face', 'Teeth']) named<any>(source.model, name).morphTargetInfluences[0] = 1;
    game.settle();
    expect(['Face', 'Teeth'].map((name) => named<any>(shown.model, name).morphTargetInfluences[0])).toEqual([1, 0]);
  });

  test('keep a shrunken head to the first-person screen', () => {
    const { source, shown, game } = show(UNREAL, UNREAL, { unscaled: ['head'] });
    source.bones.get('head')!.scale.setScalar(0);
    source.strike(lively(1));
    game.settle();
    source.bones.get('head')!.scale.setScalar(1);
    expect(vertexGap(source.model, shown.model)).toBeLessThan(0.001);
  });
});

test.each(['hand_l', 'socket'])("a prop that hangs on %s stays in another model's hand, at its own size", (holder) => {
  const [source, shown] = [createHumanoid(UNREAL), createHumanoid(CHILD)];
  hang(source.bones.get('leftHand'), new Bone(), 'socket');
  const { game, sender, watcher } = mirror(adaptHumanoid(source.model), (avatar) =>
    avatar.meta.isProp ? createStick('Wand', 0.3) : adaptHumanoid(shown.model),
  );
  const wand = createStick('Wand', 0.3);
  wand.scale.setScalar(100);
  named(source.model, holder).add(wand);
  const { id } = sender.publish(wand, { meta: { isProp: true } });
  source.strike(lively(1));
  named(source.model, 'pinky_metacarpal_l').rotateY(0.3);
  game.settle();
  const shownWand = watcher.sync.avatars.get(id)!.object!;
  expect(gapBetween(shownWand, shown.bones.get('leftHand')!)).toBeLessThan(0.002);
  expect(angleBetween(shownWand, wand)).toBeLessThan(0.02);
  expect(shownWand.getWorldScale(new Vector3()).x).toBeCloseTo(1, 3);
});

test('a recording plays on any other model', () => {
  const { source, game, watcher } = show(UNREAL, UNREAL);
  const chunks: Uint8Array[] = [];
  const recorder = createRecorder(watcher.sync.room, { write: (chunk) => chunks.push(chunk) });
  source.strike(lively(1));
  game.run(1500);
  const shown = createHumanoid(CHILD);
  recorder.stop();
  const room = createReplay(Buffer.concat(chunks));
  const sync = createPoseSync({ room, clock: () => game.nowMs, spawn: () => adaptHumanoid(shown.model) });
  game.run(1200, () => sync.update());
  expect(pointingGap(source, shown)).toBeLessThan(3);
});

describe('bones that cannot be found', () => {
  const nameless = () => {
    const figure = createHumanoid();
    figure.bones.get('leftHand')!.name = 'J:7';
    figure.bones.get('head')!.name = 'J8';
    return figure;
  };

  test('are named in the error', () => {
    expect(() => adaptHumanoid(nameless().model)).toThrow(/known as head, leftHand: name them with the bones option/);
  });

  test('are not blamed when the hips themselves were given', () => {
    expect(() => adaptHumanoid(createHumanoid().bones.get('hips')!)).toThrow(/is a bone: give an object that holds/);
  });

  test('can be given by name or as nodes', () => {
    const [source, shown] = [createHumanoid(CHILD), nameless()];
    const bones = { leftHand: 'J.7', head: shown.bones.get('head') };
    source.strike(lively(1));
    mirror(adaptHumanoid(source.model), () => adaptHumanoid(shown.model, { bones }));
    expect(facingGap(source, shown)).toBeLessThan(2);
  });

  test.each([
    [{ bones: { Hips: 'mixamorigHips' } }, /"Hips", which is not a standard bone/],
    [{ bones: { hips: 'Pelvis' } }, /bones.hips is "Pelvis", and the model has no such node/],
    [{ bones: { hips: 'J8', head: 'J8' } }, /bones.head and bones.hips are both "J8"/],
    [{ bones: new Map() }, /bones must be an object/],
    [{ bone: {} }, /no option "bone"/],
  ])('and other mistakes are refused in words: %o', (options, message) => {
    expect(() => adaptHumanoid(nameless().model, options)).toThrow(message);
  });
});

describe('without the adapter', () => {
  test.each([
    ['other axes', { axes: 'world' }, 'different-skeleton'],
    ['other units', { unit: 0.01 }, 'different-skeleton'],
    ['other lengths', { size: 0.7 }, 'different-skeleton'],
    ['other names', UNREAL, 'unmatched-bones'],
  ] as const)('a skeleton with %s gives one error that points to it', (_, traits, code) => {
    const source = createHumanoid();
    const { game, watcher } = mirror(source.model, createHumanoid(traits).model);
    source.bones.get('head')!.scale.setScalar(2);
    game.run(3000, () => dance(source.model, game.nowMs / 1000));
    expect(watcher.errors.map((error) => [error.code, /adaptHumanoid/.test(error.message)])).toEqual([[code, true]]);
  });

  test('at one end only, so does any model', () => {
    for (const adaptsSender of [true, false]) {
      const adapt = (adapts) => (adapts ? adaptHumanoid : (model) => model)(createHumanoid().model);
      const { watcher } = mirror(adapt(adaptsSender), () => adapt(!adaptsSender));
      expect(watcher.errors.map(({ message }) => message)).toEqual([expect.stringContaining('at both ends')]);
    }
  });

  test('the same skeleton in another pose gives none', () => {
    const source = createHumanoid();
    source.strike(lively(1), new Vector3(2, -0.5, 1));
    source.bones.get('hips')!.quaternion.copy(new Quaternion(1, 0, 0, 0));
    expect(mirror(source.model, createHumanoid({ pose: 'A' }).model).watcher.errors).toEqual([]);
  });
});

test("a mixer's clips play on another model", async () => {
  const { scene, animations } = await loadMannequin();
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(animations.find(({ name }) => name === 'walk')!).play();
  const shown = createHumanoid(CHILD);
  const { game, watcher } = mirror(adaptHumanoid(scene), () => adaptHumanoid(shown.model), { mixer });
  game.run(3000, () => mixer.setTime(game.nowMs / 1000));
  mixer.setTime(watcher.avatar.timeMs / 1000);
  expect(pointingGap({ model: scene, bones: findHumanoidBones(scene) }, shown)).toBeLessThan(4);
  expect(watcher.errors).toEqual([]);
});

test('adapting a model again is harmless, and refuses bones that it would have to ignore', () => {
  const { model, bones } = createHumanoid({});
  const head = bones.get('head')!.name;
  adaptHumanoid(model, { bones: { head } });
  expect([adaptHumanoid(model), adaptHumanoid(model, { bones: { head } })]).toEqual([model, model]);
  expect(() => adaptHumanoid(model, { bones: { head, neck: null } })).toThrow('is adapted already, with other bones');
});

test('the thigh is the lower of two bones that are both named for the hip', () => {
  const boneOf = (name: string) => Object.assign(new Bone(), { name });
  const hips = boneOf('Hips');
  const model = new Group().add(hips);
  for (const leg of ['LHipJoint LeftHip LeftKnee LeftAnkle', 'RHipJoint RightHip RightKnee RightAnkle']) {
    const chain = [hips, ...leg.split(' ').map(boneOf)];
    chain.slice(1).forEach((bone, at) => chain[at]!.add(bone));
  }
  const bones = findBones(model);
  expect([bones.get('leftUpperLeg')!.name, bones.get('rightUpperLeg')!.name]).toEqual(['LeftHip', 'RightHip']);
});
