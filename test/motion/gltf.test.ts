import { MeshoptEncoder } from 'meshoptimizer';
import { loadMotion } from 'posewire/motion';
import { AnimationMixer, Vector3 } from 'three';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { GltfBuilder } from '../support/awkward-files.js';
import { gltfParts, handError, packGlb, placeOf } from '../support/motion-files.js';

let fetched;
beforeEach(() => vi.stubGlobal('fetch', (fetched = vi.fn())));
afterEach(() => {
  vi.unstubAllGlobals();
  expect(fetched).not.toHaveBeenCalled();
});

function loadChanged(change, options?) {
  const parts = gltfParts();
  change(parts.json, parts);
  return loadMotion(packGlb(parts), 'a.glb', options);
}

function loadText(uri, options?, prefix = '') {
  const { json } = gltfParts();
  json.buffers[0].uri = uri;
  return loadMotion(Buffer.from(prefix + JSON.stringify(json, null, '\t').replaceAll('\n', '\r\n')), 'a.gltf', options);
}

async function expectFigure(loading) {
  const motion = await loading;
  expect(motion.rig.names).toEqual(['Hips', 'Arm', 'Hand']);
  expect(handError(motion.clips[0].sample())).toBeLessThan(1e-5);
  return motion;
}

const { binary } = gltfParts();
const addMesh = (json, primitive) => {
  json.meshes = [{ primitives: [{ attributes: { POSITION: 1 }, ...primitive }] }];
  Object.assign(json.accessors[1], { min: [0, 1, 0], max: [1, 1, 0] });
  json.nodes[0].children.push(json.nodes.push({ mesh: 0 }) - 1);
};

describe('gives the same figure', () => {
  it('with no mesh or skin', () => expectFigure(loadChanged(() => {})));
  it('with a skin', () => expectFigure(loadChanged((json) => (json.skins = [{ joints: [1, 2, 3] }]))));
  it('with no scene', () => expectFigure(loadChanged((json) => delete json.scenes)));
  it('under a wrong name', () => expectFigure(loadMotion(packGlb(gltfParts()).buffer, 'a.fbx')));
  it('from text with a byte-order mark and a data URI', () =>
    expectFigure(
      loadText(`data:application/octet-stream;base64,${Buffer.from(binary).toString('base64')}`, {}, '\ufeff'),
    ));

  it.each(['my%20data.bin', 'my data.bin'])('from the side file %s', (uri) =>
    expectFigure(loadText(uri, { readFile: async (path) => (path === 'my data.bin' ? binary : undefined) })),
  );

  it('with missing textures', () =>
    expectFigure(
      loadChanged((json) => {
        addMesh(json, { material: 0 });
        json.materials = [{ pbrMetallicRoughness: { baseColorTexture: { index: 0 } }, normalTexture: { index: 1 } }];
        json.textures = [{ source: 0 }, { extensions: { KHR_texture_basisu: { source: 0 } } }];
        json.images = [{ uri: 'gone.png' }];
        json.extensionsUsed = json.extensionsRequired = ['KHR_texture_basisu'];
      }),
    ));

  it('with Draco meshes, which it leaves out', async () => {
    const { notes } = await expectFigure(
      loadChanged((json) => {
        addMesh(json, { extensions: { KHR_draco_mesh_compression: { bufferView: 0, attributes: {} } } });
        json.extensionsUsed = json.extensionsRequired = ['KHR_draco_mesh_compression'];
      }),
    );
    expect(notes).toEqual([expect.stringContaining('Draco')]);
  });

  it('with meshopt compression', async () => {
    await MeshoptEncoder.ready;
    const compress = (json, parts) => {
      const packed = MeshoptEncoder.encodeGltfBuffer(binary.subarray(32, 64), 2, 16, 'ATTRIBUTES');
      parts.binary = Buffer.concat([binary.slice().fill(0, 32, 64), packed, Buffer.alloc(-packed.length & 3)]);
      const source = {
        buffer: 0,
        byteOffset: binary.length,
        byteLength: packed.length,
        byteStride: 16,
        count: 2,
        mode: 'ATTRIBUTES',
      };
      json.bufferViews[2] = { buffer: 1, byteLength: 32, extensions: { EXT_meshopt_compression: source } };
      json.buffers = [
        { byteLength: parts.binary.length },
        { byteLength: 32, extensions: { EXT_meshopt_compression: { fallback: true } } },
      ];
      json.extensionsUsed = json.extensionsRequired = ['EXT_meshopt_compression'];
    };
    await expectFigure(loadChanged(compress));
  });
});

