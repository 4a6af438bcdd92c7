import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { withLoopbackOnly } from '../../scripts/network-namespace.js';
import { runChurn } from '../relay/churn-run.js';
import { cores, loadTargets } from '../relay/load-targets.js';
import type { Carrier, Outcome, Scenario } from '../relay/scenario.js';
import type { Suite, Table } from '../suite.js';

const SMALL = { players: 10, fieldMetres: 20, tiered: false, checkers: 2, warmUpSeconds: 3, seconds: 5 };
const MEDIUM = { players: 100, fieldMetres: 40, tiered: false, checkers: 2, warmUpSeconds: 9, seconds: 6 };
const LARGE = { players: 500, fieldMetres: 300, tiered: true, checkers: 2, warmUpSeconds: 8, seconds: 6 };
const SCENARIOS: readonly Scenario[] = [
  ...(['websocket', 'webrtc', 'forward-coded', 'forward-raw'] as const).map((carrier) => ({ ...SMALL, carrier })),
  ...(['websocket', 'webrtc'] as const).map((carrier) => ({ ...MEDIUM, carrier })),
  { ...MEDIUM, carrier: 'forward-coded', warmUpSeconds: 2, seconds: 3 },
  { ...LARGE, carrier: 'websocket' },
  { ...LARGE, carrier: 'webrtc', warmUpSeconds: 4, seconds: 3 },
];
const NAMES: Record<Carrier, string> = {
  websocket: 'relay, WebSocket',
  webrtc: 'relay, WebRTC',
  'forward-coded': 'plain ws, coded poses',
  'forward-raw': 'plain ws, raw poses',
};
const [WARM_UP_VISITS, VISITS] = [1000, 2000];
const SCENARIO_TIMEOUT_MS = 180_000;

/** A scenario and its outcome, or the words for why there is none. */
interface Run {
  readonly scenario: Scenario;
  readonly outcome: Outcome | string;
}

async function runScenario(scenario: Scenario): Promise<Outcome | string> {
  const file = fileURLToPath(new URL('../relay/bots-process.ts', import.meta.url));
  const args = [...process.execArgv, file, JSON.stringify(scenario)];
  const isolated = withLoopbackOnly([process.execPath, ...args]);
  if (!isolated && scenario.carrier === 'webrtc') return 'needs a network namespace';
  const [command, words] = isolated ?? [process.execPath, args];
  try {
    return JSON.parse((await promisify(execFile)(command, words, { timeout: SCENARIO_TIMEOUT_MS })).stdout) as Outcome;
  } catch (error) {
    // The targets rest on the WebSocket runs. The others may be more than the machine can do.
    if (scenario.carrier === 'websocket') throw error;
    return /Error: (.*)/.exec((error as { stderr: string }).stderr)?.[1] ?? 'did not finish';
  }
}

function loadRow({ scenario: { players, carrier }, outcome }: Run): Table['rows'][number] {
  if (typeof outcome === 'string') return { players, server: NAMES[carrier], remark: `not measured: ${outcome}` };
  const { server, delayMs, loopbackBytesPerSecond, ready } = outcome;
  return {
    players,
    server: NAMES[carrier],
    'down KB/s': outcome.meanBytesPerSecond / 1000,
    ...(loopbackBytesPerSecond && { 'on the wire KB/s': loopbackBytesPerSecond / 1000 }),
    'poses/s each': server.posesSent / server.seconds / players,
    'server cores': cores(outcome),
    'delay p50 ms': delayMs.p50 ?? '',
    'delay p99 ms': delayMs.p99 ?? '',
    'bot cores': outcome.botCores,
    ...(ready < players && { remark: `${players - ready} bots had left this transport` }),
  };
}

function costRow({ players, carrier }: Scenario, outcome: Outcome): Table['rows'][number] {
  const { server } = outcome;
  return {
    players,
    server: NAMES[carrier],
    'rounds/s': server.rounds / server.seconds,
    strain: server.strain!,
    'µs a pose sent': (1e6 * server.cpuSeconds) / server.posesSent,
    'B a pose sent': server.bytesSent / server.posesSent,
    'encodings/s': server.posesEncoded / server.seconds,
    'resident MB': server.residentBytes / 1e6,
    'largest download KB/s': outcome.maxBytesPerSecond / 1000,
    'slowest avatar Hz': outcome.slowestHz,
    'poses checked': outcome.checked,
    'max error mm': 1000 * outcome.maxErrorMetres,
  };
}

export const suite: Suite = {
  about: 'the relay in its own process, under bots on real sockets',
  async run({ progress }) {
    const runs: Run[] = [];
    for (const scenario of SCENARIOS) {
      progress(`${scenario.players} players, ${NAMES[scenario.carrier]}`);
      runs.push({ scenario, outcome: await runScenario(scenario) });
    }
    progress(`${WARM_UP_VISITS + VISITS} joins and leaves`);
    const memory = await runChurn([WARM_UP_VISITS, VISITS]);
    const [small, medium, large] = runs
      .filter(({ scenario }) => scenario.carrier === 'websocket')
      .map(({ outcome }) => outcome as Outcome);
    const dataKiB = memory.map(({ bytes, codeBytes }) => (bytes - codeBytes) / 1024);
    const growthKiB = dataKiB[2]! - dataKiB[1]!;
    return {
      tables: [
        {
          title: 'One room',
          rows: runs.map(loadRow),
          note:
            'Bots play the 72-bone fixtures in turn, at 30 Hz and 1 mm, each from its own moment and at its own phase of the tick. ' +
            'Rooms of 10 and 100 go at full rate; 500 stand in a 300 m square, with distance tiers and 100 KB/s each. Two bots are ' +
            'real clients, and the rest send packets encoded beforehand over a real connection. "Down" counts our headers and ' +
            'WebSocket framing; "on the wire" is all that loopback carried for a player, both ways, with IP, TCP or UDP, DTLS and ' +
            'SCTP. Cores are user and system time on all threads, over 3 to 6 s after 2 to 9 s of warm-up. Delay runs from the sender to ' +
            "a real client's decoding, so it includes the bots' own queues, on the same machine. The plain server sends each " +
            'message to every other socket; where it gives fewer poses than 30 for each other player it is swamped, and it is not ' +
            'run with 500, which would take 7.5 million sends a second.',
        },
        {
          title: "The relay's costs",
          rows: runs.flatMap(({ scenario, outcome }) =>
            typeof outcome === 'string' || scenario.carrier.startsWith('forward') ? [] : [costRow(scenario, outcome)],
          ),
          note: 'The same runs. Each pose that the two real clients decode must equal, bit for bit, one that its sender encoded, and is measured against its source. Strain is how often the relay has halved the rates of distant avatars to keep its ticks.',
        },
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
      targets: [
        ...loadTargets(small!, medium!, large!),
        {
          name: `data kept after ${VISITS} joins and leaves`,
          measured: growthKiB,
          rule: '<=',
          limit: 256,
          unit: 'KiB',
        },
      ],
    };
  },
};
