import { RpcError } from 'posewire/net';
import { describe, expect, test } from 'vitest';
import { Double, Fetch, LINK_KINDS, Nudge, openPair, range } from '../support/connections.js';

const outcome = (call: Promise<unknown>) =>
  call.catch((error) => (error instanceof RpcError ? `${error.code}: ${error.message}` : error));
const settle = () => new Promise(setImmediate);
const never = () => new Promise<never>(() => {});

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test('each call runs once and gets its own result, in whatever order they finish', async () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 30, jitterMs: 25, loss: 0.2, duplicate: 0.3 } });
    const finishers: (() => void)[] = [];
    pair.client.handle(Double, ({ n }) => new Promise((resolve) => finishers.push(() => resolve({ n: 2 * n }))));
    const calls = range(500).map((n) => pair.server.call(Double, { n }));
    pair.run(4000);
    expect(finishers).toHaveLength(500);
    for (const finish of finishers.reverse()) finish();
    await settle();
    pair.run(4000);
    expect(await Promise.all(calls)).toEqual(range(500).map((n) => ({ n: 2 * n })));
  });

  test('what goes wrong in a handler comes back as an error', async () => {
    const pair = openPair({ ordered });
    pair.server.handle(Double, ({ n }) => {
      if (n === 0) throw new Error('sold out');
      return n === 1 ? Promise.reject(new Error('later')) : { n: -1 };
    });
    const calls = [...range(3).map((n) => pair.client.call(Double, { n })), pair.client.call(Nudge, {})].map(outcome);
    pair.run(100);
    await settle();
    pair.run(100);
    expect(await Promise.all(calls)).toEqual([
      'failed: sold out',
      'failed: later',
      expect.stringMatching(/^failed: double\.result\.n /),
      'no-handler: the peer has no handler for nudge',
    ]);
  });

  test('a request and a result may be 64 KiB, and no more', async () => {
    const pair = openPair({ ordered });
    pair.server.handle(Fetch, ({ data }) => ({ data: new Uint8Array(65_533 + data[0]) }));
    const call = (extra: number) => outcome(pair.client.call(Fetch, { data: new Uint8Array(65_533).fill(extra) }));
    const calls = [call(0), call(1)];
    expect(() => pair.client.call(Fetch, { data: new Uint8Array(65_534) })).toThrow('the request of fetch');
    pair.run(1000);
    expect(((await calls[0]) as any).data).toHaveLength(65_533);
    expect(await calls[1]).toBe('failed: the result of fetch may be at most 65536 bytes, got 65537');
  });
});

test('a call times out at its time, and its late reply is ignored', async () => {
  const pair = openPair({ conditions: { latencyMs: 300 } });
  pair.server.handle(Double, (request) => request);
  let result: unknown;
  void outcome(pair.client.call(Double, { n: 1 }, { timeoutMs: 500 })).then((value) => (result = value));
  const patient = pair.client.call(Double, { n: 2 });
  pair.run(499);
  await settle();
  expect(result).toBeUndefined();
  pair.run(1);
  await settle();
  expect(result).toBe('timeout: double got no reply within 500 ms');
  pair.run(1000);
  expect(await patient).toEqual({ n: 2 });
});

test('closing rejects the calls that wait, and later ones', async () => {
  const pair = openPair();
  pair.server.handle(Nudge, never);
  const waiting = outcome(pair.client.call(Nudge, {}));
  pair.run(100);
  pair.server.close('bye');
  pair.run(100);
  expect(await waiting).toBe('closed: the connection closed before nudge got a reply: bye');
  expect(await outcome(pair.client.call(Nudge, {}))).toMatch(/^closed/);
});

test('1,024 calls may wait and run at once', async () => {
  const pair = openPair();
  let running = 0;
  pair.server.handle(Nudge, () => (running++, never()));
  const calls = range(1025).map(() => outcome(pair.client.call(Nudge, {}, { timeoutMs: 500 })));
  expect(await calls.pop()).toBe('busy: 1024 calls are awaiting a reply');
  pair.run(600);
  const extra = outcome(pair.client.call(Nudge, {}));
  pair.run(100);
  expect([running, await extra]).toEqual([1024, 'busy: the peer is running 1024 calls']);
});

test('a call has one handler at a time, which need not return anything if there are no results', async () => {
  const pair = openPair();
  const stop = pair.server.handle(Nudge, never);
  expect(() => pair.server.handle(Nudge, never)).toThrow('already has a handler');
  stop();
  pair.server.handle(Nudge, () => {});
  const call = pair.client.call(Nudge, {});
  pair.run(100);
  expect(await call).toEqual({});
});
