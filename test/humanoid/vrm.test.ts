import { VRM, VRMExpression, VRMExpressionManager, VRMHumanoid, VRMUtils } from '@pixiv/three-vrm';
import { adaptHumanoid } from 'posewire/humanoid';
import { adaptVrm } from 'posewire/vrm';
import { Quaternion } from 'three';
import { describe, expect, test } from 'vitest';
import { importVersions } from '../release/release.js';
import { mirror, positionOf } from '../support/three-game.js';
import { named } from '../support/three-models.js';
import { connectPages } from '../support/two-pages.js';
import { createHumanoid, facingGap, lively, pointingGap, type Traits } from './figures.js';

const { released, today } = await importVersions('posewire', 'posewire/vrm');

/** A figure as a VRM. It is posed through its raw bones, from which its normalised ones are then worked out. */
function createVrm(version: '0' | '1', traits: Traits = {}) {
  const heading = version === '0' ? Math.PI : 0;
  const figure = createHumanoid({ names: 'vroid', axes: 'world', size: 0.85, heading, ...traits });
  const humanoid = new VRMHumanoid(Object.fromEntries([...figure.bones].map(([bone, node]) => [bone, { node }])));
  figure.model.add(humanoid.normalizedHumanBonesRoot);
  const expressionManager = new VRMExpressionManager();
  expressionManager.registerExpression(new VRMExpression('JawOpen'));
  const vrm = new VRM({ scene: figure.model, humanoid, expressionManager, meta: { metaVersion: version } });
  VRMUtils.rotateVRM0(vrm);
  const facing = new Quaternion(0, Number(version === '0'), 0, Number(version === '1'));
  const strike = (turnFor) => {
    for (const bone of figure.bones.keys()) {
      humanoid.getNormalizedBoneNode(bone).quaternion.copy(facing).multiply(turnFor(bone)).multiply(facing);
    }
  };
  return { ...figure, vrm, strike };
}

const OTHER: Traits = {
  names: 'unreal5',
  axes: 'x',
  pose: 'A',
  unit: 0.01,
  shapes: { Face: ['jawOpen', 'cheekPuff'] },
};

/** Two pages, each of its own version, and a pose that goes from one to the other. */
function showAcross([from, source], [to, shown]) {
  const adapt = (version, { vrm, model }) => (vrm ? version.adaptVrm(vrm) : adaptHumanoid(model));
  const { run, errors } = connectPages(from, adapt(from, source), to, adapt(to, shown));
  source.model.position.set(2, 0, 1);
  source.strike(lively(1));
  run();
  for (const { vrm } of [source, shown]) vrm?.update(0);
  return errors;
}

describe.each([released, today])("with a VRM on the $name version's page", (version) => {
  test.each(['0', '1'] as const)('a VRM %s and any other humanoid show each other', (kind) => {
    for (const vrmSends of [true, false]) {
      const ends = [
        [version, createVrm(kind)],
        [today, createHumanoid(OTHER)],
      ];
      const [from, to] = vrmSends ? ends : ends.reverse();
      expect(showAcross(from, to)).toEqual([]);
      expect(pointingGap(from[1], to[1])).toBeLessThan(6);
      expect(facingGap(from[1], to[1])).toBeLessThan(6);
      expect(positionOf(to[1].bones.get('hips')).y).toBeCloseTo(vrmSends ? 1 : 0.85, 2);
    }
  });

  test("it and today's VRM show each other", () => {
    for (const [from, to] of [
      [version, today],
      [today, version],
    ]) {
      const [source, shown] = [createVrm('0'), createVrm('1', { size: 1.2 })];
      expect(showAcross([from, source], [to, shown])).toEqual([]);
      expect(pointingGap(source, shown)).toBeLessThan(3);
    }
  });

  test('it shows a humanoid whose own bones have moved, and skips those', () => {
    const [source, shown] = [createHumanoid(OTHER), createVrm('1')];
    named(source.model, 'Hair').rotateX(1);
    const errors = showAcross([today, source], [version, shown]);
    expect(errors.map(({ code }) => code)).toEqual(version === released ? ['unmatched-bones'] : []);
    expect(pointingGap(source, shown)).toBeLessThan(6);
  });
});

test('a VRM that was modelled in an A-pose points as any other does, at either end', () => {
  for (const vrmSends of [true, false]) {
    const ends = [
      [today, createVrm('1', { pose: 'A' })],
      [today, createHumanoid()],
    ];
    const [from, to] = vrmSends ? ends : ends.reverse();
    showAcross(from, to);
    expect(pointingGap(from[1], to[1])).toBeLessThan(3);
  }
});

test("ARKit's shapes reach a VRM's expressions, or its meshes where it has none, and come back", () => {
  const create = () => [
    createHumanoid(OTHER).model,
    createVrm('1', { shapes: { Face: ['CheekPuff', 'Fcl_Joy'] } }).vrm,
  ];
  const faceOf = (model) => named<any>(model, 'Face').morphTargetInfluences;

  const [source, shown] = create();
  faceOf(source).splice(0, 2, 0.5, 0.25);
  mirror(adaptHumanoid(source), () => adaptVrm(shown));
  expect([shown.expressionManager.getValue('JawOpen'), faceOf(shown.scene)]).toEqual([0.5, [0.25, 0]]);

  const [other, vrm] = create();
  vrm.expressionManager.setValue('JawOpen', 0.75);
  faceOf(vrm.scene)[0] = 1;
  mirror(adaptVrm(vrm), () => adaptHumanoid(other));
  expect(faceOf(other)).toEqual([0.75, 1]);
});

test.each(['0', '1'] as const)("adaptHumanoid on a VRM %s's scene shows a pose that vrm.update keeps", (version) => {
  const [source, shown] = [createHumanoid(OTHER), createVrm(version, { axes: 'random' })];
  source.strike(lively(1));
  mirror(adaptHumanoid(source.model), () => adaptHumanoid(shown.model));
  shown.vrm.update(0);
  expect(facingGap(source, shown)).toBeLessThan(2);
  expect(positionOf(shown.bones.get('hips')).y).toBeCloseTo(0.85, 1);
});
