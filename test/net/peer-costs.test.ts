import { createConnection } from 'posewire/net';
import { expect, test } from 'vitest';
import { collect, createPair, Fetch, Loud, Nudge, openPair, range } from '../support/connections.js';

const settle = () => new Promise(setImmediate);

test('a flood of hellos earns ten answers a second', () => {
  let hello!: Uint8Array;
  let welcomes = 0;
  createConnection({ role: 'client', link: { ordered: false, send: (packet) => (hello = packet) } }).update(0);
  const link = { ordered: false, send: (packet: Uint8Array) => (welcomes += Number(packet[0] === 0xf9)) };
  const server = createConnection({ role: 'server', link });
  for (const nowMs of range(1000)) server.receive(hello, nowMs);
  expect(welcomes).toBe(1 + 10);
});

test('a hello that makes an async onHello throw is refused, and the error is reported', async () => {
  const pair = createPair({ server: { onHello: async (hello) => JSON.parse(new TextDecoder().decode(hello)) } });
  const errors: unknown[] = [];
  pair.server.on('error', (error) => errors.push(error));
  pair.run(50);
  await settle();
  pair.run(50);
  expect(pair.client.closure).toMatchObject({ code: 'refused', reason: 'the server could not check the hello' });
  expect(errors).toEqual([expect.any(SyntaxError)]);
});

test('running handlers hold requests up to maxQueuedBytes, and then the next is busy', async () => {
  const pair = openPair({ server: { maxQueuedBytes: 2 * 1003 } });
  const finishers: (() => void)[] = [];
  const data = new Uint8Array(1000);
  pair.server.handle(Fetch, () => new Promise((resolve) => finishers.push(() => resolve({ data: data.slice(0, 1) }))));
  const calls = range(3).map(() => pair.client.call(Fetch, { data }).catch((error) => error.code));
  pair.run(100);
  expect([finishers.length, await calls[2]]).toEqual([2, 'busy']);
  finishers[0]();
  await settle();
  void pair.client.call(Fetch, { data });
  pair.run(100);
  expect(finishers).toHaveLength(3);
});

test.each([
  [{ message: 'sold out' }, 'sold out'],
  [Object.assign(new Error(), { message: 42 }), 'an unknown error'],
  [null, 'an unknown error'],
])('a handler that rejects with %o still answers', async (thrown, message) => {
  const pair = openPair();
  pair.server.handle(Nudge, () => Promise.reject(thrown));
  const call = pair.client.call(Nudge, {}).catch((error) => error);
  pair.run(50);
  await settle();
  pair.run(10_000);
  expect(await call).toMatchObject({ code: 'failed', message });
});

test('a peer that talks but never reads is closed after stallMs', () => {
  const pair = openPair({ ordered: true, both: { stallMs: 5000 } });
  pair.down.bufferedBytes = () => 65_535;
  pair.run(8000);
  pair.down.bufferedBytes = () => 65_536;
  pair.run(4900);
  expect(pair.server.state).toBe('open');
  pair.run(2200);
  expect(pair.server.closure).toMatchObject({ code: 'stalled', reason: "the link's buffer stayed full for 5000 ms" });
});

test('unreliable messages that the rate has kept back for two seconds are dropped, all but the newest', () => {
  const pair = openPair({ both: { bytesPerSecond: 10_000 } });
  const arrived = collect(pair.server, Loud);
  for (const n of range(100)) pair.client.send(Loud, { data: new Uint8Array(1000).fill(n) });
  pair.run(10_000);
  const numbers = arrived.map(({ data }) => data[0]);
  expect(numbers).toEqual([...range(numbers.length - 1), 99]);
  expect(Math.abs(numbers.length - 21)).toBeLessThan(3);
  expect(pair.client.stats.dropped).toBe(100 - numbers.length);
});
