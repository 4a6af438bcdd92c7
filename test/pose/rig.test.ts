import { crc32 as zlibCrc32 } from 'node:zlib';
import { decodeRig, defineRig, encodeRig } from 'posewire/codec';
import { describe, expect, it } from 'vitest';
import { fuzz } from '../../bench/fuzz/rig-description.js';
import { createRandom } from '../../src/base/index.js';
import { MAX_RIG_BYTES } from '../../src/pose/index.js';
import { rigBytes } from '../../src/pose/rig.js';
import { randomRig } from '../support/random-motion.js';

const pair = { names: ['a', 'b'], parents: [-1, 0], rest: [0, 1, 0, 0, 0, 0, 2, -0, 1, 0, 0, 0, 0, 1] };
const line = (count: number) => ({
  names: Array(count).fill(''),
  parents: Array.from({ length: count }, (_, i) => i - 1),
  rest: Array(count).fill([0, 0, 0, 0, 0, 0, 1]).flat(),
});

describe('defineRig', () => {
  it('copies its input, normalises rest rotations and fills in scales and weights', () => {
    const rest = Float32Array.from(pair.rest);
    const rig = defineRig({ ...pair, rest, scales: true, weights: ['w'] });
    rest.fill(9);
    expect([...rig.rest]).toEqual([0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 0]);
    expect([rig.scaleOffset, rig.weightOffset, rig.poseLength]).toEqual([14, 20, 21]);
  });

  it('hashes everything that steers a codec, as zlib would', () => {
    const changes = [
      {},
      { names: ['a', 'c'] },
      { parents: [-1, -1] },
      { radii: [0.03, 0.04] },
      { scales: true },
      { weights: [''] },
    ];
    const rigs = changes.map((change) => defineRig({ ...pair, ...change }));
    expect(new Set(rigs.map(({ hash }) => hash)).size).toBe(changes.length);
    expect(rigs[0]!.hash).toBe(zlibCrc32(rigBytes(rigs[0]!)));
  });

  it.each([
    [line(0), /names.length/],
    [line(1025), /names.length.*1024/],
    [{ ...pair, names: ['a', 7] }, /names\[1\] must be a string/],
    [{ ...pair, names: ['a', 'é'.repeat(128)] }, /names\[1\].*255/],
    [{ ...pair, parents: [1, -1] }, /parents\[0\].*"a"/],
    [{ ...pair, parents: [-1] }, /parents must have length 2/],
    [{ ...pair, rest: pair.rest.slice(1) }, /rest must have length 14/],
    [{ ...pair, rest: pair.rest.with(8, NaN) }, /NaN in the position of bone "b"/],
    [{ ...pair, rest: pair.rest.with(6, 0) }, /zero quaternion for bone "a"/],
    [{ ...pair, radii: [0.03, -1] }, /radii\[1\]/],
    [{ ...pair, weights: Array(1025).fill('') }, /weights.length/],
    [{ ...pair, scales: true, rest: [...pair.rest, 1, 1, 1, 1, 2e9, 1] }, /rest scale of bone "b"/],
    [undefined, /defineRig takes/],
  ])('names what is wrong: %#', (definition, message) => {
    expect(() => defineRig(definition as never)).toThrow(message);
  });
});

describe('a rig description', () => {
  it('loses nothing', () => {
    const rig = randomRig(1, 72, { radii: true, restScales: true, weights: 3 });
    expect(decodeRig(encodeRig(rig))).toEqual(rig);
  });

  it('holds the largest rig', () => {
    const random = createRandom(1);
    const name = () => String.fromCharCode(...Array.from({ length: 255 }, () => random() * 128));
    const names = () => Array.from({ length: 1024 }, name);
    const rig = defineRig({
      ...line(1024),
      parents: Array(1024).fill(-1),
      names: names(),
      weights: names(),
      scales: true,
    });
    expect(rigBytes(rig).length).toBeLessThanOrEqual(MAX_RIG_BYTES);
    expect(decodeRig(encodeRig(rig))?.hash).toBe(rig.hash);
  });

  it('is refused when cut short or added to', () => {
    const bytes = encodeRig(defineRig(pair));
    const bad = [...Array.from(bytes, (_, length) => bytes.subarray(0, length)), Uint8Array.of(...bytes, 0)];
    expect(bad.filter((each) => decodeRig(each))).toEqual([]);
  });

  it('survives fuzzing', () => {
    expect(() => fuzz(1, 10_000)).not.toThrow();
  });
});
