import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join as joinPath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { LogOutput } from '../../src/cli/log-output.js';
import { freePort } from '../support/ports.js';
import { join, scrape } from '../support/relay.js';
import { until } from '../support/waiting.js';

const MAIN = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));
const onLinux = test.runIf(process.platform === 'linux');

onLinux.each(['a full disk', 'a closed pipe'])(
  'the relay serves on, and counts, when its log meets %s',
  async (fault) => {
    const port = await freePort();
    const stdout = fault === 'a full disk' ? openSync('/dev/full', 'w') : 'pipe';
    const relay = spawn(process.execPath, ['--import', 'tsx', MAIN, 'relay', '--port', `${port}`], {
      stdio: ['ignore', stdout, 'inherit'],
    });
    onTestFinished(() => void relay.kill('SIGKILL'));
    if (stdout === 'pipe') relay.stdout!.destroy();
    else closeSync(stdout);
    const players = [0, 1].map(() =>
      join(`ws://127.0.0.1:${port}`, { reconnect: { minDelayMs: 100, maxDelayMs: 100 } }),
    );
    expect(await Promise.all(players.map(({ room }) => room.chat('hello')))).toEqual([true, true]);
    await until(async () => (await scrape(`http://127.0.0.1:${port}`)).posewire_dropped_log_entries_total === 2);
    relay.kill('SIGTERM');
    expect(await once(relay, 'exit')).toEqual([0, null]);
  },
);

onLinux('a log that nobody reads holds 1 MiB, drops the rest, and goes on in whole lines', async () => {
  const folder = mkdtempSync(joinPath(tmpdir(), 'posewire-log-'));
  execFileSync('mkfifo', [joinPath(folder, 'log')]);
  const pipe = openSync(joinPath(folder, 'log'), constants.O_RDWR | constants.O_NONBLOCK);
  onTestFinished(() => (closeSync(pipe), rmSync(folder, { recursive: true })));
  const output = new LogOutput(pipe);
  const lines = Array.from({ length: 120 }, (_, n) => `${n}`.padEnd(10_000, '.'));
  const outcomes = Promise.allSettled(lines.map((line) => output.print(line)));
  await output.drain(100);
  let text = '';
  const buffer = Buffer.alloc(2 ** 20);
  const kept = lines
    .slice(0, 104)
    .map((line) => `${line}\n`)
    .join('');
  await until(() => {
    try {
      text += buffer.toString('utf8', 0, readSync(pipe, buffer));
    } catch (error: any) {
      if (error.code !== 'EAGAIN') throw error;
    }
    return text.length >= kept.length;
  });
  expect(text === kept).toBe(true);
  expect((await outcomes).filter(({ status }) => status === 'rejected')).toHaveLength(16);
});
