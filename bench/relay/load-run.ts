import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { mean } from '../statistics.js';
import {
  type Bot,
  type Casting,
  createCheapBot,
  createCheckingBot,
  createFloorBot,
  createForwardingBot,
} from './bots.js';
import { Inspector } from './inspector.js';
import { startNats } from './nats-process.js';
import { type Outcome, RATE, type Scenario, type ServerLoad, TICK_MS } from './scenario.js';
import { type ServerProcess, startServer } from './server-process.js';
import { prepareTapes, type Tape } from './tape.js';

const JOINING_AT_ONCE = 25;
const JOIN_TIMEOUT_MS = 30_000;

/** What loopback has carried, where nothing else can be using it: in a network namespace of our own. */
function loopbackBytes(): number {
  const alone = process.platform === 'linux' && Object.keys(networkInterfaces()).length === 1;
  return alone ? Number(/lo: *(\d+)/.exec(readFileSync('/proc/net/dev', 'utf8'))![1]) : NaN;
}

function createBot({ carrier, traffic }: Scenario, casting: Casting): Bot {
  if (traffic) return createFloorBot(casting, traffic);
  if (carrier.startsWith('forward')) return createForwardingBot(casting, carrier === 'forward-raw');
  return casting.inspector ? createCheckingBot(casting) : createCheapBot(casting);
}

async function untilReady(bots: readonly Bot[]): Promise<void> {
  const startMs = performance.now();
  while (bots.filter((bot) => !bot.ready).length > 0) {
    if (performance.now() - startMs > JOIN_TIMEOUT_MS) throw new Error('some bots could not join');
    await sleep(20);
  }
}

/** Plays the tapes, begun one by one over `rampFrames` and spread evenly over the tick. A bot that is late catches up. */
async function play(bots: readonly Bot[], tapes: readonly Tape[], frames: number, rampFrames: number): Promise<void> {
  const startMs = performance.now();
  for (let turn = 0; turn < frames * bots.length; await sleep(1)) {
    const due = Math.min(frames, (performance.now() - startMs) / TICK_MS) * bots.length;
    for (; turn < due; turn++) {
      const [index, nowMs] = [turn % bots.length, performance.now()];
      if (turn >= index * rampFrames) bots[index]!.send(tapes[index]!.sentAtMs.push(nowMs) - 1, nowMs);
    }
  }
}

/** Starts a server, fills it with bots, and measures both sides over the same seconds. */
export async function runLoad(scenario: Scenario): Promise<Outcome> {
  const { players, checkers, warmUpSeconds, seconds, nodes = 1 } = scenario;
  const { rig, tapes, frames } = await prepareTapes(scenario);
  const inspector = new Inspector(rig, tapes, checkers);
  const { RTCPeerConnection } = scenario.carrier === 'webrtc' ? await import('node-datachannel/polyfill') : {};
  const nats = nodes > 1 ? await startNats() : undefined;
  const servers: ServerProcess[] = [];
  try {
    while (servers.length < nodes) servers.push(await startServer(scenario, nats?.url));
    const bots: Bot[] = [];
    for (const [index, tape] of tapes.entries()) {
      const own = index < checkers ? inspector : undefined;
      bots.push(
        createBot(scenario, { url: servers[index % nodes]!.url, index, rig, tape, inspector: own, RTCPeerConnection }),
      );
      if (bots.length % JOINING_AT_ONCE === 0 || bots.length === players) await untilReady(bots);
    }
    const read = (): {
      atMs: number;
      bytes: number[];
      loopback: number;
      sent: number;
      nats: number;
      cpu: NodeJS.CpuUsage;
    } => ({
      atMs: performance.now(),
      bytes: bots.map((bot) => bot.bytes),
      loopback: loopbackBytes(),
      sent: tapes.reduce((sum, tape) => sum + tape.sentAtMs.length, 0),
      nats: nats?.cpuSeconds() ?? NaN,
      cpu: process.cpuUsage(),
    });
    const fromMs = Date.now() + 1000 * warmUpSeconds;
    const loads = Promise.all(
      servers.map((server) => server.ask<ServerLoad>({ fromMs, toMs: fromMs + 1000 * seconds })),
    );
    void play(bots, tapes, frames, (warmUpSeconds * RATE) / 3);
    await sleep(1000 * warmUpSeconds);
    const before = read();
    inspector.open = true;
    await sleep(1000 * seconds);
    inspector.open = false;
    const after = read();
    const elapsed = (after.atMs - before.atMs) / 1000;
    const rates = after.bytes.map((bytes, i) => (bytes - before.bytes[i]!) / elapsed);
    return {
      ...inspector.findings(elapsed),
      ready: bots.filter((bot) => bot.ready).length,
      server: (await loads).reduce((busiest, load) => (load.cpuSeconds > busiest.cpuSeconds ? load : busiest)),
      natsCores: nats && (after.nats - before.nats) / elapsed,
      meanBytesPerSecond: mean(rates),
      maxBytesPerSecond: Math.max(...rates),
      loopbackBytesPerSecond: (after.loopback - before.loopback) / elapsed / players || undefined,
      offered: (after.sent - before.sent) / (elapsed * RATE * players),
      botCores: (after.cpu.user + after.cpu.system - before.cpu.user - before.cpu.system) / 1e6 / elapsed,
    };
  } finally {
    await Promise.all([...servers, nats].map((process) => process?.stop()));
  }
}
