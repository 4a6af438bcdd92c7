import { createHash } from 'node:crypto';
import { createRandom } from '../../src/base/index.js';

/** Seeded bytes that deflate cannot shrink. */
export function noise(length: number, seed: number): Uint8Array {
  const random = createRandom(seed);
  const words = new Uint32Array(Math.ceil(length / 4));
  for (let i = 0; i < words.length; i++) words[i] = 2 ** 32 * random();
  return new Uint8Array(words.buffer, 0, length);
}

export const sha256 = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex');
