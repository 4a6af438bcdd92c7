import { dataBytes } from '../heap-census.js';
import type { Report, SuiteContext } from '../suite.js';
import { reportMemory } from './memory-trend.js';
import { soakNetcode } from './netcode-soak.js';

const SEED = 1;
const ROUNDS = 12;
const ROUND_SECONDS = 300;
const CRATES = 200;
const MOST_GROWTH_KIB = 256;

/** The long netcode soak, as a table and its targets. */
export async function reportNetcodeSoak({ progress }: SuiteContext): Promise<Report> {
  progress('one connection for a simulated hour');
  const result = await soakNetcode({
    seed: SEED,
    rounds: ROUNDS,
    roundSeconds: ROUND_SECONDS,
    crateCount: CRATES,
    measureBytes: dataBytes,
  });
  for (const fault of result.faults.slice(0, 10)) progress(`seed ${SEED}: ${fault}`);
  const { packetsEachWay, roundsConverged } = result;
  const memory = reportMemory('netcode', result.retainedBytes, MOST_GROWTH_KIB);
  const wraps = packetsEachWay / 2 ** 16;
  return {
    tables: [
      {
        title: 'One connection at 1 s latency, ±100 ms jitter, 25% loss and 25% duplicates',
        rows: [
          {
            'simulated minutes': Math.round(result.simulatedSeconds / 60),
            'packets each way': packetsEachWay,
            'reliable messages': result.reliableMessages,
            'large messages': result.files,
            calls: result.calls,
            faults: result.faults.length,
          },
        ],
        note:
          `${ROUNDS} rounds of ${ROUND_SECONDS} s on a virtual clock, with every channel in use both ways and ${CRATES} ` +
          'entities changing at 60 Hz. After each round the traffic pauses until all has arrived. A fault is a reliable ' +
          'message that is missing, repeated, out of order or damaged, a large one with the wrong SHA-256, a repeated ' +
          'or stale unreliable one, an ack for a payload that was not accepted, or a close.',
      },
      ...memory.tables,
    ],
    targets: [
      { name: 'netcode: faults', unit: 'faults', measured: result.faults.length, rule: '<=', limit: 0 },
      { name: 'netcode: sequence wraps each way', unit: 'wraps', measured: wraps, rule: '>=', limit: 1 },
      { name: 'netcode: snapshots converged', unit: 'rounds', measured: roundsConverged, rule: '>=', limit: ROUNDS },
      ...memory.targets,
    ],
  };
}
