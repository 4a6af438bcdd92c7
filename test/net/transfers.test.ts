import type { Connection, Transfer } from 'posewire/net';
import { describe, expect, test } from 'vitest';
import { noise, sha256 } from '../../bench/soak/payloads.js';
import { percentile } from '../../bench/statistics.js';
import { runTransfer, TICK_MS } from '../../bench/transfer/transfer-run.js';
import { Chat, collect, createPair, File, LINK_KINDS, openPair, Packed, range } from '../support/connections.js';

const MIB = 2 ** 20;
const zeros = (bytes: number) => ({ data: new Uint8Array(bytes) });

function watch(connection: Connection) {
  const transfers = new Set<Transfer>();
  connection.on('progress', (transfer) => transfers.add(transfer));
  return transfers;
}

test.each([1, 2, 3])(
  '2 MiB on a lossy link uses four fifths of the limit, and holds up no pose or chat, seed %i',
  (seed) => {
    const both = { bytesPerSecond: MIB / 2 };
    const run = runTransfer(2 * MIB, { seed, both, conditions: { latencyMs: 50, loss: 0.05 } });
    expect(run.bytesPerSecond).toBeGreaterThan(0.8 * both.bytesPerSecond);
    expect(run.posesHeld).toBe(0);
    expect(percentile(run.poseDelaysMs, 1)).toBeLessThan(TICK_MS);
    expect(percentile(run.chatDelaysMs, 0.5)).toBeLessThan(TICK_MS);
  },
);

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test.each(['bytesPerSecond', 'timeoutMs', 'stallMs', 'maxQueuedBytes', 'maxBufferedBytes'])(
    'a transfer and a message arrive when %s is Infinity',
    (limit) => {
      const pair = openPair({ ordered, both: { [limit]: Infinity } });
      const [files, chats] = [collect(pair.server, File), collect(pair.server, Chat)];
      pair.client.send(File, zeros(50_000));
      pair.client.send(Chat, { n: 1 });
      pair.run(1000);
      expect([files.length, chats.length]).toEqual([1, 1]);
    },
  );

  test('8 MiB arrive whole, with rising progress at both ends, and more throws', async () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 20, jitterMs: 10, loss: 0.02 } });
    const data = noise(8 * MIB, 1);
    const files = collect(pair.server, File);
    const [sent, received]: number[][] = [[], []];
    pair.server.on('progress', ({ transferredBytes }) => received.push(transferredBytes));
    const onProgress = ({ transferredBytes }: Transfer) => sent.push(transferredBytes);
    const transfer = pair.client.transfer(File, { data }, { onProgress });
    pair.run(15_000);
    expect(await transfer.finished).toBe('done');
    expect(files.map((file) => sha256(file.data))).toEqual([sha256(data)]);
    for (const steps of [sent, received]) {
      expect(steps.length).toBeGreaterThan(1000);
      expect(steps.every((bytes, i) => i === 0 || bytes > steps[i - 1])).toBe(true);
      expect(steps.at(-1)).toBe(transfer.totalBytes);
    }
    const lane = pair.client.openLane(0, 'raw', {});
    expect(lane.transfer(new Uint8Array(8 * MIB + 4096)).state).toBe('active');
    expect(() => lane.transfer(new Uint8Array(8 * MIB + 4097))).toThrow('at most 8392704 bytes');
  });

  test('a small one overtakes a large one, and many all arrive', () => {
    const pair = openPair({
      ordered,
      conditions: { latencyMs: 20, loss: 0.05 },
      server: { maxTransferBytes: 600_000 },
    });
    const files = collect(pair.server, File);
    const sizes = [500_000, 0, ...range(20).map((i) => 20_000 * (i + 1))];
    for (const size of sizes) pair.client.send(File, zeros(size));
    pair.run(20_000);
    const arrived = files.map(({ data }) => data.length);
    expect(arrived[0]).toBe(0);
    expect(arrived.toSorted()).toEqual(sizes.toSorted());
    expect(pair.server.stats.refused).toEqual({});
  });

  test.each(['sender', 'receiver'])('the %s can cancel, and the next one is unharmed', async (who) => {
    const pair = openPair({ ordered, conditions: { latencyMs: 20, jitterMs: 15, loss: 0.1 } });
    const files = collect(pair.server, File);
    const seen = watch(pair.server);
    const outgoing = pair.client.transfer(File, zeros(4 * MIB), { label: 'shirt.png' });
    pair.run(500);
    const [incoming] = seen;
    expect(incoming).toMatchObject({ name: 'file', label: 'shirt.png', totalBytes: outgoing.totalBytes });
    (who === 'sender' ? outgoing : incoming).cancel();
    pair.client.send(File, zeros(5));
    pair.run(5000);
    expect(await Promise.all([outgoing.finished, incoming.finished])).toEqual(['cancelled', 'cancelled']);
    expect(files).toEqual([zeros(5)]);
    expect(pair.up.stats.sentBytes).toBeLessThan(2 * MIB);
    expect(pair.client.stats.queuedBytes).toBe(0);
  });

  test('compression is used when it helps', () => {
    const pair = openPair({ ordered });
    const files = collect(pair.server, Packed);
    const values = [{ data: new Uint8Array(MIB).fill(7) }, { data: noise(20_000, 1) }];
    const [plain, random] = values.map((value) => pair.client.transfer(Packed, value));
    pair.run(1000);
    expect(plain.totalBytes).toBeLessThan(MIB / 64 + 8);
    expect(random.totalBytes).toBe(Packed.encode(values[1]).length);
    expect(files.map(({ data }) => sha256(data))).toEqual(values.map(({ data }) => sha256(data)));
  });

  test('closing fails it at both ends', async () => {
    const pair = openPair({ ordered });
    const seen = watch(pair.server);
    const outgoing = pair.client.transfer(File, zeros(MIB));
    pair.run(100);
    pair.client.close('bye');
    pair.run(100);
    for (const transfer of [outgoing, ...seen]) expect(transfer).toMatchObject({ state: 'failed', failure: 'bye' });
    expect(seen.size).toBe(1);
    expect(await pair.client.transfer(File, zeros(1)).finished).toBe('failed');
  });
});

