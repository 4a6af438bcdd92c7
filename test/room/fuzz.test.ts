import { expect, it } from 'vitest';
import { fuzz } from '../../bench/fuzz/room.js';

it('survives damaged, repeated and hostile packets, and then works again', () => {
  expect(() => fuzz(1, 16_000)).not.toThrow();
}, 60_000);
