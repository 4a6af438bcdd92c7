import { loadFixture } from '../../fixtures/index.js';
import type { LobbySettings } from '../playout/lobby.js';
import { type PlayoutResult, runPlayout } from '../playout/playout-run.js';
import { measureScreenErrors, SCREEN_FRAMES, SCREEN_SEEDS } from '../playout/screen-error.js';
import { mean, percentile } from '../statistics.js';
import type { Suite, SuiteContext, Table } from '../suite.js';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];
const DURATION_MS = 60_000;
const THREE_FRAMES_MS = 100;
const LATENCY_MS = 100;

const JITTER = { latencyMs: LATENCY_MS, jitterMs: 30 };
const LINKS = {
  clean: { conditions: { latencyMs: LATENCY_MS } },
  '±30 ms, 5% loss': { conditions: { ...JITTER, loss: 0.05 }, delivery: 'lossy' },
  '±30 ms, 5% in bursts': { conditions: { ...JITTER, burstLoss: 0.05, burstMs: 100 }, delivery: 'lossy' },
  '±80 ms, 5% loss': { conditions: { ...JITTER, jitterMs: 80, loss: 0.05 }, delivery: 'lossy' },
  '±30 ms, 2% loss, TCP': { conditions: { ...JITTER, loss: 0.02 }, delivery: 'ordered' },
} satisfies Record<string, LobbySettings>;

const SCREEN_CASES = [
  ['walk', 'clean'],
  ['120fps/leaps', 'clean'],
  ['run', 'clean'],
  ['roll', 'clean'],
  ['run', '±30 ms, 5% loss'],
  ['roll', '±30 ms, 5% loss'],
] as const;

const delayMs = ({ lagsMs }: PlayoutResult): number => mean(lagsMs) - LATENCY_MS;
const starvedPercent = ({ lagsMs, starvedFrames }: PlayoutResult): number => (100 * starvedFrames) / lagsMs.length;

function summarise(runs: readonly PlayoutResult[]): Record<string, number> {
  const errors = runs.flatMap(({ errorsMetres }) => errorsMetres);
  return {
    'delay ms': mean(runs.map(delayMs)),
    'no data %': mean(runs.map(starvedPercent)),
    'worst seed %': Math.max(...runs.map(starvedPercent)),
    'off p50 mm': 1000 * percentile(errors, 0.5),
    'off p99 mm': 1000 * percentile(errors, 0.99),
    'B/s': mean(runs.map(({ sentBytes }) => (1000 * sentBytes) / DURATION_MS)),
  };
}

async function reportScreenErrors({ progress }: SuiteContext): Promise<Table> {
  const rows = [];
  for (const [fixture, link] of SCREEN_CASES) {
    progress(`vertices of ${fixture}`);
    const errors = await measureScreenErrors(loadFixture(fixture), LINKS[link]);
    const mm = (share: number): number => 1000 * percentile(errors, share);
    rows.push({ fixture, link, frames: errors.length, 'p50 mm': mm(0.5), 'p99 mm': mm(0.99), 'max mm': mm(1) });
  }
  const note =
    `The mannequin's worst vertex, skinned by three, against the sender's at the same source time: about ${SCREEN_FRAMES} ` +
    `rendered frames of each clip, from ${SCREEN_SEEDS} seeds, at 30 Hz and 1 mm. The sender plays a clip as a mixer does, ` +
    'so its ticks fall between the keys. Nearly all of this error is motion between two sent poses, which no bound covers.';
  return { title: 'Error on screen', rows, note };
}

/** How smoothly and how late an avatar is shown over bad links. */
export const suite: Suite = {
  about: 'Playout delay, gaps and error over simulated links, beside a fixed three-frame buffer',
  async run(context) {
    const { progress } = context;
    const clip = loadFixture('120fps/leaps');
    const measure = (link: LobbySettings, fixedDelayMs?: number): PlayoutResult[] =>
      SEEDS.map((seed) => runPlayout({ ...link, seed, clip, durationMs: DURATION_MS, fixedDelayMs }));

    const results = Object.entries(LINKS).map(([name, link]) => {
      progress(name);
      return { name, adaptive: measure(link), fixed: measure(link, THREE_FRAMES_MS) };
    });
    const rows = results.flatMap(({ name, adaptive, fixed }) => [
      { link: name, buffer: 'adaptive', ...summarise(adaptive) },
      { link: name, buffer: 'three frames', ...summarise(fixed) },
    ]);
    const [clean, lossy] = results.map(({ adaptive }) => summarise(adaptive));
    const note =
      `The 72-bone leaps capture, sent at 30 Hz and 1 mm between 60 Hz displays, over a link of ${LATENCY_MS} ms, on a ` +
      `virtual clock: ${SEEDS.length} seeds of ${DURATION_MS / 1000} s, every rendered frame from the avatar's first. ` +
      'Delay is the mean on top of the link. An extrapolated frame counts as having no data. "Off" is the worst bone ' +
      'against the 120 fps source at the same source time, so it includes interpolation. Bytes include all headers ' +
      'and the rig. The fixed buffer is the same code with its delay pinned to 100 ms. Bursts last 100 ms on average.';
    return {
      tables: [{ title: 'Playout', rows, note }, await reportScreenErrors(context)],
      targets: [
        { name: 'Clean link: delay', unit: 'ms', measured: clean!['delay ms'], rule: '<=', limit: 50 },
        { name: 'Clean link: frames with no data', unit: '%', measured: clean!['no data %'], rule: '<=', limit: 0 },
        { name: '±30 ms, 5% loss: delay', unit: 'ms', measured: lossy!['delay ms'], rule: '<=', limit: 110 },
        { name: '±30 ms, 5% loss: frames with no data', unit: '%', measured: lossy!['no data %'], rule: '<', limit: 1 },
      ],
    };
  },
};
