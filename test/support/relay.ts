import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { createRelayServer, type LogEntry, type RelayServerOptions } from 'posewire/server';
import { type ConnectOptions, connectRoom } from 'posewire/transport';
import { follow } from './room-player.js';
import { until } from './waiting.js';

export const SECRET = 'a secret of thirty-two bytes or more';

const httpOf = (url: string) => url.replace(/^ws/, 'http');

/** A relay on a free loopback port, closed when the test ends. */
export async function startRelay(options: RelayServerOptions = {}) {
  const log: LogEntry[] = [];
  const relay = await createRelayServer({
    port: options.server ? undefined : 0,
    log: (entry) => log.push(entry),
    ...options,
  });
  onTestFinished(() => relay.close());
  return { relay, log, url: relay.url, http: httpOf(relay.url), port: Number(new URL(relay.url).port) };
}

/** A player with a moving avatar, who leaves when the test ends. */
export function join(url: string | string[], options: ConnectOptions = {}) {
  const player = follow(connectRoom(url, { reconnect: { minDelayMs: 20, maxDelayMs: 200 }, ...options }));
  onTestFinished(() => player.room.close());
  return player;
}

/** A WebSocket class whose requests carry these headers. */
export function withHeaders(headers: Record<string, string>) {
  return class extends WebSocket {
    constructor(url: string) {
      super(url, { headers });
    }
  };
}

/** A WebSocket that is no posewire client. `closed` gives the code and the reason. */
export async function openSocket(url: string) {
  const socket = new WebSocket(url);
  onTestFinished(() => socket.terminate());
  const closed = new Promise<[number, string]>((resolve) =>
    socket.on('close', (code, why) => resolve([code, `${why}`])),
  );
  await once(socket, 'open');
  return { socket, closed };
}

/** A program that is ended, if need be, when the test ends. Both its streams go to `lines`. */
export function startProgram(command: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', (line) => lines.push(line));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const stop = (signal: NodeJS.Signals) => (child.kill(signal), exited);
  onTestFinished(async () => void (await stop('SIGKILL')));
  const line = (pattern: RegExp) =>
    until(() => {
      const found = lines.find((text) => pattern.test(text));
      if (!found && child.exitCode !== null) throw new Error(`${command} ended early:\n${lines.join('\n')}`);
      return found;
    });
  return { lines, line, stop };
}

/** `posewire relay` in a process of its own. */
export async function spawnRelay(args: string[] = [], env: Record<string, string> = {}, nodeArgs: string[] = []) {
  const main = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));
  const program = startProgram(
    process.execPath,
    ['--import', 'tsx', ...nodeArgs, main, 'relay', '--port', '0', ...args],
    env,
  );
  const { url } = JSON.parse(await program.line(/"listening"/));
  return { ...program, url: url as string, http: httpOf(url) };
}

/** A relay's metrics, by name and labels. */
export async function scrape(http: string): Promise<Record<string, number>> {
  const lines = (await (await fetch(`${http}/metrics`)).text()).split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(lines.map((line) => line.split(' ')).map(([name, value]) => [name, Number(value)]));
}

type Player = ReturnType<typeof follow>;

/** Waits until each player has seen a fresh pose of every other. */
export async function seeEachOther(...players: Player[]) {
  const checks = players.map((player) => [player, player.step()] as const);
  await until(() => checks.every(([player, seenBy]) => players.every((other) => other === player || seenBy(other))));
}

/** Waits for a player's room to close, and gives the first reason that it was given. */
export async function dismissal(player: Player) {
  await until(() => player.room.state === 'closed');
  return player.disconnections[0]!;
}
