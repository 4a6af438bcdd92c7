import type { GLTF } from 'three/addons/loaders/GLTFLoader.js';
import { describe } from '../base/index.js';
import { type GltfDocument, openGltf, readBuffers, readUri } from './gltf-container.js';
import { checkLists, checkStructure, GltfDamage, rootNodes, watchParser } from './gltf-damage.js';
import { markHumanBones, resolvePointers } from './gltf-extensions.js';
import type { ParsedFile, SideFileReader } from './motion.js';

const DRACO = 'KHR_draco_mesh_compression';

/** A glTF, GLB or VRM file, through three's loader, which is handed every byte so that it requests none. */
export async function readGltf(bytes: Uint8Array, readFile: SideFileReader | undefined): Promise<ParsedFile> {
  const { json, chunk } = openGltf(bytes);
  checkLists(json);
  checkStructure(json);
  const buffers = await readBuffers(json, chunk, readFile);
  // The loader gives no objects for a file with no scene.
  if (!json.scenes?.[json.scene ?? 0]?.nodes?.length)
    Object.assign(json, { scenes: [{ nodes: rootNodes(json) }], scene: 0 });
  markHumanBones(json);
  // The loader would move a node's offset into `pivot`, which a pose has no place for.
  for (const { extras } of json.nodes ?? []) delete extras?.pivot;
  const notes = [...resolvePointers(json), ...dropDracoMeshes(json), ...(await embedTextures(json, buffers, readFile))];

  const { GLTFLoader } = await import('three/addons/loaders/GLTFLoader.js');
  const loader = new GLTFLoader();
  if (json.extensionsUsed?.some((name) => name.endsWith('meshopt_compression'))) {
    loader.setMeshoptDecoder((await import('three/addons/libs/meshopt_decoder.module.js')).MeshoptDecoder);
  }
  // Some exporters misstate a buffer's length, and images have just been added.
  json.buffers = buffers.map((buffer) => ({ byteLength: buffer?.length ?? Number.MAX_SAFE_INTEGER }));
  const { scene, animations } = await new Promise<GLTF>((resolve, reject) => {
    loader.register((parser) => {
      parser.loadBuffer = async (index) => new Uint8Array(buffers[index] ?? []).buffer;
      watchParser(parser, json, reject);
      return { name: 'posewire_buffers' };
    });
    const refuse = (cause: unknown): void => reject(new GltfDamage('its parts do not fit together', cause));
    loader.parseAsync(JSON.stringify(json), '').then(resolve, refuse);
  });
  return { root: scene, animations, stated: { metresPerUnit: 1, reason: 'glTF is in metres' }, notes };
}

/** Draco's decoder is a separate download. Only the weights of a mesh's morph targets are lost with the mesh. */
function dropDracoMeshes(json: GltfDocument): string[] {
  if (!json.extensionsUsed?.includes(DRACO)) return [];
  json.extensionsUsed = json.extensionsUsed.filter((name) => name !== DRACO);
  const targets = (json.animations ?? []).flatMap(({ channels }) => channels.map(({ target }) => target));
  const morphing = new Set(targets.filter(({ path }) => path === 'weights').map(({ node }) => node));
  let losesWeights = false;
  for (const [index, node] of (json.nodes ?? []).entries()) {
    const primitives = json.meshes?.[node.mesh ?? -1]?.primitives ?? [];
    if (!primitives.some(({ extensions = {} }) => DRACO in extensions)) continue;
    delete node.mesh;
    losesWeights ||= morphing.has(index);
  }
  const effect = losesWeights ? 'so was the animation of their morph targets' : 'the motion does not depend on them';
  return [`its Draco-compressed meshes were left out; ${effect}`];
}

/** Moves images into buffers, and takes out of the materials each texture that is missing or cannot be decoded here. */
async function embedTextures(
  json: GltfDocument,
  buffers: (Uint8Array | undefined)[],
  readFile: SideFileReader | undefined,
): Promise<string[]> {
  const decodesImages = typeof createImageBitmap !== 'undefined';
  const notes: string[] = [];
  for (const image of decodesImages ? (json.images ?? []) : []) {
    if (typeof image.uri !== 'string') continue;
    const bytes = await readUri(image.uri, readFile);
    if (bytes) {
      const view = { buffer: buffers.push(bytes) - 1, byteLength: bytes.length };
      image.bufferView = (json.bufferViews ??= []).push(view) - 1;
      // The loader wants a type for an image in a buffer, but browsers go by the bytes.
      image.mimeType ??= bytes[0] === 0xff ? 'image/jpeg' : 'image/png';
    } else notes.push(`the texture ${describe(image.uri)} is missing`);
    delete image.uri;
  }
  const usable = (json.textures ?? []).map((texture) => {
    texture.source ??= texture.extensions?.EXT_texture_webp?.source ?? texture.extensions?.EXT_texture_avif?.source;
    delete texture.extensions;
    return decodesImages && json.images?.[texture.source ?? -1]?.bufferView !== undefined;
  });
  json.materials &&= JSON.parse(
    JSON.stringify(json.materials, (key, value: { index?: number } | null) =>
      key.endsWith('Texture') && !usable[value?.index ?? -1] ? undefined : value,
    ),
  ) as object[];
  return notes;
}
