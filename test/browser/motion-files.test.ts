import { readRecording } from 'posewire/recording';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { launchChromium, servePage } from '../support/browser.js';
import { addBlendShapes, bvhText, fbxBinary, gltfParts } from '../support/motion-files.js';

let browser;
let server;
let page;

beforeAll(async () => {
  [browser, server] = await Promise.all([launchChromium(), servePage(new URL('motion-page/', import.meta.url))]);
  page = await browser.newPage();
  await page.goto(server.url);
  await page.waitForFunction(() => window.posewire);
});
afterAll(() => Promise.all([browser?.close(), server?.close()]));

it('shows the textures that came with a glTF file, notes the others, and requests nothing', async () => {
  const { json, binary } = gltfParts();
  json.buffers[0].uri = 'a.bin';
  json.images = [{ uri: 'skin.png' }, { uri: 'gone.png' }, { uri: `${server.url}remote.png` }];
  json.textures = json.images.map((_, source) => ({ source }));
  const [baseColorTexture, normalTexture, emissiveTexture] = json.images.map((_, index) => ({ index }));
  json.materials = [{ pbrMetallicRoughness: { baseColorTexture }, normalTexture, emissiveTexture }];
  json.meshes = [{ primitives: [{ attributes: { POSITION: 1 }, material: 0 }] }];
  json.nodes[0].children.push(json.nodes.push({ name: 'body', mesh: 0 }) - 1);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));

  const result = await page.evaluate(
    async ([text, bin]) => {
      const canvas = new OffscreenCanvas(4, 4);
      canvas.getContext('2d');
      const files = { 'a.bin': Uint8Array.from(bin), 'skin.png': await (await canvas.convertToBlob()).arrayBuffer() };
      const { scene, notes } = await window.posewire.loadMotion(new TextEncoder().encode(text), 'a.gltf', {
        readFile: (path) => files[path],
      });
      const { map, normalMap, emissiveMap } = scene.getObjectByName('body').material;
      return { width: map.image.width, normalMap, emissiveMap, notes };
    },
    [JSON.stringify(json), [...binary]],
  );
  expect(result).toEqual({
    width: 4,
    normalMap: null,
    emissiveMap: null,
    notes: [expect.stringContaining('gone.png'), expect.stringContaining('remote.png')],
  });
  expect(requests.filter((url) => url.startsWith('http') && !url.endsWith('.js'))).toEqual([]);
});

it("decodes an FBX file's own texture, bottom row first as WebGL takes it", async () => {
  const png = await page.evaluate(async () => {
    const paint = new OffscreenCanvas(1, 2).getContext('2d');
    paint.fillStyle = 'red';
    paint.fillRect(0, 1, 1, 1);
    return [...new Uint8Array(await (await paint.canvas.convertToBlob()).arrayBuffer())];
  });
  const file = fbxBinary((tree) => {
    const [, , [, , objects], [, , connections]] = addBlendShapes(tree, { shapes: 1 });
    const image = [
      ['RelativeFilename', ['skin.png']],
      ['Content', [Uint8Array.from(png)]],
    ];
    objects.push(
      ['Video', [60n, 'Video::skin', 'Clip'], image],
      ['Texture', [61n, 'Texture::skin', ''], [['FileName', ['skin.png']]]],
    );
    objects.push(['Material', [62n, 'Material::skin', ''], [['ShadingModel', ['phong']]]]);
    connections.push(['C', ['OO', 60n, 61n]], ['C', ['OP', 61n, 62n, 'DiffuseColor']], ['C', ['OO', 62n, 50n]]);
    return tree;
  });
  const firstPixel = await page.evaluate(
    async (bytes) => {
      const { scene } = await window.posewire.loadMotion(Uint8Array.from(bytes), 'a.fbx');
      const paint = new OffscreenCanvas(1, 2).getContext('2d');
      paint.drawImage(scene.getObjectByName('Face').material.map.image, 0, 0);
      return [...paint.getImageData(0, 0, 1, 1).data];
    },
    [...file],
  );
  expect(firstPixel).toEqual([255, 0, 0, 255]);
});

it.each([
  ['a.bvh', Buffer.from(bvhText())],
  ['a.fbx', fbxBinary()],
])('records %s in a page, to a file that Node reads', async (name, bytes) => {
  const file = await page.evaluate(
    async ([fileName, content]) => {
      const { loadMotion, createBroadcastRoom, createRecorder } = window.posewire;
      const { rig, frames } = (await loadMotion(Uint8Array.from(content), fileName)).clips[0].sample();
      const room = createBroadcastRoom({ send() {} });
      const chunks = [];
      const recorder = createRecorder(room, { write: (chunk) => chunks.push(chunk) });
      const me = room.publish(rig);
      frames.forEach((pose, frame) => (me.send(pose, (frame * 1000) / 30), room.update((frame * 1000) / 30)));
      recorder.stop();
      return [...new Uint8Array(await new Blob(chunks).arrayBuffer())];
    },
    [name, [...bytes]],
  );
  const [track] = readRecording(Uint8Array.from(file)).tracks;
  expect(track.frameCount).toBe(31);
  expect(track.openPoses()(30, track.rig.rest.slice())[0]).toBeCloseTo(1, 2);
});
