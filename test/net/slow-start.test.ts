import { describe, expect, test } from 'vitest';
import { percentile } from '../../bench/statistics.js';
import { runTransfer } from '../../bench/transfer/transfer-run.js';
import { Chat, collect, File, LINK_KINDS, openPair } from '../support/connections.js';

describe.each(LINK_KINDS)('on $kind', ({ ordered }) => {
  test('a transfer does not flood a link that is far slower than the limit, seed 1', () => {
    const conditions = { latencyMs: 50, bytesPerSecond: 48_000, queueBytes: 1e6 };
    const run = runTransfer(300_000, { ordered, conditions, seed: 1 });
    expect(percentile(run.poseDelaysMs, 1)).toBeLessThan(500);
    expect(run.bytesPerSecond).toBeGreaterThan(0.75 * conditions.bytesPerSecond);
  });

  test.each([1200, 16_384])(
    'in packets of %i B, a transfer sends 8 KiB until it hears back, and chat does not wait',
    (maxPacketBytes) => {
      const pair = openPair({ ordered, conditions: { latencyMs: 100 }, both: { maxPacketBytes } });
      const chats = collect(pair.server, Chat);
      const transfer = pair.client.transfer(File, { data: new Uint8Array(200_000) });
      pair.run(50);
      pair.client.send(Chat, { n: 1 });
      pair.run(115);
      expect(chats).toEqual([{ n: 1 }]);
      const { sent } = pair.client.stats.channels.large;
      expect(sent).toBeGreaterThanOrEqual(8192);
      expect(sent).toBeLessThan(8192 + 2400);
      pair.run(1200);
      expect(transfer.state).toBe('done');
    },
  );

  test('a transfer after a pause starts as slowly as the first did', () => {
    const pair = openPair({ ordered, conditions: { latencyMs: 100 } });
    const sentBytes = () => pair.client.stats.channels.large.sent;
    pair.client.send(File, { data: new Uint8Array(200_000) });
    pair.run(5000);
    const before = sentBytes();
    pair.client.send(File, { data: new Uint8Array(200_000) });
    pair.run(165);
    expect(before).toBeGreaterThan(200_000);
    expect(sentBytes() - before).toBeLessThan(8192 + 2400);
  });

  test('a transfer sits out an outage of 8 s, and takes up its speed again', () => {
    const pair = openPair({ ordered });
    const files = collect(pair.server, File);
    pair.client.send(File, { data: new Uint8Array(1e6) });
    pair.run(400);
    for (const link of [pair.up, pair.down]) link.configure({ loss: 1 });
    pair.run(8000);
    expect(files).toEqual([]);
    for (const link of [pair.up, pair.down]) link.configure({ loss: 0 });
    pair.run(4000);
    expect(files).toHaveLength(1);
  });
});
