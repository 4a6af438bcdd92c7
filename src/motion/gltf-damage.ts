// three's loader trusts its input, and meets damage with whatever the engine throws. This finds words for it.
import type { GLTFParser } from 'three/addons/loaders/GLTFLoader.js';
import type { GltfDocument } from './gltf-container.js';

/** The document's lists, by what the loader calls one of their items. */
const LISTS = {
  scene: 'scenes',
  node: 'nodes',
  mesh: 'meshes',
  accessor: 'accessors',
  bufferView: 'bufferViews',
  buffer: 'buffers',
  material: 'materials',
  texture: 'textures',
  image: 'images',
  skin: 'skins',
  animation: 'animations',
  camera: 'cameras',
} as const;

const COMPONENT_BYTES: Readonly<Record<number, number>> = { 5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4 };
const COMPONENTS: Readonly<Record<string, number>> = {
  SCALAR: 1,
  VEC2: 2,
  VEC3: 3,
  VEC4: 4,
  MAT2: 4,
  MAT3: 9,
  MAT4: 16,
};
/** An accessor with no data is all zeros, and could ask for any amount of them. */
const MAX_EMPTY_ELEMENTS = 2 ** 24;

type Item = keyof typeof LISTS;

/** Damage that has been put into words. */
export class GltfDamage extends Error {
  constructor(what: string, cause?: unknown) {
    super(`the glTF data is damaged: ${what}`, { cause });
  }
}

const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);
const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;
const listOf = (json: GltfDocument, item: Item): unknown[] => (json as Record<string, unknown[]>)[LISTS[item]] ?? [];

/** Throws unless each list is one of objects. Everything that reads the document may then rely on that. */
export function checkLists(json: GltfDocument): void {
  const { extensionsUsed = [] } = json;
  if (!Array.isArray(extensionsUsed) || extensionsUsed.some((name) => typeof name !== 'string')) {
    throw new GltfDamage('its "extensionsUsed" is not a list of names');
  }
  for (const item of Object.keys(LISTS) as Item[]) {
    const list = listOf(json, item);
    if (!Array.isArray(list)) throw new GltfDamage(`its "${LISTS[item]}" is not a list`);
    const bad = list.findIndex((entry) => !isObject(entry));
    if (bad >= 0) throw new GltfDamage(`${item} ${bad} is not an object`);
  }
}

/** Throws unless the nodes, skins and animations fit together. The loader never settles on a loop of nodes. */
export function checkStructure(json: GltfDocument): void {
  const checkIndexes = (owner: string, item: Item, indexes: unknown): void => {
    if (!Array.isArray(indexes)) throw new GltfDamage(`${owner} has no list of ${LISTS[item]}`);
    for (const index of indexes) checkIndex(json, owner, item, index);
  };
  json.scenes?.forEach(({ nodes = [] }, at) => checkIndexes(`scene ${at}`, 'node', nodes));
  json.skins?.forEach(({ joints }, at) => checkIndexes(`skin ${at}`, 'node', joints));
  json.meshes?.forEach(({ primitives }, at) => {
    if (!Array.isArray(primitives) || !primitives.every(isObject)) throw new GltfDamage(`mesh ${at} has no primitives`);
  });
  json.nodes?.forEach((node, at) => {
    checkIndexes(`node ${at}`, 'node', node.children ?? []);
    if (node.mesh !== undefined) checkIndex(json, `node ${at}`, 'mesh', node.mesh);
    if (node.skin !== undefined) checkIndex(json, `node ${at}`, 'skin', node.skin);
    for (const [key, length] of Object.entries({ translation: 3, rotation: 4, scale: 3, matrix: 16 })) {
      const values = (node as Record<string, unknown>)[key];
      if (
        values === undefined ||
        (Array.isArray(values) && values.length === length && values.every(Number.isFinite))
      ) {
        continue;
      }
      throw new GltfDamage(`the ${key} of node ${at} is not ${length} numbers`);
    }
  });
  json.animations?.forEach(({ channels, samplers }, at) => {
    if (!Array.isArray(channels)) throw new GltfDamage(`animation ${at} has no list of channels`);
    channels.forEach((channel, index) => {
      const owner = `channel ${index} of animation ${at}`;
      const sampler = samplers?.[channel?.sampler];
      if (!sampler || !isObject(channel.target))
        throw new GltfDamage(`${owner} has no ${sampler ? 'target' : 'sampler'}`);
      checkIndexes(owner, 'accessor', [sampler.input, sampler.output]);
      if (channel.target.node !== undefined) checkIndex(json, owner, 'node', channel.target.node);
    });
  });

  const children = (json.nodes ?? []).flatMap((node) => node.children ?? []);
  const reached = new Set(rootNodes(json));
  for (const index of reached) for (const child of json.nodes![index]!.children ?? []) reached.add(child);
  if (new Set(children).size < children.length || reached.size !== listOf(json, 'node').length) {
    throw new GltfDamage('its nodes do not form a tree');
  }
}

