import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { freePort } from '../support/ports.js';
import { eventually, expectHosted, expectMirrored, play } from './players.js';
import { BUN, BUN_ENVIRONMENT, recipe, useProject } from './project.js';

const { folder, save } = useProject();

/** Starts a relay in Bun, and waits for its first words. */
async function start(words: (port: string) => string[]) {
  const port = String(await freePort());
  const relay = spawn(BUN, ['--no-install', ...words(port)], { cwd: folder, env: BUN_ENVIRONMENT });
  onTestFinished(() => void relay.kill('SIGKILL'));
  await Promise.race([once(relay.stdout, 'data'), once(relay.stderr, 'data')]);
  const page = recipe('A Durable Object that hosts a room')[1]!.replace('8787', port);
  return { relay, port, join: () => play(page, 'room') };
}

const command = (port: string) => ['node_modules/posewire/dist/cli/main.js', 'relay', '--port', port];
const script = (port: string) => [save('relay.ts', recipe('The relay on Bun')[0]!.replace('8787', port))];

it.each([
  ['the command', command],
  ['the recipe', script],
])('runs %s on Bun, and says goodbye when it is stopped', async (_, words) => {
  const { relay, join } = await start(words);
  const [ann, ben] = [await join(), await join()];
  await expectMirrored(ann, ben);
  await expectHosted(ann, ben);

  const codes: string[] = [];
  ann.connection.on('disconnect', ({ code }) => codes.push(code));
  relay.kill('SIGTERM');
  expect(await once(relay, 'exit')).toEqual([0, null]);
  await eventually(() => expect(codes[0]).toBe('shutdown'));
});

// Bun puts its own code in place of the ws package, which the relay's limits on sockets rest on.
it.each([
  ['a message over the limit', (socket) => socket.send(new Uint8Array(20_000)), 1009],
  ['too many pings', (socket) => Array.from({ length: 200 }, () => socket.ping()), 1008],
  ['text that is no signal', (socket) => socket.send('hello'), 1008],
])('closes a socket on Bun for %s', async (_, misbehave, code) => {
  const { port } = await start(command);
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  await once(socket, 'open');
  misbehave(socket);
  expect((await once(socket, 'close'))[0]).toBe(code);
});