describe('scale', () => {
  it.each(
    Object.entries({
      'a scaled, turned armature': [
        false,
        (json) => Object.assign(json.nodes[0], { scale: [2, 2, 2], rotation: [0.6, 0, 0, 0.8] }),
      ],
      'a mirror': [false, (json) => (json.nodes[1].scale = [-1.5, 1.5, 1.5])],
      'a moving node between bones': [false, (json) => (json.skins = [{ joints: [1, 3] }])],
      'a stretched armature': [true, (json) => (json.nodes[0].scale = [1, 2, 1])],
      'animated scale': [
        true,
        (json) => json.animations[0].channels.push({ sampler: 2, target: { node: 1, path: 'scale' } }),
      ],
    }),
  )('puts bones where three does, with %s', async (_, [scales, change]) => {
    const { rig, clips, scene } = await loadChanged(change);
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(clips[0].animation).play();
    mixer.setTime(0.7);
    const place = placeOf(rig, clips[0].sample(10).frames[7]);
    expect(place.distanceTo(scene.getObjectByName('Hand').getWorldPosition(new Vector3()))).toBeLessThan(1e-5);
    expect(rig.scales).toBe(scales);
  });

  it('believes that glTF is in metres, unless that is absurd', async () => {
    const unitsAt = async (scale) => (await loadChanged((json) => (json.nodes[0].scale = [scale, scale, scale]))).units;
    expect((await unitsAt(20)).metresPerUnit).toBe(1);
    expect(await unitsAt(170)).toEqual({
      metresPerUnit: 0.01,
      reason: expect.stringMatching(/centimetres.*170 m across/),
    });
  });
});

it('gives a model with no animation a rig and no clips', async () => {
  const { rig, clips } = await loadChanged((json) =>
    Object.assign(json, { animations: [], skins: [{ joints: [1, 2, 3] }] }),
  );
  expect([rig.boneCount, clips]).toEqual([3, []]);
});

describe('refuses', () => {
  it('a file cut anywhere', async () => {
    const glb = packGlb(gltfParts());
    for (let length = 4; length < glb.length; length += 7) {
      await expect(loadMotion(glb.subarray(0, length), 'a.glb')).rejects.toThrow(/^a.glb: the file is cut short/);
    }
    await expect(loadMotion(Buffer.from('{"asset":'), 'a.gltf')).rejects.toThrow(/JSON is cut short/);
  });

  it('a side file that is missing, short or not beside it', async () => {
    await expect(loadText('a.bin')).rejects.toThrow(/needs the file "a.bin"/);
    await expect(loadText('a.bin', { readFile: () => binary.subarray(4) })).rejects.toThrow(/"a.bin" is cut short/);
    await expect(loadText('https://assets.invalid/a.bin', { readFile: () => binary })).rejects.toThrow(/not with it/);
  });

  it.each([
    [(json) => delete json.animations, /no skeleton and no animation/],
    [(json) => (json.nodes[3].children = [0]), /do not form a tree/],
    [(json) => (json.asset.version = '1.0'), /only version 2/],
    [(json) => (json.accessors[2].count = 900), /damaged/],
    [(_, parts) => parts.binary.fill(255, 32, 36), /damaged keys for the quaternion of "Arm"/],
  ])('damage %#', (change, words) => expect(loadChanged(change)).rejects.toThrow(words));
});

it("reads a node with a `pivot` in its extras, as three's exporter writes, by its plain transform", async () => {
  await expectFigure(loadChanged((json) => (json.nodes[2].extras = { pivot: [-0.8, 0, 0] })));
});

it('says when morph animation is lost with a Draco mesh', async () => {
  const file = new GltfBuilder()
    .person()
    .turn('Head')
    .mesh('Face', 'Head', ['smile'])
    .animate('Face', 'weights', [0, 1]);
  file.json.extensionsUsed = ['KHR_draco_mesh_compression'];
  file.json.meshes[0].primitives[0].extensions = { KHR_draco_mesh_compression: { bufferView: 0, attributes: {} } };
  const { rig, notes } = await loadMotion(file.glb(), 'a.glb');
  expect([rig.weights, notes]).toEqual([[], [expect.stringContaining('so was the animation of their morph targets')]]);
});

it('passes on the words of a side-file reader that rejects with no Error', async () => {
  const readFile = () => Promise.reject('the drive is gone');
  await expect(loadText('a.bin', { readFile })).rejects.toThrow('a.gltf: the drive is gone');
});
