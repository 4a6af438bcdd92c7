import { defineRig } from 'posewire/codec';
import { toAnimationClip } from 'posewire/motion';
import { readRecording } from 'posewire/recording';
import { createRecorder } from 'posewire/replay';
import { AnimationClip, AnimationMixer, Group, NumberKeyframeTrack } from 'three';
import { describe, expect, test } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createFace } from '../../bench/tracking/stand-ins.js';
import { readMorphs, readTraits } from '../../src/three/index.js';
import { importVersions } from '../release/release.js';
import { mirror } from '../support/three-game.js';
import { connectPages } from '../support/two-pages.js';

const { released, today } = await importVersions('posewire');
const SHAPES = Array.from({ length: 52 }, (_, at) => `shape${at}`);

const influencesOf = (face) => face.children.map((mesh) => mesh.morphTargetInfluences);
function speak(face, seconds: number, oddMesh = -1) {
  influencesOf(face).forEach((influences, mesh) =>
    SHAPES.forEach(
      (_, at) => (influences[at] = Math.max(0, Math.sin(at + seconds * (1 + at / 9))) * (mesh === oddMesh ? 0.3 : 1)),
    ),
  );
}
const influenceGap = (a, b) =>
  Math.max(
    ...influencesOf(a)
      .flat()
      .map((value, at) => Math.abs(value - influencesOf(b).flat()[at])),
  );

describe.each([0.005, 0.1, 2])('blend shapes that together reach %f m', (reach) => {
  test('cost five meshes at most 1.2 times what they cost one', () => {
    const [one, five] = [1, 5].map((meshes) => {
      const face = createFace(meshes, SHAPES, reach);
      const { run } = connectPages(today, face, today, face.clone());
      run(10);
      return run(90, (seconds) => speak(face, seconds));
    });
    expect(five).toBeLessThan(1.2 * one!);
  });

  test('keep every vertex within maxError, before and after any mesh starts to differ', () => {
    const face = createFace(5, SHAPES, reach);
    const shown = face.clone();
    const { run, errors } = connectPages(today, face, today, shown);
    for (const oddMesh of [-1, 0, 3, -1]) {
      speak(face, 2 + oddMesh, oddMesh);
      face.rotateX(1).translateY(0.3);
      run();
      expect(worstVertexError(face, shown)).toBeLessThan(0.001);
    }
    expect(errors).toEqual([]);
  });

  test('show on a released page, to within a step of 1/256', () => {
    const face = createFace(5, SHAPES, reach);
    const shown = face.clone();
    const { run, errors } = connectPages(today, face, released, shown);
    for (const oddMesh of [-1, 0, 3]) {
      speak(face, 2 + oddMesh, oddMesh);
      run();
      expect(influenceGap(face, shown)).toBeLessThanOrEqual(1 / 512);
    }
    expect(errors).toEqual([]);
  });

  test('keep their bound when a clip drives them', () => {
    const face = createFace(3, SHAPES, reach);
    const keys = [0.1234, 0.9].flatMap((value) => SHAPES.map(() => value));
    const tracks = face.children.map(
      ({ name }) => new NumberKeyframeTrack(`${name}.morphTargetInfluences`, [0, 1], keys),
    );
    const mixer = new AnimationMixer(face);
    mixer.clipAction(new AnimationClip('talk', 1, tracks)).play();
    const shown = face.clone();
    const { run } = connectPages(today, face, today, shown, { mixer });
    run(40, () => mixer.update(0.0111));
    run(30, () => mixer.update(0));
    expect(worstVertexError(face, shown)).toBeLessThan(0.001);
  });
});

test.each([released, today])("a mesh that the sender masks is left alone on the $name version's page", (version) => {
  const face = createFace(3, SHAPES, 0.1);
  const shown = face.clone();
  speak(face, 1);
  connectPages(today, face, version, shown, { mask: ['Part1'] }).run();
  expect(influencesOf(shown).map((influences) => Math.max(...influences) > 0.9)).toEqual([true, false, true]);
});

test('a mesh that only the receiver has is left alone', () => {
  const [face, shown] = [createFace(2, SHAPES, 0.1), createFace(3, SHAPES, 0.1)];
  speak(face, 1);
  connectPages(today, face, today, shown).run();
  expect(influencesOf(shown).map((influences) => Math.max(...influences) > 0.9)).toEqual([true, true, false]);
});

test('more meshes than a rig has weights for can be sent while they agree', () => {
  const face = createFace(30, SHAPES, 0.1);
  const shown = face.clone();
  speak(face, 1);
  connectPages(today, face, today, shown).run();
  expect(influenceGap(face, shown)).toBeLessThan(1 / 512);
});

test("a recording's clip moves every mesh", () => {
  const face = createFace(3, SHAPES, 2);
  const shown = new Group().copy(face);
  const { game, sender } = mirror(face, face);
  const chunks: Uint8Array[] = [];
  const recorder = createRecorder(sender.sync.room, { write: (chunk) => chunks.push(chunk) });
  speak(face, 1);
  game.run(300);
  recorder.stop();
  const clip = toAnimationClip(readRecording(Buffer.concat(chunks)).tracks[0]!);
  new AnimationMixer(shown)
    .clipAction(clip)
    .play()
    .getMixer()
    .update(0.9 * clip.duration);
  expect(influenceGap(face, shown)).toBeLessThan(1e-3);
});

test("a peer's masks are not believed when they are no numbers, and cannot multiply without limit", () => {
  const morphsOf = (weights) => {
    const rig = defineRig({ names: ['a'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1], weights });
    return readMorphs(rig, readTraits(rig).traits);
  };
  expect(morphsOf(['smile', '0 shares 1 nonsense', '0 shares 1 f0'])).toEqual([]);
  const many = Array.from({ length: 512 }, (_, at) => [`s${at}`, `0 shares 1 ${'f'.repeat(128)}`]).flat();
  expect(morphsOf(many).length).toBeLessThanOrEqual(16_384);
});
