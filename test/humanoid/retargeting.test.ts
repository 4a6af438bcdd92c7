import { AnimationMixer, Bone, Euler, Group, Quaternion } from 'three';
import { describe, expect, test } from 'vitest';
import { lengthsOf, stretchOf, watchSoles } from '../../bench/humanoid/likeness.js';
import { loadMannequin } from '../../fixtures/index.js';
import { findBones } from '../../src/humanoid/bone-finder.js';
import { createPoseCopier, isHumanoid } from '../../src/humanoid/index.js';
import { hang, named } from '../support/three-models.js';
import { CONVENTIONS } from './conventions.js';
import { createHumanoid, facingGap, lively, pointingGap, type Traits } from './figures.js';

const namesOf = (bones) => Object.fromEntries([...bones].map(([bone, node]) => [bone, node.name]));

describe('finding bones', () => {
  test.each(Object.keys(CONVENTIONS))('knows the names of %s', (names) => {
    const { model, bones } = createHumanoid({ names });
    expect(namesOf(findBones(model))).toEqual(namesOf(bones));
  });

  test('passes over IK bones, controls, meshes and the copies that the FBX loader nests', () => {
    const { model, bones } = createHumanoid({ names: 'unreal4' });
    const decoys = ['ik_hand_l', 'ik_foot_root', 'hand_l_target', 'head_end'].map((name) =>
      hang(undefined, new Bone(), name),
    );
    model.children.unshift(
      ...[...decoys, hang(undefined, new Group(), 'Head')].map((node) => Object.assign(node, { parent: model })),
    );
    const finger = named(model, 'index_01_l');
    hang(finger, new Bone(), 'index_01_l').add(finger.children[0]);
    expect(namesOf(findBones(model))).toEqual(namesOf(bones));
  });

  test("takes a Rigify export's deforming bones, and not its controls", () => {
    const { model, bones } = createHumanoid({ names: 'rigify', isLoose: true });
    for (const name of ['hips', 'chest', 'neck', 'head', 'ORG-handL', 'hand_fkL']) hang(model, new Bone(), name);
    expect(namesOf(findBones(model))).toEqual(namesOf(bones));
  });

  test('finds none in a snake', () => {
    const snake = new Group().add(...['head', 'spine', 'tail'].map((name) => hang(undefined, new Bone(), name)));
    expect(isHumanoid(snake)).toBe(false);
  });
});

const KINDS: Record<string, Traits> = {
  'a Mixamo rig in centimetres': { unit: 0.01, axes: 'world' },
  'an A-pose': { names: 'readyPlayerMe', pose: 'A', legs: [0.45, 0.44, 0.13] },
  'a Z-up armature with five spine bones': {
    names: 'unreal5',
    axes: 'x',
    pose: 'A',
    unit: 0.01,
    armatureTurn: [-Math.PI / 2, 0, 0],
  },
  'random axes, facing backwards': { names: 'vroid', axes: 'random', heading: Math.PI, size: 0.8 },
  'a quantised child with short legs': {
    names: 'characterCreator',
    skin: 'quantised',
    size: 0.6,
    legs: [0.2, 0.3, 0.1],
    heading: 0.7,
  },
  'loose feet and shoulders': { names: 'rigify', isLoose: true, pose: 'A' },
  'one spine bone and no fingers': { names: 'blender', size: 1.4 },
  'a BVH skeleton': { names: 'biovision', axes: 'world', skin: 'none' },
  'no skin, in an A-pose': { names: 'unreal4', axes: 'x', pose: 'A', skin: 'none' },
  'bind matrices that were never worked out': { names: 'biped', skin: 'identity' },
};

describe.each(Object.entries(KINDS))('%s', (_, traits) => {
  test.each(['at rest', 'in mid-clip'])('shows, and is shown by, every other kind when met %s', (when) => {
    for (const [kind, other] of Object.entries(KINDS)) {
      const [source, shown] = [createHumanoid(traits), createHumanoid(other)];
      shown.model.updateMatrixWorld();
      const lengths = lengthsOf(shown);
      if (when === 'in mid-clip') for (const [at, figure] of [source, shown].entries()) figure.strike(lively(5 + at));
      const copier = createPoseCopier({ model: source.model }, { model: shown.model });
      source.strike(lively(1));
      copier.copy();
      expect(pointingGap(source, shown), kind).toBeLessThan(0.5);
      expect(facingGap(source, shown), kind).toBeLessThan(3);
      expect(stretchOf(shown, lengths), kind).toBeLessThan(1e-4);
    }
  });

  test('keeps its soles on the floor, upright or in a crouch', () => {
    const source = createHumanoid();
    const shown = createHumanoid(traits);
    const copier = createPoseCopier({ model: source.model }, { model: shown.model });
    const toes = { model: new Group(), bones: shown.bones };
    for (const bend of [0, 1.1]) {
      const pitches = { UpperLeg: -bend, LowerLeg: 2 * bend, Foot: -bend };
      const turnFor = (bone) => new Quaternion().setFromEuler(new Euler(pitches[bone.replace(/left|right/, '')] ?? 0));
      source.strike(turnFor, source.model.position.clone().setY(0.86 * (Math.cos(bend) - 1)));
      copier.copy();
      shown.model.updateMatrixWorld();
      // The toes' joint stands 2 cm up, at full size.
      expect(Math.abs(watchSoles(toes)() - 0.02 * (traits.size ?? 1))).toBeLessThan(0.005);
    }
  });
});

test("follows a palm that the sender's metacarpals have cupped", () => {
  const [source, shown] = [createHumanoid({ names: 'unreal5', axes: 'world' }), createHumanoid()];
  const copier = createPoseCopier({ model: source.model }, { model: shown.model });
  named(source.model, 'pinky_metacarpal_l').rotateZ(-0.4);
  copier.copy();
  expect(pointingGap(source, shown)).toBeLessThan(0.5);
});

test('keeps proportions that the game gave a model after its skin was bound', () => {
  const [source, shown] = [createHumanoid(), createHumanoid()];
  for (const side of ['left', 'right']) shown.bones.get(`${side}LowerLeg`)!.position.multiplyScalar(1.5);
  createPoseCopier({ model: source.model }, { model: shown.model }).copy();
  shown.model.updateMatrixWorld();
  expect(shown.bones.get('hips')!.position.y).toBeCloseTo(1.22, 3);
});

test("shows the mannequin's run on a model with other proportions", async () => {
  const [{ scene, animations }, shown] = [await loadMannequin(), createHumanoid(KINDS['an A-pose'])];
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(animations.find(({ name }) => name === 'run')!).play();
  mixer.setTime(0.2);
  const copier = createPoseCopier({ model: scene }, { model: shown.model });
  for (const seconds of [0, 0.3, 0.6]) {
    mixer.setTime(seconds);
    copier.copy();
    expect(pointingGap({ model: scene, bones: findBones(scene) }, shown)).toBeLessThan(1);
  }
});
