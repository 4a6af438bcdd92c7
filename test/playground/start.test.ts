import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { connectRoom } from 'posewire/transport';
import { afterEach, expect, it, onTestFinished } from 'vitest';
import { AddBots, DECLARATIONS, Match, MAX_BOTS } from '../../demo/room/rules.js';
import { until } from '../support/waiting.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
let child: ChildProcess;
afterEach(() => void child.kill());

/** Starts the playground, and gives what it prints up to its address or its exit. */
function start(words: string[], env = {}): Promise<string> {
  const command = ['--import', 'tsx', 'scripts/playground.ts', '--no-open', ...words];
  child = spawn(process.execPath, command, { cwd: root, env: { ...process.env, ...env } });
  return new Promise((resolve) => {
    let printed = '';
    const collect = (chunk) => (printed += chunk).includes('Ctrl+C') && resolve(printed);
    child.stdout!.on('data', collect);
    child.stderr!.on('data', collect);
    child.on('close', () => resolve(printed));
  });
}

it('serves the front page and the game on loopback, at the address that it prints', async () => {
  const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(await start([], { PORT: '0' }))!;
  const html = await (await fetch(url)).text();
  expect(html).toContain('<a href="./index.html" aria-current="page">Compare</a>');
  expect(await (await fetch(`${url}compare/recordings.ts`)).text()).toContain('/src/motion/public.ts');

  const room = connectRoom(`${url}posewire`, DECLARATIONS);
  onTestFinished(() => room.close());
  room.send(AddBots, { count: MAX_BOTS - 1 });
  room.send(AddBots, { count: 2 });
  room.send(AddBots, { count: 2 - MAX_BOTS });
  await until(
    () => (room.update(performance.now()), room.world.all(Match)[0]?.latest.bots === 2 && room.avatars.size === 2),
  );
});

it('says so when the port asked for is taken', async () => {
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const { port } = holder.address() as AddressInfo;
  const printed = await start(['--port', String(port)]).finally(() => holder.close());
  expect(printed).toContain(`did not start: Port ${port} is already in use`);
  expect(child.exitCode).toBe(1);
});

it('refuses a port that is not one', async () => {
  expect(await start(['--port', '65536'])).toContain('the port must be a whole number from 0 to 65535, got "65536"');
});
