import { getFloat16 } from '@petamoriken/float16';
import { expect, test } from 'vitest';
import { bitsOfHalf, halfOfBits } from '../../src/bits/half-float.js';

test('all 65,536 half floats convert as the float16 package converts them', () => {
  const view = new DataView(new ArrayBuffer(2));
  const wrong = [];
  for (let bits = 0; bits < 65_536; bits++) {
    view.setUint16(0, bits);
    const half = getFloat16(view, 0);
    if (!Object.is(halfOfBits(bits), half) || (Number.isFinite(half) && bitsOfHalf(half) !== bits)) wrong.push(bits);
  }
  expect(wrong).toEqual([]);
});
