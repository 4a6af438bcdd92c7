// What extensions say about motion, rewritten in the plain glTF that three's loader reads.
import type { GltfDocument } from './gltf-container.js';
import { listNames } from './node-names.js';

const PATHS = ['translation', 'rotation', 'scale', 'weights'];

/** Makes plain channels of the `KHR_animation_pointer` ones that move a node. Returns notes on those that are left. */
export function resolvePointers(json: GltfDocument): string[] {
  const others = new Set<string>();
  for (const channel of (json.animations ?? []).flatMap(({ channels }) => channels)) {
    const { node, path, extensions } = channel.target;
    if (node !== undefined && PATHS.includes(path)) continue;
    const pointer = String(extensions?.KHR_animation_pointer?.pointer ?? path);
    const [, index, property = ''] = /^\/nodes\/(\d+)\/(\w+)$/.exec(pointer) ?? [];
    const moves = PATHS.includes(property) && json.nodes?.[Number(index)];
    channel.target = moves ? { node: Number(index), path: property } : { path };
    if (!moves) others.add(pointer);
  }
  if (others.size === 0) return [];
  const through = json.extensionsUsed?.includes('KHR_animation_pointer') ? ' through KHR_animation_pointer' : '';
  return [`what it animates${through} that is no part of a pose was left out: ${listNames([...others], 3)}`];
}

/** Gives each node that a VRM or a VRM animation lists as a bone that bone's name, as `userData.humanBone`. */
export function markHumanBones({ extensions, nodes = [] }: GltfDocument): void {
  const table = (extensions?.VRMC_vrm ?? extensions?.VRMC_vrm_animation ?? extensions?.VRM)?.humanoid?.humanBones;
  for (const [key, entry] of Object.entries(table ?? {})) {
    const node = nodes[entry?.node ?? -1];
    // VRM 0 has a list, and names each joint of the thumb as VRM 1 names the next.
    const oldName = Array.isArray(table) && String(entry?.bone);
    const humanBone = oldName
      ? oldName.replace('ThumbProximal', 'ThumbMetacarpal').replace('ThumbIntermediate', 'ThumbProximal')
      : key;
    if (node) Object.assign(node, { name: node.name || humanBone, extras: { ...node.extras, humanBone } });
  }
}
