import type { Target } from '../suite.js';
import type { Figures, Heading } from './load-figures.js';
import { BUDGET_BYTES_PER_SECOND, MAX_ERROR, type Outcome, RATE, TICK_MS } from './scenario.js';

/** A room whose avatars are slower than this has not been served, however few bytes it took. */
const SLOWEST_HZ = 1;

type Limit = readonly [Heading, Target['rule'], number];

const fullRate = (players: number): Limit => ['poses/s each', '>=', 0.99 * RATE * (players - 1)];
const OFFERED: Limit = ['offered %', '>=', 99];
const crowd = (players: number): Limit[] => [
  ['slowest avatar Hz', '>=', SLOWEST_HZ],
  ['largest down KB/s', '<=', BUDGET_BYTES_PER_SECOND / 1000],
  ['still in', '>=', players],
];
const LIMITS: Record<number, readonly Limit[]> = {
  10: [['largest down KB/s', '<=', 20], fullRate(10), OFFERED],
  100: [['cores', '<', 0.5], ['over the floor', '<=', 1.5], ['delay p99 ms', '<', TICK_MS], fullRate(100), OFFERED],
  // The relay is one thread, so it always fits one core. It keeps its ticks and its budgets by sending fewer poses.
  500: [['strain', '<=', 0], ['rounds/s', '>=', 0.99 * RATE], ...crowd(500), ['over the floor', '<=', 1.6], OFFERED],
  // A replay is never late, so here it is the cores that tell.
  1000: [['cores', '<=', 1], ...crowd(1000)],
};

/** The targets of one room over WebSocket. What could be met by sending less counts only if the room was served. */
export function roomTargets(players: number, figures: Figures): Target[] {
  const isServed = figures['slowest avatar Hz']! >= SLOWEST_HZ && figures.strain === 0;
  return LIMITS[players]!.map(([heading, rule, limit]) => ({
    name: `${players} players at strain ${figures.strain}: ${heading}`,
    measured: isServed || rule === '>=' || heading === 'strain' ? figures[heading] : undefined,
    rule,
    limit,
    unit: '',
  }));
}

/** What must hold in every run. */
export function fidelityTargets(outcomes: readonly Outcome[]): Target[] {
  const worst = (read: (outcome: Outcome) => number): number | undefined =>
    outcomes.length > 0 ? Math.max(...outcomes.map(read)) : undefined;
  const fewest = worst(({ checked }) => -checked!);
  return [
    {
      name: 'largest error',
      measured: worst((run) => 1000 * run.maxErrorMetres!),
      rule: '<=',
      limit: 1000 * MAX_ERROR,
      unit: 'mm',
    },
    { name: 'fewest poses checked in a run', measured: fewest && -fewest, rule: '>=', limit: 1000, unit: 'poses' },
    { name: 'poses that were never sent', measured: worst((run) => run.unknown!), rule: '<=', limit: 0, unit: 'poses' },
  ];
}
