import fc from 'fast-check';
import { expect, test } from 'vitest';
import { noise } from '../../bench/soak/payloads.js';
import { ByteWriter } from '../../src/bits/index.js';
import { Joiner, splitPayload } from '../../src/net/index.js';

const payloadOf = (result: ReturnType<Joiner['add']>) => (result.ok ? result.payload : undefined);

test('parts fit their limit, and join in any order and with repeats', () => {
  const anyParts = fc.tuple(fc.nat(2 ** 40), fc.nat(3000), fc.integer({ min: 20, max: 1300 }), fc.array(fc.nat()));
  fc.assert(
    fc.property(anyParts, ([id, length, maxPartBytes, picks]) => {
      const payload = noise(length, id);
      const parts = splitPayload(id, payload, maxPartBytes);
      expect(Math.max(...parts.map((part) => part.length))).toBeLessThanOrEqual(maxPartBytes);
      const joiner = new Joiner(3000);
      const arrivals = [...picks.map((pick) => parts[pick % parts.length]), ...parts.toReversed()];
      const joined = arrivals.map((part) => payloadOf(joiner.add(part))).find(Boolean);
      expect(Buffer.compare(joined!, payload)).toBe(0);
    }),
  );
});

test('a part is not kept, and progress counts each once', () => {
  const [first, second] = splitPayload(1, Uint8Array.of(1, 2, 3, 4), 6);
  const joiner = new Joiner(4);
  const reused = Buffer.from(first);
  joiner.add(reused);
  expect(joiner.add(reused)).toMatchObject({ id: 1, receivedBytes: 2, totalBytes: 4, payload: undefined });
  reused.fill(0);
  expect(payloadOf(joiner.add(second))).toEqual(Uint8Array.of(1, 2, 3, 4));
});

test('every truncation and a trailing byte are refused, and spoil nothing', () => {
  const payload = noise(300, 1);
  const [first, second] = splitPayload(300, payload, 200);
  const joiner = new Joiner(300);
  joiner.add(first);
  for (let length = 0; length < second.length; length++) expect(joiner.add(second.subarray(0, length)).ok).toBe(false);
  expect(joiner.add(Uint8Array.of(...second, 0))).toEqual({ ok: false, code: 'malformed' });
  expect(payloadOf(joiner.add(second))).toEqual(payload);
});

test('a payload just over the limit, a stride of nothing and a dust of parts are refused', () => {
  const part = (total: number, stride: number) =>
    new ByteWriter().varint(0).varint(total).varint(stride).varint(0).bytes(new Uint8Array(stride)).take();
  const joiner = new Joiner(10_000);
  expect(joiner.add(part(10_000, 100)).ok).toBe(true);
  expect(joiner.add(part(10_001, 100))).toEqual({ ok: false, code: 'too-large' });
  for (const bad of [part(10, 0), part(0, 0), part(10_000, 1)]) expect(joiner.add(bad).ok).toBe(false);
  expect(() => splitPayload(0, new Uint8Array(10_000), 8)).toThrow('maxPartBytes');
});

test.each([
  { limit: 'count', joiner: new Joiner(1000, 2) },
  { limit: 'bytes', joiner: new Joiner(299, 9) },
])('the oldest unfinished payload makes way at the limit on $limit', ({ joiner }) => {
  const payloads = [0, 1, 2].map((id) => splitPayload(id, noise(100, id), 60));
  for (const [first] of payloads) joiner.add(first);
  const finished = payloads.toReversed().map(([, second]) => payloadOf(joiner.add(second)) !== undefined);
  expect(finished).toEqual([true, true, false]);
});
