import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { withLoopbackOnly } from '../../scripts/network-namespace.js';
import { findProgram, NATS_SERVER } from '../../scripts/programs.js';
import { runChurn } from '../relay/churn-run.js';
import { medianFigures, type Run } from '../relay/load-figures.js';
import { fidelityTargets, roomTargets } from '../relay/load-targets.js';
import type { Outcome, Scenario } from '../relay/scenario.js';
import type { Report, Suite, Table, Target } from '../suite.js';

const ROOM = { carrier: 'websocket', tiered: false, checkers: 2, seconds: 4 } as const;
const SMALL = { ...ROOM, players: 10, fieldMetres: 20, warmUpSeconds: 3 };
const MEDIUM = { ...ROOM, players: 100, fieldMetres: 40, warmUpSeconds: 7 };
const LARGE = { ...ROOM, players: 500, fieldMetres: 300, tiered: true, warmUpSeconds: 10 };
const CROWD = { ...LARGE, carrier: 'replay', players: 1000 } as const;
const FLOOR = { carrier: 'floor', warmUpSeconds: 3, seconds: 3 } as const;
const [WARM_UP_VISITS, VISITS] = [1000, 2000];
const SCENARIO_TIMEOUT_MS = 600_000;

/** The rows, by the names that `--rows` takes. Those named by a number alone have targets. Those and the replays have a floor. */
const scenariosIn = (folder: string): Record<string, Scenario> => ({
  10: SMALL,
  100: MEDIUM,
  500: LARGE,
  'replay-500': { ...LARGE, carrier: 'replay' },
  1000: { ...CROWD, clipTapes: join(folder, 'tapes') },
  '1000-at-15': { ...CROWD, clipTapes: join(folder, 'tapes'), relayRate: 15 },
  'nats-100': { ...MEDIUM, nodes: 2 },
  'webrtc-10': { ...SMALL, carrier: 'webrtc' },
  'webrtc-100': { ...MEDIUM, carrier: 'webrtc' },
  'webrtc-500': { ...LARGE, carrier: 'webrtc', warmUpSeconds: 4, seconds: 3 },
  'forward-10': { ...SMALL, carrier: 'forward-coded' },
  'forward-raw-10': { ...SMALL, carrier: 'forward-raw' },
  'forward-100': { ...MEDIUM, carrier: 'forward-coded', warmUpSeconds: 2, seconds: 3 },
});

const NOTE =
  'Bots play the 72-bone fixtures in turn, at 30 Hz and 1 mm, each from its own moment and at its own phase of the tick. ' +
  'Rooms of 10 and 100 go at full rate; the others stand in a 300 m square, with distance tiers and 100 KB/s each. The 1,000 ' +
  'play clips at 15 Hz, and half of them idle. Two bots are real clients, and the rest replay packets encoded beforehand over a ' +
  'real connection. Each pose that the two decode must equal, bit for bit, one that its sender encoded. ' +
  'One core of bots cannot keep up with 1,000 players, so those rows and replay-500 replay the traffic with no sockets, on a virtual ' +
  "clock. The relay is then never late, and so never strained. Their cores are the time in its calls plus the floor's. " +
  'The floor is a bare ws server that then takes and sends as many packets and bytes as the relay did, in as many rounds. ' +
  'Strain is how often the relay has halved the rates of distant avatars to keep its ticks, at its highest. The slowest avatar ' +
  'is of those that move. "Down" counts our headers and WebSocket framing; "on the wire" is all that loopback carried for a ' +
  'player, both ways, with IP, TCP or UDP, DTLS and SCTP. Cores are user and system time on all threads; with NATS, of the ' +
  "busier of two relays. Delay runs from the sender to a real client's decoding, so it includes the bots' own queues, on the " +
  'same machine. "forward" is a plain ws server that sends each message to every other socket.';

