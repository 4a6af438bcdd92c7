// docs/formats/rig.md
import { inflate, Reader, times } from './bytes.js';
import { demand } from './refusal.js';

export interface Bone {
  name: string;
  parent: number;
  radius: number;
  position: number[];
  rotation: number[];
  /** (1, 1, 1) in a rig without scales. */
  scale: number[];
  unit: number;
}

export interface SpecRig {
  bones: Bone[];
  hasScales: boolean;
  weightNames: string[];
  restWeights: number[];
  hash: number;
}

function crc32(bytes: Uint8Array): number {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** The rig that a description holds. */
export function readRig(description: Uint8Array): SpecRig {
  const outer = new Reader(description);
  const length = outer.varint();
  demand(length <= 580_000);
  const canonical = inflate(outer.take(outer.varint()), length);
  demand(outer.rest().length === 0);

  const reader = new Reader(canonical);
  const floats = (count: number) => times(count, () => reader.float32());
  const [boneCount, weightCount, hasScales] = [reader.varint(), reader.varint(), reader.unsigned(1)];
  demand(boneCount >= 1 && boneCount <= 1024 && weightCount <= 1024 && hasScales <= 1);
  const names = times(boneCount, () => reader.text());
  const weightNames = times(weightCount, () => reader.text());
  const parents = times(boneCount, (bone) => bone - 1 - reader.varint());
  const radii = floats(boneCount);
  const places = times(boneCount, () => ({ position: floats(3), rotation: floats(4) }));
  const scales = times(boneCount, () => (hasScales ? floats(3) : [1, 1, 1]));
  const restWeights = floats(weightCount);
  demand(reader.rest().length === 0);

  const bones: Bone[] = [];
  parents.forEach((parent, index) => {
    const [name, radius, scale] = [names[index], radii[index], scales[index]];
    demand(parent >= -1 && radius >= 0 && radius <= 1000 && scale.every((part) => Math.abs(part) <= 1e9));
    demand(places[index].rotation.some((part) => part !== 0));
    const unit = (bones[parent]?.unit ?? 1) * (Math.max(...scale.map(Math.abs)) || 1);
    bones.push({ name, parent, radius, scale, ...places[index], unit: Math.min(1e9, Math.max(1e-9, unit)) });
  });
  return { bones, hasScales: hasScales === 1, weightNames, restWeights, hash: crc32(canonical) };
}
