import type { PairOptions } from '../soak/connection-pair.js';
import { mean, percentile } from '../statistics.js';
import type { Suite } from '../suite.js';
import { runTransfer, TICK_MS, type TransferRun } from '../transfer/transfer-run.js';

const FILE_BYTES = 2 ** 21;
const LIMIT = 512 * 1024;
const SEEDS = 20;
const LOSSY = { latencyMs: 50, loss: 0.05 };
const SLOW = { ...LOSSY, bytesPerSecond: LIMIT / 4, queueBytes: 1e6 };

const LINKS: readonly (readonly [name: string, options: PairOptions])[] = [
  ['100 ms round trip, 5% loss', { conditions: LOSSY }],
  ['the same, ±20 ms jitter', { conditions: { ...LOSSY, jitterMs: 20 } }],
  ['the same, 1 MiB/s link', { conditions: { ...LOSSY, bytesPerSecond: 2 * LIMIT } }],
  ['the same, 128 KiB/s link, 1 MB queue', { conditions: SLOW }],
  ['the same, 48 KiB/s link, 1 MB queue', { conditions: { ...SLOW, bytesPerSecond: 48 * 1024 } }],
  ['100 ms round trip, no loss', { conditions: { latencyMs: 50 } }],
  ['ordered, no loss', { conditions: { latencyMs: 50 }, ordered: true }],
  ['ordered, 5% loss', { conditions: LOSSY, ordered: true }],
  ['ordered, no loss, 128 KiB/s link', { conditions: { ...SLOW, loss: 0 }, ordered: true }],
];

const shares = (runs: TransferRun[]): number[] => runs.map((run) => (100 * run.bytesPerSecond) / LIMIT);
const poseDelays = (runs: TransferRun[]): number[] => runs.flatMap((run) => run.poseDelaysMs);
const posesHeld = (runs: TransferRun[]): number => runs.reduce((sum, run) => sum + run.posesHeld, 0);

export const suite: Suite = {
  about: 'a large message beside a pose stream, over simulated links',
  async run({ progress }) {
    const results = LINKS.map(([name, options]) => {
      progress(name);
      const runs = Array.from({ length: SEEDS }, (_, i) =>
        runTransfer(FILE_BYTES, { ...options, seed: i + 1, both: { bytesPerSecond: LIMIT } }),
      );
      return { name, runs };
    });
    const { name: link, runs } = results[0]!;
    return {
      tables: [
        {
          title: '2 MiB under a 512 KiB/s limit',
          rows: results.map(({ name, runs }) => ({
            link: name,
            'mean % of limit': mean(shares(runs)),
            'worst % of limit': Math.min(...shares(runs)),
            'on the wire, % of limit': (100 * mean(runs.map((run) => run.wireBytesPerSecond))) / LIMIT,
            'pose delay p50 ms': percentile(poseDelays(runs), 0.5),
            'pose delay p95 ms': percentile(poseDelays(runs), 0.95),
            'pose delay max ms': percentile(poseDelays(runs), 1),
            'poses held': posesHeld(runs),
            'chat delay p50 ms': percentile(
              runs.flatMap((run) => run.chatDelaysMs),
              0.5,
            ),
          })),
          note:
            `${SEEDS} seeds a row, on a virtual clock, each on a fresh connection. The rate is the file's size over the ` +
            'time from the call to its arrival with the right SHA-256; the file is incompressible. Beside it go a ' +
            '60-byte pose at 30 Hz and three chat lines a second. Delays are beyond the one-way latency, so they ' +
            "include the link's own jitter, queue and stalls. A pose is held when the connection has no allowance for it.",
        },
      ],
      targets: [
        {
          name: `${link}: share of the limit, worst seed`,
          unit: '%',
          measured: Math.min(...shares(runs)),
          rule: '>=',
          limit: 80,
        },
        {
          name: `${link}: longest added pose delay`,
          unit: 'ms',
          measured: percentile(poseDelays(runs), 1),
          rule: '<=',
          limit: TICK_MS,
        },
        { name: `${link}: poses held back`, unit: 'poses', measured: posesHeld(runs), rule: '<=', limit: 0 },
      ],
    };
  },
};