async function runScenario(scenario: Scenario): Promise<Outcome | string> {
  const file = fileURLToPath(new URL('../relay/bots-process.ts', import.meta.url));
  const args = [...process.execArgv, file, JSON.stringify(scenario)];
  const isolated = withLoopbackOnly([process.execPath, ...args]);
  if (!isolated && scenario.carrier === 'webrtc') return 'needs a network namespace';
  const [command, words] = isolated ?? [process.execPath, args];
  if (scenario.nodes && !findProgram(NATS_SERVER)) return 'needs nats-server';
  try {
    return JSON.parse((await promisify(execFile)(command, words, { timeout: SCENARIO_TIMEOUT_MS })).stdout) as Outcome;
  } catch (error) {
    // The targets rest on the WebSocket runs. The others may be more than the machine can do.
    if (scenario.carrier === 'websocket' || scenario.carrier === 'replay' || scenario.traffic) throw error;
    return /Error: (.*)/.exec((error as { stderr: string }).stderr)?.[1] ?? 'did not finish';
  }
}

/** The runs of one row, or the words for why there are none. */
async function runRow(scenario: Scenario, count: number, hasFloor: boolean): Promise<Run[] | string> {
  const runs: Run[] = [];
  while (runs.length < count) {
    const outcome = await runScenario(scenario);
    if (typeof outcome === 'string') return outcome;
    const floor = hasFloor ? await runScenario({ ...scenario, ...FLOOR, traffic: outcome.server }) : undefined;
    runs.push({ outcome, floor: floor as Outcome | undefined, isReplay: scenario.carrier === 'replay' });
  }
  return runs;
}

async function reportRooms(
  scenarios: [string, Scenario][],
  count: number,
  progress: (text: string) => void,
): Promise<Report> {
  const byRoom: Record<string, Table['rows'][number]> = {};
  const targets: Target[] = [];
  const checked: Outcome[] = [];
  for (const [name, scenario] of scenarios) {
    progress(name);
    const isJudged = name === String(scenario.players);
    const runs = await runRow(scenario, count, isJudged || scenario.carrier === 'replay');
    if (typeof runs === 'string') {
      byRoom[name] = { 'not measured': runs };
      continue;
    }
    byRoom[name] = medianFigures(runs);
    if (isJudged) targets.push(...roomTargets(scenario.players, byRoom[name]));
    if (scenario.carrier === 'websocket') checked.push(...runs.map(({ outcome }) => outcome));
  }
  const rows = Object.entries(byRoom).map(([room, figures]) => ({ room, ...figures }));
  return {
    tables: [{ title: `One room: medians of ${count} runs`, rows, note: NOTE }],
    targets: [...targets, ...fidelityTargets(checked)],
  };
}

async function reportChurn(progress: (text: string) => void): Promise<Report> {
  progress(`${WARM_UP_VISITS + VISITS} joins and leaves`);
  const memory = await runChurn([WARM_UP_VISITS, VISITS]);
  const dataKiB = memory.map(({ bytes, codeBytes }) => (bytes - codeBytes) / 1024);
  const measured = dataKiB[2]! - dataKiB[1]!;
  return {
    tables: [
      {
        title: 'Memory through joins and leaves',
        rows: memory.map(({ joins, players, bytes }, i) => ({
          'joins so far': joins,
          players,
          'retained KiB': bytes / 1024,
          'without compiled code': dataKiB[i]!,
        })),
        note:
          'The sum of a heap snapshot, array buffers included. Each visitor shares an asset and sends poses; half are cut off, and a ' +
          `third open a room of their own. The first ${WARM_UP_VISITS} visits are a warm-up. The target leaves out compiled code, which the heap also holds.`,
      },
    ],
    targets: [{ name: `data kept after ${VISITS} joins and leaves`, measured, rule: '<=', limit: 256, unit: 'KiB' }],
  };
}

export const suite: Suite = {
  about: 'the relay in its own process, under bots on real sockets',
  async run({ progress, rows, runs }) {
    const folder = mkdtempSync(join(tmpdir(), 'posewire-bench-'));
    try {
      const scenarios = scenariosIn(folder);
      const names = [...Object.keys(scenarios), 'churn'];
      const stray = rows?.find((name) => !names.includes(name));
      if (stray !== undefined) throw new RangeError(`relay has no row named ${stray}, only ${names.join(', ')}`);
      const chosen = Object.entries(scenarios).filter(([name]) => (rows ?? names).includes(name));
      const reports = chosen.length > 0 ? [await reportRooms(chosen, runs, progress)] : [];
      if ((rows ?? names).includes('churn')) reports.push(await reportChurn(progress));
      return { tables: reports.flatMap(({ tables }) => tables), targets: reports.flatMap(({ targets }) => targets) };
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
};
