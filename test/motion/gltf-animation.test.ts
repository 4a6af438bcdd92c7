import { loadMotion, measureClip, MotionError, toGlb } from 'posewire/motion';
import { readRecording, writePoseClip } from 'posewire/recording';
import { AnimationMixer } from 'three';
import { describe, expect, it, vi } from 'vitest';
import { capture, GltfBuilder, morphsOnly } from '../support/awkward-files.js';

const load = (file: GltfBuilder, options?) => loadMotion(file.glb(), 'a.glb', options);
const weightsOf = ({ rig, frames }, frame) => [...frames[frame].subarray(rig.weightOffset)];

describe('morph targets', () => {
  it('are the motion of a mesh with no skeleton, whose size gives the unit', async () => {
    const { rig, clips, units, notes } = await load(morphsOnly());
    expect([rig.names, rig.weights, units.metresPerUnit, notes]).toEqual([['Sail'], ['lean', 'unused'], 0.01, []]);
    expect(weightsOf(clips[0].sample(), 15)).toEqual([0.5, 0]);
  });

  it('cost bytes beside a skeleton, and are left out where nothing moves them', async () => {
    const withFace = (weights) =>
      load(capture().mesh('Face', 'Head', ['a', 'b']).animate('Face', 'weights', weights, [0, 0.5, 1]));
    const [talking, silent] = [await withFace([0, 1, 1, 0, 0, 1]), await withFace([0, 0, 0, 0, 0, 0])];
    expect([talking.rig.weights, silent.rig.weights]).toEqual([['a', 'b'], []]);
    const [more, less] = [talking, silent].map(({ clips }) => measureClip(clips[0].sample()).bytesPerUpdate);
    expect(more).toBeGreaterThan(less + 0.5);
  });

  it('survive a .pose file and its export, and play on their scenes', async () => {
    const pose = writePoseClip((await load(morphsOnly())).clips[0].sample());
    for (const bytes of [pose, toGlb(readRecording(pose))]) {
      const { scene, clips } = await loadMotion(bytes, 'a');
      const mixer = new AnimationMixer(scene);
      mixer.clipAction(clips[0].animation).play();
      mixer.setTime(0.5);
      expect(weightsOf(clips[0].sample(), 15)).toEqual([0.5, 0]);
      expect(scene.getObjectByName('weights').morphTargetInfluences).toEqual([expect.closeTo(0.5), 0]);
    }
  });

  it('stop at 1,024, with a note', async () => {
    const names = Array.from({ length: 600 }, (_, index) => `shape${index}`);
    const file = new GltfBuilder();
    for (const mesh of ['A', 'B']) file.mesh(mesh, '', names).animate(mesh, 'weights', Array(600).fill(1), [0]);
    const { rig, notes } = await load(file);
    expect([rig.weights.length, notes]).toEqual([600, [expect.stringContaining('1 of its 2 meshes')]]);
  });
});

it.each([
  ['from 0', (key) => key / 30, 0],
  ['from a later frame', (key) => (key + 1000) / 30, 0],
  ['printed to six decimals', (key) => Number((key / 30).toFixed(6)), 0],
  ['with the start skipped', (key) => key / 30, 7],
])('gives every frame its own STEP key, with times %s', async (_, timeOf, skipped) => {
  const keys = Array.from({ length: 300 }, (_, key) => key);
  const file = new GltfBuilder().mesh('Box', '', ['count']);
  file.animate(
    'Box',
    'translation',
    keys.flatMap((key) => [key, 0, 0]),
    keys.map(timeOf),
    'STEP',
  );
  const { clips, scene } = await load(file.animate('Box', 'weights', keys, keys.map(timeOf), 'STEP'), {
    skipSeconds: skipped / 30,
  });
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(clips[0].animation).play();
  const wanted = keys.slice(skipped);
  const { frames } = clips[0].sample(30);
  expect([frames.map((pose) => pose[0]), frames.map((pose) => pose.at(-1))]).toEqual([wanted, wanted]);
  const played = wanted
    .slice(0, -1)
    .map((_, frame) => (mixer.setTime(frame / 30), scene.getObjectByName('Box').position.x));
  expect(played).toEqual(wanted.slice(0, -1));
});

