import { createPoseSync } from 'posewire';
import { defineRig } from 'posewire/codec';
import { createHost } from 'posewire/relay';
import { createBroadcastRoom, createHostedClient } from 'posewire/room';
import { Group } from 'three';
import { expect, test } from 'vitest';

const flush = () => new Promise((resolve) => setImmediate(resolve));

// vitest fails the run on an unhandled rejection, so these also show that there is none.
test('a send whose promise is rejected gives one error, and the avatar appears once the channel opens', async () => {
  let nowMs = 0;
  let isOpen = false;
  const options = { clock: () => nowMs, spawn: () => new Group() };
  const watcher = createPoseSync({ ...options, send: (bytes) => isOpen && sender.receive(bytes) });
  const sender = createPoseSync({
    ...options,
    async send(bytes) {
      if (!isOpen) throw new Error('not subscribed yet');
      watcher.receive(bytes);
    },
  });
  const errors: string[] = [];
  sender.on('error', ({ code, message }) => errors.push(`${code} ${message}`));
  const { object } = sender.publish(new Group());
  for (; nowMs < 2000; nowMs += 33) {
    isOpen = nowMs > 1000;
    object.position.x += 0.1;
    for (const sync of [sender, watcher]) sync.update();
    await flush();
  }
  expect(errors).toEqual([expect.stringMatching(/^send-failed .*not subscribed yet/)]);
  expect(watcher.avatars.size).toBe(1);
});

test('a canSend that returns a promise gives one error', async () => {
  const room = createBroadcastRoom({ send() {}, canSend: (() => Promise.reject(new Error('closed'))) as any });
  const codes: string[] = [];
  room.on('error', ({ code }) => codes.push(code));
  for (const nowMs of [0, 20, 40]) room.update(nowMs);
  await flush();
  expect(codes).toEqual(['send-failed']);
});

test("Vue's reactive state leaves rooms, clients and their avatars unwrapped", () => {
  const rig = defineRig({ names: ['Root'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1] });
  let nowMs = 0;
  const watcher = createBroadcastRoom({ send: (bytes) => void sender.receive(bytes, nowMs) });
  const sender = createBroadcastRoom({ send: (bytes) => void watcher.receive(bytes, nowMs) });
  const me = sender.publish(rig);
  for (; nowMs < 500; nowMs += 33) {
    me.send(rig.rest, nowMs);
    for (const room of [sender, watcher]) room.update(nowMs);
  }
  const client = createHostedClient();
  const peer = createHost().accept({ ordered: true, send() {}, bufferedBytes: () => 0 }, 0);
  // Vue wraps only what is tagged as an Object, an Array or a collection.
  for (const held of [sender, me, ...watcher.avatars.values(), client, client.room, peer]) {
    expect(Object.prototype.toString.call(held)).not.toBe('[object Object]');
  }
  expect(watcher.avatars.size).toBe(1);
});