test.each(['before', 'after'])("one byte over the peer's limit fails in words, begun %s the handshake", (when) => {
  const pair = createPair({ server: { maxTransferBytes: 10_003 } });
  if (when === 'after') pair.open();
  const [fits, over] = [10_000, 10_001].map((size) => pair.client.transfer(File, zeros(size), { compress: true }));
  pair.run(1000);
  expect(fits.state).toBe('done');
  expect(over.failure).toBe('file is 10004 bytes, and the peer takes at most 10003');
  expect(pair.client.state).toBe('open');
  // With `send` there is no handle to look at, so the failure has to be loud.
  pair.client.send(File, zeros(10_001));
  expect(pair.client.closure).toMatchObject({ code: 'overflow', reason: over.failure });
});

test('the largest transfer arrives when it deflates to almost nothing', () => {
  const pair = openPair();
  let arrivedBytes = 0;
  pair.server.openLane(0, 'raw', { receiveLarge: (payload) => (arrivedBytes = payload.length) });
  pair.client.openLane(0, 'raw', {}).transfer(new Uint8Array(8 * MIB + 4096), { compress: true });
  pair.run(1000);
  expect(arrivedBytes).toBe(8 * MIB + 4096);
});

test('256 transfers and 64 MiB may wait, and a cancel makes room', () => {
  for (const [count, bytes] of [
    [256, 1],
    [8, 8 * MIB],
  ]) {
    const lane = openPair().client.openLane(0, 'raw', {});
    const payload = new Uint8Array(bytes);
    const transfers = range(count).map(() => lane.transfer(payload));
    expect(transfers.every(({ state }) => state === 'active')).toBe(true);
    expect(lane.transfer(new Uint8Array(1)).state).toBe('failed');
    transfers[0].cancel();
    expect(lane.transfer(payload).state).toBe('active');
  }
});

test('misuse names the argument', () => {
  const { client } = openPair();
  expect(() => client.transfer(Chat, { n: 1 })).toThrow('channel "large"');
  expect(client.transfer(File, zeros(1), { label: 'x'.repeat(128) }).state).toBe('active');
  expect(() => client.transfer(File, zeros(1), { label: 'x'.repeat(129) })).toThrow('label');
  expect(() => client.transfer(File, zeros(1), { priority: 0 })).toThrow('priority');
});
