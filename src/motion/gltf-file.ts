import { describe } from '../base/index.js';
import { type GltfDocument, openGltf, readBuffers, readUri } from './gltf-container.js';
import type { ParsedFile, SideFileReader } from './motion.js';

const DRACO = 'KHR_draco_mesh_compression';

/** A glTF, GLB or VRM file, through three's loader, which is handed every byte so that it requests none. */
export async function readGltf(bytes: Uint8Array, readFile: SideFileReader | undefined): Promise<ParsedFile> {
  const { json, chunk } = openGltf(bytes);
  const buffers = await readBuffers(json, chunk, readFile);
  checkNodeTree(json);
  // The loader would move a node's offset into `pivot`, which a pose has no place for.
  for (const { extras } of json.nodes ?? []) delete extras?.pivot;
  const notes = [...dropDracoMeshes(json), ...(await embedTextures(json, buffers, readFile))];

  const { GLTFLoader } = await import('three/addons/loaders/GLTFLoader.js');
  const loader = new GLTFLoader().register((parser) => {
    parser.loadBuffer = async (index) => new Uint8Array(buffers[index] ?? []).buffer;
    return { name: 'posewire_buffers' };
  });
  if (json.extensionsUsed?.some((name) => name.endsWith('meshopt_compression'))) {
    loader.setMeshoptDecoder((await import('three/addons/libs/meshopt_decoder.module.js')).MeshoptDecoder);
  }
  try {
    const { scene, animations } = await loader.parseAsync(JSON.stringify(json), '');
    return { root: scene, animations, stated: { metresPerUnit: 1, reason: 'glTF is in metres' }, notes };
  } catch (cause) {
    throw new Error(`the glTF data is damaged (${(cause as Error).message})`, { cause });
  }
}

/** The loader never settles on a loop of nodes, and gives no objects for a file with no scene. */
function checkNodeTree(json: GltfDocument): void {
  const nodes = json.nodes ?? [];
  const children = nodes.flatMap((node) => node.children ?? []);
  const childSet = new Set(children);
  const roots = [...nodes.keys()].filter((index) => !childSet.has(index));
  const reached = new Set(roots);
  for (const index of reached) for (const child of nodes[index]?.children ?? []) reached.add(child);
  if (childSet.size < children.length || reached.size !== nodes.length) {
    throw new Error('the glTF data is damaged: its nodes do not form a tree');
  }
  if (!json.scenes?.[json.scene ?? 0]?.nodes?.length) Object.assign(json, { scenes: [{ nodes: roots }], scene: 0 });
}

/** Draco's decoder is a separate download, and it never touches the motion. */
function dropDracoMeshes(json: GltfDocument): string[] {
  if (!json.extensionsUsed?.includes(DRACO)) return [];
  json.extensionsUsed = json.extensionsUsed.filter((name) => name !== DRACO);
  for (const node of json.nodes ?? []) {
    const primitives = json.meshes?.[node.mesh ?? -1]?.primitives ?? [];
    if (primitives.some(({ extensions = {} }) => DRACO in extensions)) delete node.mesh;
  }
  return ['its Draco-compressed meshes were left out; the motion does not depend on them'];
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
    if (image.uri === undefined) continue;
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
