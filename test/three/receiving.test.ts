import { runInNewContext } from 'node:vm';
import { createPoseSync } from 'posewire';
import { Group } from 'three';
import { expect, test, vi } from 'vitest';
import { createInbox, INBOX_LIMITS } from '../../src/three/inbox.js';
import { flush } from '../support/three-game.js';

const reused = new Uint8Array(4096);
const inReused = (bytes: Uint8Array) => (reused.set(bytes, 7), [reused.buffer, 7, bytes.length] as const);
const forms: Record<string, (bytes: Uint8Array<ArrayBuffer>) => unknown> = {
  ArrayBuffer: (bytes) => bytes.slice().buffer,
  'ArrayBuffer of another realm': (bytes) => runInNewContext('Uint8Array.from(bytes).buffer', { bytes }),
  Buffer: (bytes) => Buffer.from(...inReused(bytes)),
  DataView: (bytes) => new DataView(...inReused(bytes)),
  Blob: (bytes) => ({ size: bytes.length, arrayBuffer: async () => bytes.slice().buffer }),
};

test.each(Object.keys(forms))("bytes arrive as %s, among text, the game's own messages and echoes", async (form) => {
  let nowMs = 0;
  const queue: Uint8Array<ArrayBuffer>[] = [];
  const options = { clock: () => nowMs, send: (bytes: any) => queue.push(bytes), spawn: () => new Group() };
  const syncs = [createPoseSync(options), createPoseSync(options)];
  const source = new Group();
  syncs[0]!.publish(source);
  for (; nowMs < 1500; nowMs += 33) {
    source.position.x = Math.min(nowMs / 100, 5);
    for (const sync of syncs) sync.update();
    for (const bytes of queue.splice(0)) {
      for (const sync of syncs) {
        sync.receive(forms[form]!(bytes));
        reused.fill(255);
        for (const other of ['{"chat":1}', null, undefined, 7, {}, new ArrayBuffer(0), reused]) sync.receive(other);
      }
    }
    await flush();
  }
  expect(syncs.map(({ avatars }) => [...avatars.values()].map(({ object }) => object!.position.x))).toEqual([
    [],
    [expect.closeTo(5, 2)],
  ]);
});

test('a peer that is named by `from` leaves at once on disconnect', () => {
  let nowMs = 0;
  const options = { clock: () => nowMs, spawn: () => new Group() };
  const watcher = createPoseSync({ ...options, send: (bytes) => sender.receive(bytes) });
  const sender = createPoseSync({ ...options, send: (bytes) => watcher.receive(bytes, 42) });
  sender.publish(new Group());
  for (; nowMs < 500; nowMs += 33) for (const sync of [sender, watcher]) sync.update();
  expect([...watcher.avatars.values()].map(({ peer }) => peer)).toEqual(['42']);
  watcher.disconnect(42);
  expect(watcher.avatars.size).toBe(0);
});

function slowBlob(size = 1) {
  let finish!: (value: number | Error) => void;
  const read = new Promise((resolve, reject) => {
    finish = (value) => (value instanceof Error ? reject(value) : resolve(Uint8Array.of(value).buffer));
  });
  return { size, arrayBuffer: () => read, finish };
}

test('order is kept behind a slow Blob, through a failed one and a reused buffer', async () => {
  const seen: unknown[] = [];
  const receive = createInbox((bytes, from) => seen.push([bytes[0], from]), vi.fn());
  const [slow, broken, buffer] = [slowBlob(), slowBlob(), Buffer.from([3])];
  [slow, broken, new Blob([Uint8Array.of(2)]), buffer].forEach((data, index) => receive(data, index));
  buffer.fill(0);
  broken.finish(new Error('unreadable'));
  await flush();
  expect(seen).toEqual([]);
  slow.finish(1);
  await vi.waitFor(
    () =>
      expect(seen).toEqual([
        [1, 0],
        [2, 2],
        [3, 3],
      ]),
    60_000,
  );
  receive(Uint8Array.of(4), 4);
  expect(seen).toHaveLength(4);
});

test.each([
  ['messages', 1, INBOX_LIMITS.messages],
  ['bytes', INBOX_LIMITS.bytes - 2, 3],
])('no more %s wait than the limit, and that is reported once', async (_, firstSize, fitting) => {
  const [deliver, report, slow] = [vi.fn(), vi.fn(), slowBlob(firstSize)];
  const receive = createInbox(deliver, report);
  receive(slow, undefined);
  for (let count = 1; count < fitting; count++) receive(Uint8Array.of(1), undefined);
  expect(report).not.toHaveBeenCalled();
  for (let count = 0; count < 2; count++) receive(Uint8Array.of(1), undefined);
  slow.finish(1);
  await flush();
  expect([deliver.mock.calls.length, report.mock.calls.length]).toEqual([fitting, 1]);
});

test('a buffer that was transferred away is ignored', () => {
  const view = new DataView(new ArrayBuffer(8));
  structuredClone(view.buffer, { transfer: [view.buffer] });
  const deliver = vi.fn();
  for (const data of [view, view.buffer]) createInbox(deliver, vi.fn())(data, undefined);
  expect(deliver).not.toHaveBeenCalled();
});

test('the flag that `ws` passes after the data is not taken for a sender', () => {
  const deliver = vi.fn();
  createInbox(deliver, vi.fn())(Buffer.of(1), true as any);
  expect(deliver.mock.calls[0]![1]).toBeUndefined();
});
