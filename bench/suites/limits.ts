import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Trial } from '../limits/trial-process.js';
import type { Suite, Table, Target } from '../suite.js';

/** The most heap that a layer's process gets, and the most that it may have resident. */
const capMibOf = (layer: string): number => (layer === 'entities' ? 3072 : 1024);
/** Only to end a hang. The targets go by CPU time, which a busy machine does not stretch. */
const TIMEOUT_MS = 600_000;
/** Shorter times are mostly the compiler's and the collector's, and say nothing of growth. */
const TELLING_MS = 500;

/** The trials of one layer, and why its process did not finish, if it did not. */
function runLayer(layer: string): { trials: Trial[]; death: string | undefined } {
  const script = fileURLToPath(new URL('../limits/trial-process.ts', import.meta.url));
  const flags = [`--max-old-space-size=${capMibOf(layer)}`, '--expose-gc', '--import', 'tsx'];
  const { stdout, status, signal } = spawnSync(process.execPath, [...flags, script, layer], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: TIMEOUT_MS,
  });
  const trials = stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line) as Trial] : []));
  return { trials, death: status === 0 ? undefined : `the process ended with ${signal ?? status}` };
}

/** What each unit costs at the limit, against its cost at a tenth of it. Quadratic cost gives 10. */
const growthOf = ({ tenthMs, mostMs }: Trial): number | undefined =>
  mostMs >= TELLING_MS ? mostMs / (10 * tenthMs) : undefined;

function rowOf(trial: Trial): Table['rows'][number] {
  return {
    limit: trial.what,
    most: trial.most,
    'ms at it': Math.ceil(trial.mostMs),
    growth: growthOf(trial) ?? '',
    'ms past it': Math.ceil(trial.refusalMs),
    'peak MiB': Math.ceil(trial.peakMib),
    result: trial.fault ?? 'holds',
  };
}

export const suite: Suite = {
  about: 'each stated limit, tried at its value and one past it, under a cap on memory and time',
  run({ progress }) {
    const only = process.env.LAYER?.split(',');
    const layers = readdirSync(new URL('../limits/layers', import.meta.url)).map((file) => file.replace(/\.ts$/, ''));
    const runs = layers
      .filter((layer) => only?.includes(layer) ?? true)
      .map((layer) => (progress(layer), { layer, ...runLayer(layer) }));
    if (runs.length === 0) throw new Error(`LAYER must name some of ${layers.join(', ')}`);

    const trials = runs.flatMap((run) => run.trials);
    const faults = trials.filter(({ fault }) => fault).length + runs.filter(({ death }) => death).length;
    const fullest = Math.max(...runs.map((run) => (run.trials.at(-1)?.peakMib ?? 0) / capMibOf(run.layer)));
    const worst = (name: string, unit: string, limit: number, read: (trial: Trial) => number | undefined): Target => {
      const values = trials.flatMap((trial) => read(trial) ?? []);
      const measured = values.length > 0 ? Math.max(...values) : undefined;
      return { name: `limits: ${name}`, unit, measured, rule: '<=', limit };
    };
    const telling = trials.filter((trial) => growthOf(trial) !== undefined).length;
    const note =
      'Each layer has a process of its own, with its heap capped; the peak is its resident memory so far. Times ' +
      'are of the CPU, for both ends and for making and checking the data. A limit holds when its value works end to ' +
      'end, the next is refused in words or by a code that names it, and the same objects work afterwards. Growth is ' +
      `the cost of each unit at the limit against that at a tenth of it. It is given only for trials of ${TELLING_MS} ms or more, ` +
      "since shorter times are mostly the compiler's and the collector's. Set LAYER=name,name to run only some.";
    return Promise.resolve({
      tables: runs.map(({ layer, trials: own, death }, index) => ({
        title: `Limits: ${layer}, within ${capMibOf(layer)} MiB`,
        rows: [...own.map(rowOf), ...(death ? [{ limit: 'the rest', result: death }] : [])],
        note: index === runs.length - 1 ? note : undefined,
      })),
      targets: [
        {
          name: `limits: of ${trials.length} in ${runs.length} of ${layers.length} layers, those that do not hold`,
          unit: '',
          measured: faults,
          rule: '<=',
          limit: 0,
        },
        worst('longest time at a limit', 'ms', 30_000, (trial) => trial.mostMs),
        worst('longest time to a refusal', 'ms', 2000, (trial) => trial.refusalMs),
        worst(
          `steepest growth, in the ${telling} of ${trials.length} that take ${TELLING_MS} ms or more`,
          'x',
          3,
          growthOf,
        ),
        { name: 'limits: peak resident memory', unit: '% of its cap', measured: 100 * fullest, rule: '<=', limit: 100 },
      ],
    });
  },
};
