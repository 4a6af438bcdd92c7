import { dataBytes } from '../../heap-census.js';
import type { Report, SuiteContext, Target } from '../../suite.js';
import { reportMemory } from '../memory-trend.js';
import { FULL_RATE_METRES } from './cluster.js';
import type { FaultKind } from './findings.js';
import { DELIVERY_MS } from './reliable-audit.js';
import { DELTA_TOLERANCE_METRES, DEPARTURE_MS, NETWORK_SLACK_MS } from './screen-audit.js';
import { soakStack } from './stack-soak.js';

const PLAN = { seed: 1, players: 40, rate: 5, rounds: 12, roundSeconds: 300, mishapSeconds: 300 };
const MOST_GROWTH_KIB = 256;

const NOTE =
  `${PLAN.rounds} rounds of ${PLAN.roundSeconds} s on a virtual clock. The players share a room on two relay nodes, over ` +
  'Wi-Fi with outages, bad Wi-Fi and 4G; half have a lossy side link, a tenth send `delta`, three use the plugin, and ' +
  'every clock drifts by up to 500 ppm. Four more share a lossy broadcast room. To keep the run short, poses and ticks ' +
  `are at ${PLAN.rate} Hz (one player sends 10), with the full rate within ${FULL_RATE_METRES} m and tiers beyond; four ` +
  'players are sent every avatar, and the others four each. Every pose that arrives is measured against its source: ' +
  `\`predictive\` against its own bound of 0.5 to 2 mm, and \`delta\`, which promises none, against ${1000 * DELTA_TOLERANCE_METRES} mm. ` +
  `An avatar is stale when it lags by ${NETWORK_SLACK_MS / 1000} s more than its slowest rate explains, and must be gone ` +
  `${DEPARTURE_MS / 1000} s after a crash. Chat, events, calls and assets must arrive within ${DELIVERY_MS / 1000} s unless a ` +
  'connection that they need ends. After each round all stand still, and every screen must show the last pose, meta and ' +
  'entities. All but six then leave, and those go through the same drill each time before memory is measured.';

/** The long soak of the whole stack, as a table and its targets. */
export async function reportStackSoak({ progress }: SuiteContext): Promise<Report> {
  const bytes: number[] = [];
  const findings = await soakStack({
    ...PLAN,
    async afterRound(round) {
      bytes.push(await dataBytes());
      progress(`${PLAN.players} players, round ${round + 1} of ${PLAN.rounds} done`);
    },
  });
  const { counts, faults } = findings;
  for (const example of findings.examples) progress(`seed ${PLAN.seed}: ${example}`);
  const none = (name: string, ...kinds: FaultKind[]): Target => {
    const measured = kinds.reduce((sum, kind) => sum + (faults[kind] ?? 0), 0);
    return { name: `stack: ${name}`, unit: 'faults', measured, rule: '<=', limit: 0 };
  };
  const row = {
    'simulated minutes': Math.round(findings.nowMs / 60_000),
    joins: counts.joins,
    crashes: counts.crashes,
    reconnections: counts.reconnections,
    poses: counts.poses,
    'worst delta error (mm)': 1000 * findings.worstErrorMetres.delta,
    'worst lag (s)': findings.worstLagMs / 1000,
    'reliable messages': counts.messages,
    calls: counts.calls,
    assets: counts.assets,
  };
  const memory = reportMemory('stack', bytes, MOST_GROWTH_KIB);
  const fewestChecks = Math.min(...Object.values(counts));
  return {
    tables: [
      { title: `${PLAN.players} players with churn, burst loss and clock drift`, rows: [row], note: NOTE },
      ...memory.tables,
    ],
    targets: [
      none('poses outside their bound', 'bound', 'rest'),
      none('stale, missing or lingering avatars', 'liveness', 'departure'),
      none('reliable data lost', 'reliable', 'asset', 'entity'),
      none('errors and lost connections', 'error'),
      {
        name: 'stack: the rarest kind of check or mishap',
        unit: 'times',
        measured: fewestChecks,
        rule: '>=',
        limit: PLAN.rounds,
      },
      ...memory.targets,
    ],
  };
}
