import { toAnimationClip } from 'posewire/motion';
import { readRecording } from 'posewire/recording';
import { createRecorder } from 'posewire/replay';
import { AnimationMixer, Euler, Group, Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { XRHandModelFactory } from 'three/addons/webxr/XRHandModelFactory.js';
import { describe, expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createHandMesh, createTrackedHand, trackHand } from '../../bench/tracking/stand-ins.js';
import { JOINT_NAMES, JOINT_PARENTS } from '../../src/three/tree/hand-joints.js';
import { importVersions } from '../release/release.js';
import { angleBetween, gapBetween, mirror } from '../support/three-game.js';
import { createStick, named } from '../support/three-models.js';
import { connectPages } from '../support/two-pages.js';

const { released, today } = await importVersions('posewire');
const armature = createHandMesh();

/** Waves a hand and curls its fingers, which keep their lengths. */
function wave(hand, seconds: number) {
  const matrices: Matrix4[] = [];
  const places = JOINT_NAMES.map((name, at) => {
    const swing = Math.sin(3 * seconds + at / 5);
    const offset = at
      ? new Vector3(name.endsWith('metacarpal') ? at / 300 : 0, 0, -0.03)
      : new Vector3(Math.sin(seconds) / 3, 1.2, swing / 9);
    const turn = new Quaternion().setFromEuler(
      at ? new Euler(/phalanx/.test(name) ? swing / 2 : 0) : new Euler(swing, seconds),
    );
    matrices.push(
      new Matrix4()
        .compose(offset, turn, new Vector3(1, 1, 1))
        .premultiply(matrices[JOINT_PARENTS[at]!] ?? new Matrix4()),
    );
    return [...offset.setFromMatrixPosition(matrices[at]!), ...turn.setFromRotationMatrix(matrices[at]!)];
  });
  trackHand(hand, places);
}

/** three's own set-up, with a loader that has the mesh at hand. */
function withModel(profile: 'mesh' | 'spheres') {
  const hand = createTrackedHand();
  const loader: any = { load: (_, onLoad) => onLoad({ scene: { children: [armature] } }) };
  hand.add(new XRHandModelFactory(loader).createHandModel(hand as any, profile));
  hand.dispatchEvent({ type: 'connected', data: { hand: {}, handedness: 'left' } } as never);
  return hand;
}

const HANDS: Record<string, () => Object3D> = {
  joints: createTrackedHand,
  'a copy of joints': () => clone(createTrackedHand()),
  'a mesh alone': () => new Group().add(new Group().add(clone(armature))),
  'joints and a mesh': () => withModel('mesh'),
  'joints and spheres': () => withModel('spheres'),
};

/** The furthest that anything which shows a hand's joints is from them, within 3 cm. */
function handGap(hand, shown) {
  // The first update has three's model copy the joints, and the second moves its bones.
  for (const _ of [0, 1]) shown.updateMatrixWorld(true);
  const gaps = JOINT_NAMES.flatMap((name, at) => {
    const nodes = [shown.joints?.[name], named(shown, name)].filter(Boolean);
    return (nodes.length > 0 ? nodes : [shown.children[at]]).map((node) =>
      Math.max(gapBetween(hand.joints[name], node), 0.03 * angleBetween(hand.joints[name], node)),
    );
  });
  return Math.max(...gaps);
}

function isDrawn(hand: Object3D) {
  let isVisible = true;
  (named(hand, 'wrist') ?? hand.children[0]).traverseAncestors(({ visible }) => (isVisible &&= visible));
  return isVisible;
}

/** One hand as the avatar, one in a group, and two with a head. */
const LAYOUTS = [
  (create) => [create()].map((hand) => [hand, hand]).at(0),
  (create) => [create()].map((hand) => [new Group().add(hand), hand]).at(0),
  (create) => [[create(), create()]].map((hands) => [new Group().add(new Group(), ...hands), ...hands]).at(0),
];

function expectShown(version, sent: string, showing: string, layouts = LAYOUTS) {
  for (const layout of layouts) {
    const [[source, ...hands], [object, ...shown]] = [layout(HANDS[sent]), layout(HANDS[showing])];
    const { run, errors, me } = connectPages(today, source, version, object);
    hands.forEach((hand, at) => wave(hand, 1 + at));
    run();
    hands.forEach((hand, at) => expect(handGap(hand, shown[at])).toBeLessThan(0.001));
    expect(me.rig.names.filter((name) => name === 'wrist')).toHaveLength(hands.length);
    hands[0].visible = false;
    run();
    expect([shown.map(isDrawn), errors]).toEqual([hands.map(({ visible }) => visible), []]);
  }
}

describe.each(['joints', 'joints and a mesh', 'joints and spheres'])('hands of %s', (sent) => {
  test.each(Object.keys(HANDS))('show on %s, with each joint sent once', (showing) =>
    expectShown(today, sent, showing),
  );
});

test.each([
  ['joints', 'joints'],
  ['joints', 'a copy of joints'],
  ['joints', 'joints and a mesh'],
  ['joints and a mesh', 'joints'],
  ['joints and a mesh', 'a mesh alone'],
  ['joints and a mesh', 'a copy of joints'],
  ['joints and spheres', 'joints and spheres'],
])('a released page shows hands of %s on %s', (sent, showing) => expectShown(released, sent, showing));

test('a released page shows a hand that is published by itself on its own copy of the same set-up', () =>
  expectShown(released, 'joints and a mesh', 'joints and a mesh', LAYOUTS.slice(0, 2)));

test("a released page's hands, with their doubled joints, still show", () => {
  const [[source, ...hands], [object, ...shown]] = [0, 1].map(() => LAYOUTS[2]!(HANDS['joints and a mesh']));
  hands.forEach((hand, at) => wave(hand, 1 + at));
  source.updateMatrixWorld();
  const { run, errors } = connectPages(released, source, today, object);
  run();
  expect([hands.every((hand, at) => handGap(hand, shown[at]) < 0.001), errors]).toEqual([true, []]);
});

test('a hand whose mesh is still loading is not reported', () => {
  const hand = createTrackedHand();
  hand.add(new XRHandModelFactory().createHandModel(hand as any, 'mesh'));
  expect(mirror(hand, () => clone(armature)).watcher.errors).toEqual([]);
});

test('two hands cost less than 60% of what the release sent for them, and no more with meshes', () => {
  const [before, now, withMeshes] = [
    [released, 'joints'],
    [today, 'joints'],
    [today, 'joints and a mesh'],
  ].map(([version, kind]) => {
    const [source, ...hands] = LAYOUTS[2]!(HANDS[kind]);
    const pose = (seconds) => hands.forEach((hand, at) => wave(hand, seconds + at));
    pose(1);
    const { run } = connectPages(version, source, version, LAYOUTS[2]!(HANDS[kind])[0]);
    run(10, pose);
    return run(60, pose);
  });
  expect(now).toBeLessThan(0.6 * before);
  expect(withMeshes).toBeLessThan(1.1 * now);
});

test("the bound reaches a hand mesh's vertices", () => {
  const [hand, shown] = [withModel('mesh'), HANDS['a mesh alone']!()];
  const { geometry } = named<any>(hand, 'handMeshNode');
  const large = geometry.clone().scale(8, 8, 8);
  for (const model of [hand, shown]) named<any>(model, 'handMeshNode').geometry = large;
  const { run } = connectPages(today, hand, today, shown);
  wave(hand, 2);
  run();
  hand.updateMatrixWorld();
  expect(worstVertexError(hand, shown)).toBeLessThan(0.001);
});

test('what hangs on a joint, or rides it, stays there, and a masked joint is not sent', () => {
  const [hands, shown] = [0, 1].map(() => [withModel('mesh'), withModel('mesh')]);
  const rings = [hands, shown].map(
    (pair) => pair![1]!.joints['ring-finger-phalanx-proximal']!.add(createStick('', 0.01)).children[0]!,
  );
  const { game, sender, watcher, me } = mirror(
    new Group().add(...hands!),
    ({ meta }) => (meta.isProp ? createStick('Pen', 0.1) : new Group().add(...shown!)),
    { mask: ['thumb-phalanx-distal'] },
  );
  const pen = createStick('Pen', 0.1);
  hands![0]!.joints['index-finger-tip']!.add(pen);
  const { id } = sender.publish(pen, { meta: { isProp: true } });
  hands!.forEach((hand, at) => wave(hand, 1 + at));
  rings[0]!.position.y = 0.02;
  game.settle();
  expect(gapBetween(rings[0]!, rings[1]!)).toBeLessThan(0.001);
  expect(gapBetween(pen, watcher.sync.avatars.get(id)!.object!)).toBeLessThan(0.002);
  expect(gapBetween(hands![0]!.joints['thumb-tip']!, shown![0]!.joints['thumb-tip']!)).toBeLessThan(0.001);
  expect([me.rig.names.includes('thumb-phalanx-distal'), watcher.errors]).toEqual([false, []]);
});

test("a recorded hand's clip plays on a hand mesh", () => {
  const [hand, mesh] = [createTrackedHand(), HANDS['a mesh alone']!()];
  wave(hand, 1);
  const { game, sender } = mirror(hand, createTrackedHand);
  const chunks: Uint8Array[] = [];
  const recorder = createRecorder(sender.sync.room, { write: (chunk) => chunks.push(chunk) });
  wave(hand, 2);
  game.run(300);
  recorder.stop();
  const mixer = new AnimationMixer(mesh);
  const clip = toAnimationClip(readRecording(Buffer.concat(chunks)).tracks[0]!);
  mixer.clipAction(clip).play();
  mixer.update(0.9 * clip.duration);
  expect(handGap(hand, mesh)).toBeLessThan(0.001);
});
