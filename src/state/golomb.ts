import type { BitReader, BitWriter } from '../bits/index.js';

// Exponential Golomb codes, for whole numbers below 2^30 that are usually small. With v = value + 2^order, and n the
// place of v's top bit: n - order zeros, a one, then the n lower bits of v.

const topBit = (value: number, order: number): number => 31 - Math.clz32(value + (1 << order));

export function golombBits(value: number, order = 0): number {
  return 2 * topBit(value, order) - order + 1;
}

export function writeGolomb(out: BitWriter, value: number, order = 0): void {
  const top = topBit(value, order);
  // One at a time, as they are read, so that a padded writer and a padded reader agree.
  for (let zeros = top - order; zeros > 0; zeros--) out.flag(false);
  out.flag(true).bits(value + (1 << order) - (1 << top), top);
}

export function readGolomb(reader: BitReader, order = 0): number {
  let top = order;
  while (!reader.flag()) if (++top > 30) return reader.fail();
  return (1 << top) + reader.bits(top) - (1 << order);
}
