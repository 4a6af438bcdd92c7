import { describe } from '../base/index.js';
import { ByteReader } from '../bits/index.js';
import { toBytes } from '../recording/index.js';
import { decodeFileText, startsWithText } from './file-text.js';
import type { SideFileReader } from './motion.js';

/** The words that mark a GLB file and its chunks, as little-endian integers. */
export const GLB = { magic: 0x46546c67, json: 0x4e4f534a, binary: 0x004e4942 } as const;

/** The parts of a glTF document that are checked or changed before three's loader sees it. */
export interface GltfDocument {
  asset?: { version?: string };
  extensionsUsed?: string[];
  buffers?: { uri?: string; byteLength: number; extensions?: object }[];
  extensions?: Record<string, { humanoid?: { humanBones?: Record<string, { bone?: string; node?: number } | null> } }>;
  bufferViews?: { buffer: number; byteLength: number; byteOffset?: number; byteStride?: number }[];
  accessors?: { bufferView?: number; byteOffset?: number; componentType: number; type: string; count: number }[];
  animations?: {
    channels: { sampler: number; target: ChannelTarget }[];
    samplers?: { input: number; output: number }[];
  }[];
  skins?: { joints: number[] }[];
  images?: { uri?: string; bufferView?: number; mimeType?: string }[];
  textures?: { source?: number; extensions?: Record<string, { source?: number }> }[];
  materials?: object[];
  meshes?: { primitives: { extensions?: object }[] }[];
  nodes?: { name?: string; children?: number[]; mesh?: number; skin?: number; extras?: Record<string, unknown> }[];
  scenes?: { nodes?: number[] }[];
  scene?: number;
}

interface ChannelTarget {
  node?: number;
  path: string;
  extensions?: { KHR_animation_pointer?: { pointer?: string } };
}

/** The document of a .gltf or .glb file, and a GLB's binary chunk. */
export function openGltf(bytes: Uint8Array): { json: GltfDocument; chunk: Uint8Array | undefined } {
  if (!startsWithText(bytes, 'glTF')) return { json: parseDocument(bytes), chunk: undefined };
  const header = new ByteReader(bytes.subarray(4));
  const version = header.u32();
  const length = header.u32();
  if (header.failed) throw new Error('the file is cut short inside its header');
  if (length > bytes.length) throw new Error(`the file is cut short: it has ${bytes.length} of its ${length} bytes`);
  if (version !== 2) throw new Error(`it is glTF version ${version}, and only version 2 can be read`);
  const reader = new ByteReader(bytes.subarray(12, length));
  const chunks = new Map<number, Uint8Array>();
  while (reader.remaining > 0) {
    const size = reader.u32();
    chunks.set(reader.u32(), reader.bytes(size));
  }
  if (reader.failed || !chunks.has(GLB.json)) throw new Error('the GLB data is damaged: its chunks do not add up');
  return { json: parseDocument(chunks.get(GLB.json)!), chunk: chunks.get(GLB.binary) };
}

function parseDocument(bytes: Uint8Array): GltfDocument {
  let json: GltfDocument | null;
  try {
    json = JSON.parse(decodeFileText(bytes).replaceAll('\0', '')) as GltfDocument | null;
  } catch (cause) {
    throw new Error(`its JSON is cut short or damaged (${(cause as Error).message})`, { cause });
  }
  const version = json?.asset?.version;
  if (!json || version === undefined) throw new Error('this is not a glTF file: it has no asset version');
  if (!/^2(\.|$)/.test(version))
    throw new Error(`it is glTF version ${describe(version)}, and only version 2 can be read`);
  return json;
}

/** The bytes that a URI names: its own, or a side file's. Undefined for a missing file, and for any other scheme. */
export async function readUri(uri: string, readFile: SideFileReader | undefined): Promise<Uint8Array | undefined> {
  const base64 = /^data:[^,]*;base64,/i.exec(uri);
  if (base64) {
    const text = decodeBase64(uri.slice(base64[0].length));
    return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  }
  if (/^([a-z][a-z\d+.-]*:|[/\\])/i.test(uri)) return undefined;
  // URIs should be percent-encoded, but many exporters write the name as it is.
  for (const path of new Set([unescapePath(uri), uri])) {
    const bytes = await readFile?.(path.replaceAll('\\', '/'));
    if (bytes) return toBytes(bytes);
  }
  return undefined;
}

function decodeBase64(text: string): string {
  try {
    return atob(text);
  } catch (cause) {
    throw new Error('the glTF data is damaged: one of its data URIs is not base64', { cause });
  }
}

function unescapePath(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri;
  }
}

/** Every buffer's bytes. One with no source is the stand-in that meshopt compression leaves, and is never read. */
export async function readBuffers(
  json: GltfDocument,
  chunk: Uint8Array | undefined,
  readFile: SideFileReader | undefined,
): Promise<(Uint8Array | undefined)[]> {
  const buffers: (Uint8Array | undefined)[] = [];
  for (const [index, { uri, byteLength, extensions }] of (json.buffers ?? []).entries()) {
    if (uri !== undefined && typeof uri !== 'string')
      throw new Error(`the glTF data is damaged: the URI of buffer ${index} is not text`);
    const bytes = uri === undefined ? (index === 0 ? chunk : undefined) : await readUri(uri, readFile);
    const label = uri === undefined || uri.startsWith('data:') ? `buffer ${index}` : `the file ${describe(uri)}`;
    if (!bytes && !Object.keys(extensions ?? {}).some((name) => name.endsWith('meshopt_compression'))) {
      throw new Error(`it needs ${label}, which is not with it`);
    }
    if (bytes && bytes.length < byteLength) {
      throw new Error(`${label} is cut short: it has ${bytes.length} of its ${byteLength} bytes`);
    }
    buffers.push(bytes);
  }
  return buffers;
}
