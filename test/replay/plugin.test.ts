import { createPoseSync } from 'posewire';
import { loadMotion, toAnimationClip, toGlb } from 'posewire/motion';
import { readRecording } from 'posewire/recording';
import { createReplay } from 'posewire/replay';
import { AnimationMixer, Bone, BoxGeometry, Group, Mesh, Scene, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { describe, expect, it } from 'vitest';
import { writeSampleRoom } from '../../bench/recording/sample-room.js';
import { createGame, FRAME_MS, gapBetween, positionOf } from '../support/three-game.js';
import { startRecording } from './recorded-lobby.js';

/** A model in centimetres under a scaled armature, as FBX imports are, with a morph target. */
function createModel() {
  const [model, armature, arm, hand] = [new Group(), new Group(), new Bone(), new Bone()];
  const geometry = new BoxGeometry(5, 5, 5);
  geometry.morphAttributes.position = [Object.assign(geometry.attributes.position.clone(), { name: 'grip' })];
  const glove = new Mesh(geometry);
  Object.entries({ armature, arm, hand, glove }).forEach(([name, node]) => (node.name = name));
  armature.scale.setScalar(0.01);
  arm.position.y = 150;
  hand.position.x = 60;
  return model.add(armature.add(arm.add(hand.add(glove))));
}

function act(model, seconds) {
  model.position.x = seconds + (seconds >= 1.5 ? 50 : 0);
  model.getObjectByName('arm').rotation.z = seconds / 2;
  model.getObjectByName('glove').morphTargetInfluences[0] = seconds / 2;
}

function expectActing(shown, seconds, morphed = 'glove') {
  const truth = createModel();
  act(truth, seconds);
  const [a, b] = [shown, truth].map((model) => model.getObjectByName('hand').getWorldPosition(new Vector3()));
  expect(a.distanceTo(b)).toBeLessThan(0.003);
  expect(shown.getObjectByName(morphed).morphTargetInfluences[0]).toBeCloseTo(seconds / 2, 2);
}

function recordPerformance(model = createModel()) {
  let nowMs = 0;
  const sync = createPoseSync({ send() {}, spawn() {}, clock: () => nowMs, rate: 50 });
  const { stop } = startRecording(sync.room);
  const me = sync.publish(model);
  for (; nowMs <= 2000; nowMs += 20) {
    act(model, nowMs / 1000);
    if (nowMs === 1500) me.teleport();
    sync.update();
  }
  const file = stop();
  sync.dispose();
  return file;
}

it('shows a replay through createPoseSync', () => {
  let nowMs = 0;
  const scene = new Scene();
  const replay = createReplay(recordPerformance());
  const sync = createPoseSync({
    room: replay,
    clock: () => nowMs,
    spawn: () => scene.add(createModel()).children.at(-1),
  });
  for (; nowMs <= 710; nowMs += 10) sync.update();
  expectActing(scene.children[0], 0.71);
  replay.seek(1800);
  replay.paused = true;
  sync.update();
  expectActing(scene.children[0], 1.8);
  sync.dispose();
  expect(scene.children).toEqual([]);
});

it('turns a track into a clip that plays on the published model, teleport included', () => {
  const clip = toAnimationClip(readRecording(recordPerformance()).tracks[0]);
  const model = createModel();
  const mixer = new AnimationMixer(model);
  mixer.clipAction(clip).play();
  expect([clip.duration, clip.validate()]).toEqual([2, true]);
  for (const [seconds, shows] of [
    [0.71, 0.71],
    [1.49, 1.48],
    [1.51, 1.51],
  ]) {
    mixer.setTime(seconds);
    expectActing(model, shows);
  }
});

it('makes a clip that finds names with spaces and dots, and does not take the object for its namesake', () => {
  const create = () => {
    const model = Object.assign(createModel(), { name: 'hand' });
    model.getObjectByName('armature').name = 'Left side.001';
    return model;
  };
  const [performer, model] = [create(), create()];
  performer.children[0].position.z = 2;
  const mixer = new AnimationMixer(model);
  const clip = toAnimationClip(readRecording(recordPerformance(performer)).tracks[0]);
  mixer.clipAction(clip).play();
  mixer.setTime(1);
  expect(clip.tracks.filter(({ name }) => name.startsWith('hand.'))).toEqual([]);
  expect(model.position.x).toBeCloseTo(1, 2);
  expect(model.children[0].position.z).toBeCloseTo(2, 2);
});

it('exports what was published as a GLB that plays the same, with its morph targets by name', async () => {
  const { scene, animations } = await new GLTFLoader().parseAsync(toGlb(readRecording(recordPerformance())).buffer, '');
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(animations[0]).play();
  mixer.setTime(0.71);
  expectActing(scene, 0.71, 'weights');
  expect(scene.getObjectByName('weights').morphTargetDictionary).toEqual({ grip: 0 });
});

it("records a player's own poses and events in step with the others', whatever clock stamps them", () => {
  const game = createGame();
  game.nowMs = 60_000;
  const [here, there] = [game.join(), game.join()];
  const models = [new Group(), new Group()];
  const me = here.publish(models[0]);
  there.publish(models[1]);
  let stepMs = 0;
  here.update = () => {
    here.sync.capture((stepMs += FRAME_MS));
    here.sync.apply();
  };
  const walk = () => models.forEach((model) => (model.position.x = game.nowMs / 1000));
  game.run(2000, walk);
  const { stop } = startRecording(here.sync.room);
  game.run(1000, walk);
  me.emit('restart');
  stepMs = 0;
  game.run(2000, walk);

  const { tracks, durationMs } = readRecording(stop());
  expect(Math.abs(durationMs - 3000)).toBeLessThan(70);
  const own = tracks.find(({ id }) => id === me.id);
  expect(Math.abs(own.events[0].timeMs - 1000)).toBeLessThan(40);
  expect(tracks).toHaveLength(2);
  for (const { frameCount, openPoses, rig, timeMsOf } of tracks) {
    expect(frameCount).toBeGreaterThan(85);
    const read = openPoses();
    for (let frame = 0; frame < frameCount; frame++) {
      expect(Math.abs(1000 * read(frame, rig.rest.slice())[0] - 62_000 - timeMsOf(frame))).toBeLessThan(70);
    }
  }
});

it('shows who was there in the first frame after a seek', () => {
  const scene = new Scene();
  const replay = createReplay(writeSampleRoom('predictive'), { paused: true });
  const sync = createPoseSync({ room: replay, clock: () => 0, spawn: () => scene.add(new Group()).children.at(-1) });
  sync.on('error', () => {});
  const counts = [500, 100].map((timeMs) => (replay.seek(timeMs), sync.update(), scene.children.length));
  expect(counts).toEqual([1, 2]);
});

it('gives a clip the scale that the avatar had from its scene parent', () => {
  const performer = createModel();
  new Group().add(performer).scale.setScalar(0.4);
  const clip = toAnimationClip(readRecording(recordPerformance(performer)).tracks[0]);
  const model = createModel();
  const mixer = new AnimationMixer(model);
  mixer.clipAction(clip).play();
  mixer.setTime(1);
  act(performer, 1);
  expect(gapBetween(model.getObjectByName('hand'), performer.getObjectByName('hand'))).toBeLessThan(0.001);
});

describe('a prop that lies still in a hand', () => {
  function recordCarrying() {
    const model = createModel();
    const sword = Object.assign(new Group(), { name: 'sword' });
    model.getObjectByName('hand').add(sword);
    let nowMs = 0;
    const sync = createPoseSync({ send() {}, spawn() {}, clock: () => nowMs, rate: 50 });
    const { stop } = startRecording(sync.room);
    const me = sync.publish(model);
    sync.publish(sword);
    for (; nowMs <= 1900; nowMs += 20) {
      act(model, nowMs / 1000);
      if (nowMs === 1500) me.teleport();
      sync.update();
    }
    return stop();
  }

  it('stays in it in a GLB, through a teleport', async () => {
    const { scene, animations } = await new GLTFLoader().parseAsync(toGlb(readRecording(recordCarrying())).buffer, '');
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(animations[0]).play();
    for (let seconds = 0.005; seconds < 1.9; seconds += 0.01) {
      mixer.setTime(seconds);
      expect(gapBetween(scene.getObjectByName('sword'), scene.getObjectByName('hand'))).toBeLessThan(0.001);
    }
  });

  it('moves with it as loaded motion', async () => {
    const { clips } = await loadMotion(recordCarrying(), 'match.pose');
    const { frames } = clips[1].sample(10);
    expect([clips[1].durationSeconds, frames.length]).toEqual([1.9, 20]);
    const truth = createModel();
    frames.forEach((pose, frame) => {
      act(truth, frame / 10);
      expect(new Vector3().fromArray(pose).distanceTo(positionOf(truth.getObjectByName('hand')))).toBeLessThan(0.002);
    });
  });
});
