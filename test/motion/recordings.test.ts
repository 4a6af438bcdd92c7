import { createEncoder, defineRig } from 'posewire/codec';
import { loadMotion, measureClip, toAnimationClip, toGlb } from 'posewire/motion';
import { readRecording, writePoseClip } from 'posewire/recording';
import { AnimationMixer, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { expect, it } from 'vitest';
import { ARM, armPose, writeSampleRoom } from '../../bench/recording/sample-room.js';
import { loadFixture, loadMannequin } from '../../fixtures/index.js';
import { writePoseClips, writeRecording } from '../../src/recording/index.js';
import { placeOf } from '../support/motion-files.js';

/** Plays a clip, and returns a function that gives a node at a moment. */
function play(scene, clip) {
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(clip).play();
  return (seconds, name) => (mixer.setTime(seconds), scene.getObjectByName(name));
}
const worldOf = (node) => node.getWorldPosition(new Vector3());

it('plays a fixture alike as a clip on its model, as loaded motion and as an exported GLB', async () => {
  const clip = loadFixture('roll');
  const file = writePoseClip(clip);
  const motion = await loadMotion(file, 'roll.pose');
  const gltf = await new GLTFLoader().parseAsync(toGlb(readRecording(file)).buffer, '');
  expect(motion.clips[0].sample(30).frames).toEqual(clip.frames);
  expect(gltf.scene.getObjectsByProperty('isBone', true)).toHaveLength(72);
  for (const nodeAt of [
    play((await loadMannequin()).scene, toAnimationClip(readRecording(file).tracks[0])),
    play(motion.scene, motion.clips[0].animation),
    play(gltf.scene, gltf.animations[0]),
  ]) {
    for (const frame of [0, 13, clip.frames.length - 2]) {
      clip.rig.names.forEach((name, bone) => {
        expect(worldOf(nodeAt(frame / 30, name)).distanceTo(placeOf(clip.rig, clip.frames[frame], bone))).toBeLessThan(
          1e-4,
        );
      });
    }
  }
});

it('exports a room as one animation, with weights, teleports, carried avatars and absences', async () => {
  const { scene, animations } = await new GLTFLoader().parseAsync(
    toGlb(readRecording(writeSampleRoom('predictive'))).buffer,
    '',
  );
  const nodeAt = play(scene, animations[0]);
  expect([animations.length, scene.children.map(({ userData }) => userData.id)]).toEqual([1, ['a', 'b']]);
  expect(nodeAt(0.1, 'weights').morphTargetInfluences[0]).toBeCloseTo(0.9, 2);
  const carried = nodeAt(0.3, 'wrist_1').localToWorld(new Vector3(0.3, 1.5, 0));
  expect(worldOf(nodeAt(0.3, 'shoulder')).distanceTo(carried)).toBeLessThan(0.002);
  expect(nodeAt(0.49, 'shoulder').position.x).toBeCloseTo(0.4, 2);
  expect([nodeAt(0.39, 'b').scale.x, nodeAt(0.41, 'b').scale.x]).toEqual([1, 0]);
});

it('keeps the fine part of a shared morph target, in loaded motion and in an exported GLB', async () => {
  const weights = ['smile', '0 shares 1 1', '0 fine 16 smile'];
  const rig = defineRig({ names: ['head'], parents: [-1], weights, rest: [0, 0, 0, 0, 0, 0, 1, 0, 0, 0] });
  const frames = [rig.rest, Float32Array.of(0, 0, 0, 0, 0, 0, 1, 0.5, 0, 1 / 64)];
  const file = writePoseClip({ name: 'a', rig, rate: 30, frames });
  for (const bytes of [file, toGlb(readRecording(file))]) {
    const { tracks } = (await loadMotion(bytes, 'a')).clips[0].animation;
    expect([...tracks.find(({ name }) => name.includes('morph')).values]).toEqual([0, 0.5 + 1 / 1024]);
  }
});

it('loads a recording that is cut short, and says so', async () => {
  const { clips, notes } = await loadMotion(writeSampleRoom('predictive').subarray(0, -20), 'a.pose');
  expect([clips.map(({ name }) => name), notes]).toEqual([['a', 'b'], [expect.stringContaining('cut short')]]);
});

it('refuses to build more than 65,536 bones, which a few kilobytes can ask for', async () => {
  const clips = Array.from({ length: 65 }, (_, index) => {
    const rest = new Float32Array(7 * 1024).map((_, at) => Number(at % 7 === 6));
    const rig = defineRig({ names: Array(1024).fill(`${index}`), parents: Array(1024).fill(-1), rest });
    return { name: 'a', rig, rate: 30, frames: [rest] };
  });
  const file = writePoseClips(clips, 'lossless');
  await expect(loadMotion(file, 'a.pose')).rejects.toThrow(/66560 bones together, and the limit is 65536/);
  expect(() => toGlb(readRecording(file))).toThrow(expect.objectContaining({ code: 'too-large' }));
  expect((await loadMotion(writePoseClips(clips.slice(1), 'lossless'), 'a.pose')).clips).toHaveLength(64);
});

it('measures every byte that the encoder gives, and an error within the bound', () => {
  const frames = Array.from({ length: 50 }, (_, frame) => armPose(frame / 20));
  const options = { maxError: 0.004, delivery: 'lossy' };
  const encoder = createEncoder(ARM, options);
  const bytes = frames.reduce((sum, pose) => sum + encoder.encode(pose).length, 0);
  const { errorMm, ...sizes } = measureClip({ rig: ARM, rate: 20, frames }, options);
  expect(sizes).toEqual({
    frames: 50,
    rawBytes: 88,
    bytesPerUpdate: bytes / 50,
    shareOfRaw: bytes / 4400,
    bytesPerSecond: bytes / 2.5,
  });
  expect(0.3 < errorMm.mean && errorMm.mean < errorMm.p99 && errorMm.p99 <= errorMm.max && errorMm.max <= 4).toBe(true);
});

it.each([
  [1, 4096, 1024],
  [1000, 200, 200],
])('refuses the work of a holder of %d bones and %d frames with %d riders', (bones, frames, riders) => {
  const [bus, dot] = [bones, 1].map((length) => {
    const rest = new Float32Array(7 * length).map((_, at) => Number(at % 7 === 6));
    return defineRig({ names: Array(length).fill(''), parents: Array.from({ length }, (_, at) => at - 1), rest });
  });
  const packet = createEncoder(dot).encode(dot.rest);
  const file = writeRecording((writer) => {
    const start = { peer: '', meta: {}, startMs: 0 };
    writer
      .addTrack({ ...start, rig: bus, id: 'bus', storage: 'lossless', rate: 1000 })
      .frames(Array(frames).fill(bus.rest));
    for (let rider = 0; rider < riders; rider++) {
      const track = writer.addTrack({ ...start, rig: dot, id: `${rider}`, storage: 'packets' });
      track.packet({ timeMs: 0, packet, keyframe: true, parent: { avatar: 'bus', bone: bones - 1 } });
    }
    writer.end(5000);
  });
  expect(() => toGlb(readRecording(file))).toThrow(/carried avatars may take at most 33554432 bones/);
});
