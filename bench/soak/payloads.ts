import { createHash } from 'node:crypto';
import { createRandom } from '../../src/base/index.js';

/** Seeded bytes that deflate cannot shrink. */
export function noise(length: number, seed: number): Uint8Array {
  const random = createRandom(seed);
  const bytes = new Uint8Array(length);
  for (let i = 0; i < length; i++) bytes[i] = 256 * random();
  return bytes;
}

export const sha256 = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex');
