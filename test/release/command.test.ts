// The command's flags and variables, and the relay's routes and metrics, as the release offered them.
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { runCommandLine } from '../../src/cli/command-line.js';
import { readRelayFlags } from '../../src/cli/relay-flags.js';
import { SECRET } from '../support/relay.js';
import { follow } from '../support/room-player.js';
import { until } from '../support/waiting.js';
import { importVersions, releasedPath } from './release.js';

const { released, today } = await importVersions('posewire/server', 'posewire/transport');
const releasedCommand = await import(releasedPath('dist/cli/command-line.js'));

async function run(args: string[], command = runCommandLine) {
  let output = '';
  const stream = { write: (text: string) => (output += text) };
  return { code: await command(args, { stdout: stream, stderr: stream }), output };
}

describe('the command', () => {
  it.each(['bench', 'record', 'inspect', 'export', 'relay'])('takes every released flag of %s', async (name) => {
    const { output: help } = await run([name, '--help'], releasedCommand.runCommandLine);
    const lines = [...help.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( [A-Z])?/gm)];
    const flags = lines.flatMap(([, short, long, value]) =>
      [short, long].filter(Boolean).map((flag) => (value ? [flag, '1'] : [flag])),
    );
    expect(flags.length).toBeGreaterThan(2);
    // With --help, flags are parsed and nothing is run.
    expect(await run([name, ...flags.flat(), '--help'])).toMatchObject({ code: 0 });
    expect(await run([name, '-h'])).toMatchObject({ code: 0 });
    expect(await run([name, '--never-offered', '--help'])).toMatchObject({ code: 2 });
  });

  it.each(['--help', '-h', 'help', '--version', '-v'])('answers %s', async (flag) => {
    expect(await run([flag])).toMatchObject({ code: 0 });
  });

  it('reads the released environment variables', () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('POSEWIRE_TOKEN_SECRET', 'for tokens');
    vi.stubEnv('POSEWIRE_ADMIN_SECRET', 'for admins');
    vi.stubEnv('POSEWIRE_NATS_URL', 'nats://127.0.0.1:1');
    expect(readRelayFlags([]).options).toMatchObject({
      tokens: { secret: 'for tokens' },
      adminSecret: 'for admins',
      nats: { url: ['nats://127.0.0.1:1'] },
    });
  });
});

async function startRelay(version) {
  const relay = await version.createRelayServer({ port: 0, adminSecret: SECRET, log: () => undefined });
  onTestFinished(() => relay.close());
  const ask = (route: string, body?: object, secret = SECRET) =>
    fetch(relay.url.replace(/^ws/, 'http') + route, {
      headers: { authorization: `Bearer ${secret}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
  const join = async (client) => {
    const player = follow(client.connectRoom(relay.url, { WebSocket }));
    onTestFinished(() => player.room.close());
    await until(() => player.room.state === 'open');
    return player;
  };
  return { ask, join };
}

/** JSON with each value's type in its place. */
const shapeOf = (json: string) => JSON.parse(json, (_, value) => (typeof value === 'object' ? value : typeof value));

/** Uses every route as an operator would, with released players on real sockets, and gives what came back. */
async function operate(version) {
  const { ask, join } = await startRelay(version);
  const [kicked, banned] = [await join(released), await join(released)];
  const answers = {};
  const note = async (name: string, ...request: Parameters<typeof ask>) => {
    const response = await ask(...request);
    answers[name] = { status: response.status, body: shapeOf(await response.text()) };
  };
  await note('health', '/healthz');
  await note('players', '/admin/players');
  await note('wrong secret', '/admin/players', undefined, 'wrong');
  await note('wrong method', '/admin/kick');
  await note('kick nobody', '/admin/kick', { player: 'nobody' });
  await note('kick', '/admin/kick', { player: kicked.room.id, reason: 'bye' });
  await note('ban player', '/admin/ban', { player: banned.room.id, reason: 'bye', durationMs: 1000 });
  await note('ban user', '/admin/ban', { user: 'someone' });
  await note('unban', '/admin/unban', { user: 'someone' });
  await until(() => kicked.room.state === 'closed' && banned.room.state === 'closed');
  const metrics = (await (await ask('/metrics')).text()).split('\n');
  return {
    answers,
    endings: [kicked, banned].map(({ disconnections }) => disconnections[0].code),
    metrics: metrics.filter((line) => /^(\w|# TYPE)/.test(line)).map((line) => line.replace(/ [\d.e+-]+$/, '')),
  };
}

describe('the relay', () => {
  it('answers every released route as the release does, and has all its metrics', async () => {
    const [before, now] = [await operate(released), await operate(today)];
    expect(Object.values(before.answers).map(({ status }) => status)).toEqual([
      200, 200, 401, 405, 404, 200, 200, 200, 200,
    ]);
    expect(now.answers).toMatchObject(before.answers);
    expect(now.endings).toEqual(['kicked', 'banned']);
    expect(before.metrics).toContain('# TYPE posewire_players gauge');
    expect(before.metrics.filter((line) => !now.metrics.includes(line))).toEqual([]);
  });

  it.each([
    ['new', today],
    ['released', released],
  ])('carries poses between a released and a new player over WebSockets, when it is %s', async (_, version) => {
    const { join } = await startRelay(version);
    const [old, fresh] = [await join(released), await join(today)];
    const [oldIsSeenBy, freshIsSeenBy] = [old.step(), fresh.step()];
    await until(() => oldIsSeenBy(fresh) && freshIsSeenBy(old));
    expect([old.disconnections, fresh.disconnections]).toEqual([[], []]);
  });
});
