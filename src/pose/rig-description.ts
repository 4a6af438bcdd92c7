import { ByteReader, ByteWriter, deflate, inflateExactly } from '../bits/index.js';
import { checkRig, defineRig, RIG_LIMITS, type Rig, rigBytes } from './rig.js';

/** No rig description is longer, packed or inflated: the limits on bones, weights and names come to 577,541 B. */
export const MAX_RIG_BYTES = 580_000;

/** A rig as bytes, for a peer or a file. It loses nothing, so the hash survives. */
export function encodeRig(rig: Rig): Uint8Array<ArrayBuffer> {
  const plain = rigBytes(checkRig(rig));
  return new ByteWriter().varint(plain.length).blob(deflate(plain)).take();
}

/** The rig that `encodeRig` wrote, or undefined when the bytes are not one. */
export function decodeRig(bytes: Uint8Array): Rig | undefined {
  const packed = new ByteReader(bytes);
  const size = packed.varint(MAX_RIG_BYTES);
  const deflated = packed.blob(MAX_RIG_BYTES);
  const plain = packed.finished && inflateExactly(deflated, size);
  if (!plain) return undefined;

  const reader = new ByteReader(plain);
  const many = <T>(length: number, read: (index: number) => T): T[] => Array.from({ length }, (_, i) => read(i));
  const boneCount = reader.varint(RIG_LIMITS.bones);
  const weightCount = reader.varint(RIG_LIMITS.weights);
  const scales = reader.varint(1) === 1;
  const names = many(boneCount, () => reader.text(RIG_LIMITS.nameBytes));
  const weights = many(weightCount, () => reader.text(RIG_LIMITS.nameBytes));
  const parents = many(boneCount, (bone) => bone - 1 - reader.varint(bone));
  const radii = many(boneCount, () => reader.f32());
  const rest = many((scales ? 10 : 7) * boneCount + weightCount, () => reader.f32());
  if (!reader.finished) return undefined;
  try {
    return defineRig({ names, parents, rest, radii, scales, weights });
  } catch {
    return undefined;
  }
}
