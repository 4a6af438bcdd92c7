import { readFileSync } from 'node:fs';
import {
  VRM,
  VRMExpression,
  VRMExpressionManager,
  VRMHumanBoneList,
  VRMHumanBoneParentMap,
  VRMHumanoid,
  VRMLookAt,
  VRMSpringBoneJoint,
  VRMSpringBoneManager,
  VRMUtils,
} from '@pixiv/three-vrm';
import { adaptVrm } from 'posewire/vrm';
import { Bone, Group, type Object3D, Quaternion, Timer, Vector3 } from 'three';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runSample } from '../support/doc-sample.js';
import { createGame, flush, gapBetween, mirror, positionOf } from '../support/three-game.js';
import { createStick, hang, named, skin } from '../support/three-models.js';

/** Each bone's offset, facing +Z. */
const OFFSETS: Record<string, number[]> = {
  hips: [0, 1, 0],
  spine: [0, 0.1, 0],
  chest: [0, 0.1, 0],
  upperChest: [0, 0.1, 0],
  head: [0, 0.3, 0],
  leftUpperArm: [0.2, 0.1, 0],
  leftLowerArm: [0.3, 0, 0],
  leftHand: [0.3, 0, 0],
  leftUpperLeg: [0.1, -0.1, 0],
  leftLowerLeg: [0, -0.45, 0],
  leftFoot: [0, -0.45, 0],
};

/** A VRM as the loader would build it, with raw bones that have their own names and rest rotations. */
function createVrm({ version = '1', size = 1, without = '', twist = 0.3 } = {}) {
  const scene = new Group();
  const facing = version === '0' ? -1 : 1;
  const bones: Record<string, { node: Bone }> = {};
  const places: Record<string, Vector3> = {};
  for (const [name, [x, y, z]] of Object.entries(OFFSETS)) {
    let parent = VRMHumanBoneParentMap[name];
    while (parent && !places[parent]) parent = VRMHumanBoneParentMap[parent];
    places[name] = new Vector3(x! * facing, y, z).multiplyScalar(size).add(places[parent] ?? new Vector3());
    while (parent && !bones[parent]) parent = VRMHumanBoneParentMap[parent];
    if (name === without) continue;
    const node = hang(scene, new Bone(), `J${version}_${name}`, ...places[name].toArray());
    node.rotation.set(twist * name.length, twist, 0);
    bones[parent]?.node.attach(node);
    bones[name] = { node };
  }
  skin(
    scene,
    'Body',
    Object.values(bones).map(({ node }) => node),
  );
  const hair = hang(bones.head!.node, new Bone(), 'Hair');
  const springBoneManager = new VRMSpringBoneManager();
  springBoneManager.addJoint(new VRMSpringBoneJoint(hair, hang(hair, new Bone(), 'Tip', 0, -0.2)));
  scene.updateMatrixWorld(true);
  springBoneManager.setInitState();

  const humanoid = new VRMHumanoid(bones);
  scene.add(humanoid.normalizedHumanBonesRoot);
  const expressionManager = new VRMExpressionManager();
  for (const name of version === '0' ? ['blink', 'happy'] : ['happy', 'aa', 'blink']) {
    expressionManager.registerExpression(new VRMExpression(name));
  }
  const lookAt = new VRMLookAt(humanoid, { applyYawPitch() {}, lookAt() {} });
  const vrm = new VRM({
    scene,
    humanoid,
    expressionManager,
    lookAt,
    springBoneManager,
    meta: { metaVersion: version },
  });
  VRMUtils.rotateVRM0(vrm);
  return vrm;
}

const raw = (vrm: any, name: string): Object3D => vrm.humanoid.getRawBoneNode(name);
const direction = (vrm: any, from: string, to: string) =>
  positionOf(raw(vrm, to))
    .sub(positionOf(raw(vrm, from)))
    .normalize();

function strikePose(vrm: any) {
  vrm.scene.position.set(3, 0, -2);
  vrm.scene.rotation.y += 0.7;
  Object.keys(OFFSETS).forEach((name, index) => {
    vrm.humanoid.getNormalizedBoneNode(name)?.rotation.set(0.4 * Math.sin(index), 0.3, 0.5 * Math.cos(index));
  });
  vrm.humanoid.getNormalizedBoneNode('hips').position.add(new Vector3(0.2, -0.3, 0.1));
  vrm.update(0);
}

function mirrorVrm(source: any, shown: any) {
  const result = mirror(adaptVrm(source), () => adaptVrm(shown));
  strikePose(source);
  result.game.settle();
  shown.update(0);
  return result;
}

test('every VRM travels as the standard humanoid, without its spring bones', () => {
  const { rig } = createGame()
    .join()
    .publish(adaptVrm(createVrm({ without: 'upperChest' })));
  const parents = rig.names.map((name, bone) => [name, bone > 1 ? rig.names[rig.parents[bone]!] : null]);
  expect(Object.fromEntries(parents.slice(1))).toEqual(VRMHumanBoneParentMap);
  expect(rig.boneCount).toBe(1 + VRMHumanBoneList.length);
  expect(rig.radii[rig.names.indexOf('leftFoot')]).toBeCloseTo(0.1 * Math.sqrt(3), 1);
});

test.each(['0', '1'])('a VRM %s shows on its own model within maxError', (version) => {
  const [source, shown] = [createVrm({ version }), createVrm({ version })];
  const { watcher } = mirrorVrm(source, shown);
  for (const name of Object.keys(OFFSETS)) expect(gapBetween(raw(source, name), raw(shown, name))).toBeLessThan(0.001);
  expect(watcher.errors).toEqual([]);
});

