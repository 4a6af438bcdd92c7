/**
 * A seeded stand-in for `Math.random`, the same in every engine: it adds a constant to a counter, and hashes the sum.
 */
export function createRandom(seed: number): () => number {
  let state = Math.imul(seed, 0x2c1b3c6d) ^ 0x5bd1e995;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}