/** The nodes that are nobody's child. */
export function rootNodes({ nodes = [] }: GltfDocument): number[] {
  const children = new Set(nodes.flatMap((node) => node.children ?? []));
  return [...nodes.keys()].filter((index) => !children.has(index));
}

/**
 * Has each part checked as the loader comes to it, and whatever else goes wrong there blamed on that part. The loader
 * is then left waiting: it drops some of its promises, and a rejection of one of those would end a Node process.
 */
export function watchParser(parser: GLTFParser, json: GltfDocument, onDamage: (damage: GltfDamage) => void): void {
  const load = parser.getDependency.bind(parser);
  parser.getDependency = async (type, index) => {
    try {
      if (type in LISTS) checkIndex(json, 'it', type as Item, index);
      if (type === 'accessor') checkAccessor(json, index);
      if (type === 'bufferView') checkBufferView(json, index);
      return await load(type, index);
    } catch (cause) {
      const told = cause instanceof TypeError || cause instanceof RangeError ? '' : ` (${(cause as Error).message})`;
      const what = `${type} ${index} lacks something that it needs, or has it in the wrong form${told}`;
      onDamage(cause instanceof GltfDamage ? cause : new GltfDamage(what, cause));
      return new Promise(() => {});
    }
  };
}

function checkIndex(json: GltfDocument, owner: string, item: Item, index: unknown): void {
  if (!isCount(index)) throw new GltfDamage(`${owner} does not say which ${item} it needs`);
  const { length } = listOf(json, item);
  if ((index as number) >= length) throw new GltfDamage(`${owner} needs ${item} ${index}, and the file has ${length}`);
}

function checkAccessor(json: GltfDocument, index: number): void {
  const { bufferView, byteOffset = 0, componentType, type, count } = json.accessors![index]!;
  const size = COMPONENT_BYTES[componentType]! * COMPONENTS[type]!;
  if (!(size > 0) || !isCount(count)) throw new GltfDamage(`accessor ${index} has no valid type or count`);
  if (bufferView !== undefined) checkIndex(json, `accessor ${index}`, 'bufferView', bufferView);
  const view = json.bufferViews?.[bufferView ?? -1];
  const end = byteOffset + (view?.byteStride || size) * (count - 1) + size;
  if (view ? end <= view.byteLength : count <= MAX_EMPTY_ELEMENTS) return;
  throw new GltfDamage(`accessor ${index} reaches past the end of its data`);
}

function checkBufferView(json: GltfDocument, index: number): void {
  const { buffer, byteOffset = 0, byteLength } = json.bufferViews![index]!;
  checkIndex(json, `bufferView ${index}`, 'buffer', buffer);
  if (byteOffset >= 0 && byteOffset + byteLength <= json.buffers![buffer]!.byteLength) return;
  throw new GltfDamage(`bufferView ${index} reaches past the end of its buffer`);
}