describe('KHR_animation_pointer', () => {
  it('moves nodes as a plain channel does', async () => {
    const [pointed, plain] = await Promise.all(
      ['/nodes/0/rotation', 'Hips'].map((node) => load(new GltfBuilder().person().turn(node))),
    );
    expect([pointed.clips[0].sample().frames, pointed.notes]).toEqual([plain.clips[0].sample().frames, []]);
  });

  it('is named when it animates something else', async () => {
    const fading = () => new GltfBuilder().person().mesh('Face').animate('/materials/0/alphaCutoff', '', [0, 1]);
    const words = /through KHR_animation_pointer .* "\/materials\/0\/alphaCutoff"/;
    expect(await load(fading().listHumanBones('VRM'))).toMatchObject({
      clips: [],
      notes: [expect.stringMatching(words)],
    });
    await expect(load(new GltfBuilder().mesh('Face').animate('/materials/0/alphaCutoff', '', [0, 1]))).rejects.toThrow(
      words,
    );
  });
});

describe('damage', () => {
  it.each([
    [
      (json) => (json.animations[0].samplers[0].output = 99),
      'channel 0 of animation 0 needs accessor 99, and the file has 3',
    ],
    [(json) => (json.animations[0].channels[0].sampler = 5), 'channel 0 of animation 0 has no sampler'],
    [(json) => delete json.bufferViews, 'needs bufferView'],
    [(json) => (json.bufferViews[0].byteOffset = 1e6), 'bufferView 0 reaches past the end of its buffer'],
    [(json) => (json.nodes[0].scale = [1, null]), 'the scale of node 0 is not 3 numbers'],
    [(json) => (json.nodes[0] = null), 'node 0 is not an object'],
    [(json) => delete json.meshes[0].primitives[0].attributes, 'mesh 0 lacks something'],
  ])('is named: %#', async (change, words) => {
    const file = new GltfBuilder().mesh('Box').slide('Box');
    change(file.json);
    await expect(load(file)).rejects.toThrow(words);
  });

  it("to any one value is read past or refused in the file's terms, never the engine's", async () => {
    vi.spyOn(console, 'warn').mockImplementation(() => {});
    const create = () => {
      const file = new GltfBuilder()
        .node('Hips')
        .mesh('Face', 'Hips', ['a'])
        .turn('Hips')
        .animate('Face', 'weights', [0, 1]);
      const textured = {
        materials: [{ normalTexture: { index: 0 } }],
        textures: [{ source: 0 }],
        images: [{ uri: 'a.png' }],
      };
      const extensions = { VRMC_vrm: { humanoid: { humanBones: { hips: { node: 0 } } } } };
      const extensionsUsed = ['KHR_draco_mesh_compression'];
      Object.assign(file.json, textured, {
        extensions,
        extensionsUsed,
        skins: [{ joints: [0] }],
        scenes: [{ nodes: [0] }],
        scene: 0,
      });
      file.json.buffers = [{ byteLength: file.json.bufferViews.reduce((sum, view) => sum + view.byteLength, 0) }];
      return file;
    };
    const paths = (value, path) =>
      typeof value === 'object'
        ? Object.keys(value).flatMap((key) => [[...path, key], ...paths(value[key], [...path, key])])
        : [];
    let refused = 0;
    for (const path of paths(create().json, [])) {
      for (const value of [undefined, null, -1, 1e9, 'x', [], {}]) {
        const file = create();
        path.slice(0, -1).reduce((parent, key) => parent[key], file.json)[path.at(-1)] = value;
        const error = await load(file).then(
          ({ clips }) => void clips[0]?.sample(),
          (caught) => caught,
        );
        if (!error) continue;
        refused++;
        expect(error).toBeInstanceOf(MotionError);
        expect
          .soft(error.message, `${path.join('.')} = ${JSON.stringify(value)}`)
          .not.toMatch(/Cannot |is not (a function|iterable)|undefined|typed array|out of bounds|in' operator/i);
      }
    }
    expect(refused).toBeGreaterThan(200);
    vi.restoreAllMocks();
  });
});
