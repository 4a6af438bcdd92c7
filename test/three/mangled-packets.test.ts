import { createHash } from 'node:crypto';
import { Group } from 'three';
import { expect, test } from 'vitest';
import { createGame, flush } from '../support/three-game.js';

const throughJson = (value: unknown) => JSON.parse(JSON.stringify(value));

/** The errors of a player whose transport starts to deliver `mangle` of each packet at once, or once all is well. */
async function errorsWith(mangle: (bytes: Buffer) => unknown, isLate = false) {
  const game = createGame();
  const watcher = game.join(() => new Group());
  let isBroken = !isLate;
  const sender = game.join(undefined, {
    send: (bytes) => watcher.sync.receive(isBroken ? mangle(Buffer.from(bytes)) : bytes),
  });
  const source = new Group();
  sender.publish(source);
  for (const _ of [1, 2]) {
    game.run(1000, () => (source.position.x += 0.1));
    isBroken = true;
  }
  await flush();
  return watcher.errors.map(({ code, message }) => `${code}: ${message}`);
}

test.each<[string, (bytes: Buffer) => unknown]>([
  ['an object, as JSON makes', (bytes) => throughJson(new Uint8Array(bytes))],
  ['an array of numbers in a field', throughJson],
  ['an array of numbers', (bytes) => [...bytes]],
  ['numbers in text', (bytes) => String(new Uint8Array(bytes))],
  ['numbers in text or JSON', (bytes) => JSON.stringify(new Uint8Array(bytes))],
  ['numbers in text or JSON', (bytes) => Buffer.from(JSON.stringify(bytes))],
  ['base64 text', (bytes) => bytes.toString('base64')],
  ['base64 text', (bytes) => JSON.stringify({ event: 'pose', payload: bytes.toString('base64') })],
  ['hexadecimal text', (bytes) => bytes.toString('hex')],
  ['text with a letter for each byte', (bytes) => bytes.toString('latin1')],
  ['UTF-8 text', (bytes) => bytes.toString()],
  ['UTF-8 text', (bytes) => Buffer.from(bytes.toString())],
  ['the text "[object ArrayBuffer]"', (bytes) => String(bytes.buffer)],
  ['bytes in a field', (bytes) => ({ from: 'ada', payload: bytes })],
  ['bytes in a field', (bytes) => [new Uint8Array(bytes).buffer]],
])('packets that arrive as %s give one error that says so (%#)', async (form, mangle) => {
  for (const isLate of [false, true]) {
    expect(await errorsWith(mangle, isLate)).toEqual([
      expect.stringContaining(`bad-data: posewire: packets arrive as ${form}`),
    ]);
  }
});

test('Blobs that cannot be read give one error', async () => {
  const blob = () => ({ size: 9, arrayBuffer: () => Promise.reject(new Error('the disk is full')) });
  expect(await errorsWith(blob)).toEqual([expect.stringMatching(/^bad-data.*the disk is full/)]);
});

test("the game's own messages give none", () => {
  const { sync, errors } = createGame().join();
  const loop: any = { name: 'loop' };
  loop.self = loop;
  const messages = [
    '',
    'hello',
    '9 lives',
    '{"hp":247}',
    [247, 177, 12],
    { 0: 'a' },
    { type: 'Buffer', data: [1, 2] },
    loop,
    new Map(),
    Symbol(),
    247n,
  ];
  for (const message of messages) sync.receive(message);
  for (let count = 0; count < 3000; count++) {
    const bytes = createHash('sha1').update(String(count)).digest();
    for (const message of [bytes, [...bytes], bytes.toString('hex'), { id: bytes.toString('base64') }])
      sync.receive(message);
  }
  expect(errors).toEqual([]);
});

test('a despawn whose promise is rejected is reported', async () => {
  const game = createGame();
  const watcher = game.join(() => new Group(), { despawn: () => Promise.reject(new Error('the pool is closed')) });
  const me = game.join().publish(new Group());
  game.settle();
  me.unpublish();
  game.settle();
  await flush();
  expect(watcher.errors.map(({ code }) => code)).toEqual(['despawn-failed']);
});
