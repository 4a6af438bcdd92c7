import { adaptVrm } from 'posewire/vrm';
import { MathUtils, Quaternion } from 'three';
import { expect, test } from 'vitest';
import { mirror } from '../support/three-game.js';
import { faceOf, loadVrm } from './vrm-file.js';

async function mirrorFiles(from, to) {
  const [source, shown] = await Promise.all([loadVrm(from), loadVrm(to)]);
  const { game, watcher } = mirror(adaptVrm(source), () => adaptVrm(shown));
  const settle = () =>
    game.run(
      700,
      () => source.update(1 / 60),
      () => shown.update(1 / 60),
    );
  return { source, shown, settle, errors: watcher.errors };
}

const eyeDegrees = (vrm) =>
  MathUtils.radToDeg(vrm.humanoid.getRawBoneNode('leftEye').quaternion.angleTo(new Quaternion()));

test.each([
  ['1', '1', { happy: 0.25, blink: 0.75, aa: 1, smirk: 0.5 }],
  ['0', '1', { happy: 0.25, blink: 0.75, aa: 1, smirk: 0.5 }],
  ['1', '0', { happy: 0.25, blink: 1, aa: 0.75, smirk: 0.5 }],
])("a loaded VRM %s moves the face of a VRM %s, by that model's own rules", async (from, to, face) => {
  const { source, shown, settle, errors } = await mirrorFiles({ version: from }, { version: to });
  const weights = { happy: 0.25, blink: 1, aa: 0.75, smirk: 0.5 };
  for (const [name, weight] of Object.entries(weights)) source.expressionManager.setValue(name, weight);
  settle();
  expect(faceOf(shown)).toMatchObject(face);
  source.expressionManager.resetValues();
  settle();
  expect([Math.max(...Object.values(faceOf(shown))), errors]).toEqual([0, []]);
});

test.each([
  ['1', 'expression', '1', 'bone'],
  ['1', 'bone', '1', 'bone'],
  ['0', 'bone', '1', 'expression'],
  ['1', 'expression', '0', 'expression'],
  ['1', 'bone', '0', 'bone'],
])("a held gaze of a VRM %s by %s stays on a VRM %s by %s, as that model's own", async (from, by, version, gaze) => {
  const { source, shown, settle } = await mirrorFiles({ version: from, gaze: by, eyeDegrees: 10 }, { version, gaze });
  const twin = await loadVrm({ version, gaze });
  for (const yaw of [45, 0]) {
    source.lookAt.yaw = twin.lookAt.yaw = yaw;
    twin.update(0);
    settle();
    expect(eyeDegrees(twin) + faceOf(twin).lookLeft).toBeCloseTo(yaw && (gaze === 'bone' ? 22.5 : 0.5), 1);
    expect(Math.abs(eyeDegrees(shown) - eyeDegrees(twin))).toBeLessThan(1);
    expect(faceOf(shown)).toEqual(faceOf(twin));
  }
});
