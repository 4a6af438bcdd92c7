import { readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { dataBytes } from '../heap-census.js';
import type { Suite, Table } from '../suite.js';

/** Each file in `fuzz/` exports one. It returns how many inputs it ran. On a fault it throws, and names its seed. */
type Fuzzer = (seed: number, inputs: number) => number;

const INPUTS = 1_000_000;
const SEEDS = 20;
/** About a byte an input: any leak would be more. */
const MOST_GROWTH_KIB = 512;

async function runFuzzer(fuzz: Fuzzer, onFault: (error: unknown) => void): Promise<Record<string, number>> {
  const startMs = performance.now();
  let inputs = 0;
  let faults = 0;
  let halfwayBytes = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    try {
      inputs += fuzz(seed, INPUTS / SEEDS);
    } catch (error) {
      faults++;
      onFault(error);
    }
    // Promises that wait to settle would keep every scene alive.
    await setImmediate();
    if (seed === SEEDS / 2) halfwayBytes = await dataBytes();
  }
  const growthKiB = ((await dataBytes()) - halfwayBytes) / 1024;
  return { inputs, faults, 'growth KiB': growthKiB, seconds: (performance.now() - startMs) / 1000 };
}

export const suite: Suite = {
  about: 'a million mutated inputs and scripted schedules for each parser',
  async run({ progress }) {
    const only = process.env.PARSER?.split(',');
    const parsers = readdirSync(new URL('../fuzz', import.meta.url)).flatMap(
      (file) => /^(.*)\.ts$/.exec(file)?.[1] ?? [],
    );
    const rows: Table['rows'][number][] = [];
    for (const parser of parsers.filter((name) => only?.includes(name) ?? true)) {
      const { fuzz } = (await import(`../fuzz/${parser}.js`)) as { fuzz: Fuzzer };
      rows.push({ parser, ...(await runFuzzer(fuzz, (error) => progress(`${parser}: ${String(error)}`))) });
      progress(JSON.stringify(rows.at(-1)));
    }
    if (rows.length === 0) throw new Error(`PARSER must name some of ${parsers.join(', ')}`);
    const column = (name: string): number[] => rows.map((row) => Number(row[name]));
    const most = (name: string): number => Math.max(...column(name));
    const worst = `in the worst of ${rows.length} of ${parsers.length} parsers`;
    const note =
      `${SEEDS} seeds each. Inputs are those that ran, in seeds without a fault. A fault is a throw, a NaN, a change made by refused input, or valid traffic that fails ` +
      'afterwards. Growth is the data retained, without compiled code, over the second half of the run. Set PARSER=name,name to run only some.';
    return {
      tables: [{ title: 'Fuzzing', rows, note }],
      targets: [
        { name: `inputs run, ${worst}`, unit: '', measured: Math.min(...column('inputs')), rule: '>=', limit: INPUTS },
        { name: `seeds with a fault, ${worst}`, unit: '', measured: most('faults'), rule: '<=', limit: 0 },
        {
          name: `growth, ${worst}`,
          unit: 'KiB',
          measured: most('growth KiB'),
          rule: '<=',
          limit: MOST_GROWTH_KIB,
        },
      ],
    };
  },
};