test.each([
  ['0', '1'],
  ['1', '0'],
])('a VRM %s shows on a smaller VRM %s that lacks a bone', (from, to) => {
  const source = createVrm({ version: from });
  const shown = createVrm({ version: to, size: 0.5, without: 'upperChest', twist: -1 });
  const { watcher } = mirrorVrm(source, shown);
  for (const limb of [
    ['leftLowerArm', 'leftHand'],
    ['leftLowerLeg', 'leftFoot'],
  ] as const) {
    expect(direction(shown, ...limb).distanceTo(direction(source, ...limb))).toBeLessThan(0.01);
  }
  expect(gapBetween(raw(shown, 'leftLowerArm'), raw(shown, 'leftHand'))).toBeCloseTo(0.15, 5);
  const hips = (vrm: any) => positionOf(raw(vrm, 'hips')).sub(vrm.scene.position);
  expect(hips(shown).distanceTo(hips(source).multiplyScalar(0.5))).toBeLessThan(0.001);
  expect(watcher.errors).toEqual([]);
});

test('expressions go by name, with gaze and visibility', () => {
  const [source, shown] = [createVrm(), createVrm({ version: '0' })];
  const { game } = mirrorVrm(source, shown);
  source.expressionManager.setValue('happy', 0.25);
  source.expressionManager.setValue('blink', 1);
  source.lookAt.yaw = -20;
  source.scene.visible = false;
  game.settle();
  expect(['happy', 'blink'].map((name) => shown.expressionManager.getValue(name))).toEqual([0.25, 1]);
  expect([shown.lookAt.yaw, shown.scene.visible]).toEqual([-20, false]);
});

test.each([true, false])('spring bones are reset by a teleport, and only by one (%s)', (teleports) => {
  const [source, shown] = [createVrm(), createVrm()];
  const { game, me } = mirror(adaptVrm(source), () => adaptVrm(shown));
  source.scene.position.x = 100;
  if (teleports) me.teleport();
  const swings = [0, 0];
  game.run(500, undefined, () =>
    [source, shown].forEach((vrm, index) => {
      vrm.update(1 / 60);
      swings[index] = Math.max(swings[index]!, named(vrm.scene, 'Hair').quaternion.angleTo(new Quaternion()));
    }),
  );
  expect(swings.map((swing) => swing < 0.01)).toEqual([teleports, teleports]);
});

test('a masked bone, named as the standard names it, is left to the receiver', () => {
  const [source, shown] = [createVrm(), createVrm()];
  const { game, watcher } = mirrorVrm(source, shown);
  watcher.avatar.setMask(['leftUpperLeg']);
  shown.humanoid.getNormalizedBoneNode('leftFoot').rotation.x = 1.5;
  game.settle();
  expect(shown.humanoid.getNormalizedBoneNode('leftFoot').rotation.x).toBe(1.5);
});

test("a prop in the hand of a VRM inside a group stays in another model's hand", () => {
  const [source, shown] = [createVrm({ version: '0' }), createVrm({ size: 0.6 })];
  const { game, sender, watcher } = mirror(new Group().add(adaptVrm(source)), (avatar) =>
    avatar.meta.isProp ? createStick('Wand', 0.3) : adaptVrm(shown),
  );
  const wand = createStick('Wand', 0.3);
  raw(source, 'leftHand').add(wand);
  const { id } = sender.publish(wand, { meta: { isProp: true } });
  strikePose(source);
  game.settle();
  shown.update(0);
  const shownWand = watcher.sync.avatars.get(id)!.object!;
  expect(gapBetween(shownWand, raw(shown, 'leftHand'))).toBeLessThan(0.001);
  const pointing = (object: Object3D) => object.getWorldDirection(new Vector3());
  expect(pointing(shownWand).distanceTo(pointing(wand))).toBeLessThan(0.01);
});

test('anything but a VRM is refused in words', () => {
  expect(() => adaptVrm({ scene: new Group() } as any)).toThrow(/gltf\.userData\.vrm/);
});

test('the sample in docs/vrm.md shows one player to another, and clears up after them', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const sample = /```ts\n(.*?)```/s.exec(readFileSync(new URL('../../docs/vrm.md', import.meta.url), 'utf8'))![1]!;
  const loops: (() => void)[] = [];
  const players: any[] = [];
  for (const index of [0, 1]) {
    const socket = { send: (data: Uint8Array) => players[1 - index].socket.onmessage({ data }) };
    const renderer = { setAnimationLoop: (loop: () => void) => loops.push(loop) };
    const given = { socket, renderer, scene: new Group(), timer: new Timer(), mine: createVrm(), VRMUtils };
    players.push({
      ...given,
      ...(await runSample(sample, { ...given, loadVrm: async () => createVrm() }, 'sync, others')),
    });
  }
  strikePose(players[0].mine);
  for (let frame = 0; frame < 40; frame++) {
    vi.advanceTimersByTime(20);
    for (const loop of loops) loop();
    await flush();
  }
  const [shown] = players[1].others.values();
  expect(gapBetween(raw(players[0].mine, 'leftHand'), raw(shown, 'leftHand'))).toBeLessThan(0.001);
  for (const { sync } of players) sync.dispose();
  expect([players[1].others.size, players[1].scene.children]).toEqual([0, []]);
});
