import { expect, test } from 'vitest';
import { fuzz as fuzzConnection } from '../../bench/fuzz/connection.js';
import { fuzz as fuzzParts } from '../../bench/fuzz/parts.js';
import { soakNetcode } from '../../bench/soak/netcode-soak.js';

test('every promise holds on a hostile link, past the wrap, in flat memory, seed 7', async () => {
  const result = await soakNetcode({ seed: 7, rounds: 3, roundSeconds: 105, crateCount: 16, maxPacketBytes: 512 });
  expect(result.faults).toEqual([]);
  expect(result.packetsEachWay).toBeGreaterThan(2 ** 16);
  expect(result.reliableMessages).toBeGreaterThan(10_000);
  expect(result.files).toBeGreaterThan(50);
  expect(result.roundsConverged).toBe(3);
  expect(result.retainedBytes[2] - result.retainedBytes[0]).toBeLessThan(2 ** 21);
});

test('the connection survives damaged packets and rough schedules', () => {
  expect(() => fuzzConnection(1, 4000)).not.toThrow();
});

test('the joiner and the framer survive damaged input', () => {
  expect(() => fuzzParts(1, 5000)).not.toThrow();
});
