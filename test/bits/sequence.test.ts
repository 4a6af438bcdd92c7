import { describe, expect, it } from 'vitest';
import { SequenceRing, unwrapSequence, wrapSequence } from '../../src/bits/index.js';

describe('sequence numbers', () => {
  it.each([0, 65_535, 2 ** 31 - 1, 2 ** 40])('unwrap to the nearest, around %d', (near) => {
    for (const distance of [-32_768, -1, 0, 1, 32_767]) {
      expect(unwrapSequence(wrapSequence(near + distance, 16), 16, near)).toBe(near + distance);
    }
  });
});

describe('a sequence ring', () => {
  it('drops each old value once, and never gives one for another number', () => {
    const dropped: number[] = [];
    const ring = new SequenceRing<string>(4, (_, sequence) => dropped.push(sequence));
    for (const sequence of [0, 2, 1, 5]) expect(ring.set(sequence, `v${sequence}`)).toBe(true);
    expect(dropped).toEqual([0, 1]);
    expect(ring.set(1, 'too old')).toBe(false);
    expect([1, 2, 4, 5, 6].map((sequence) => ring.get(sequence))).toEqual([
      undefined,
      'v2',
      undefined,
      'v5',
      undefined,
    ]);
    expect(ring.take(2)).toBe('v2');
    ring.set(1e6, 'far');
    ring.clear();
    expect(dropped).toEqual([0, 1, 5, 1e6]);
  });
});
