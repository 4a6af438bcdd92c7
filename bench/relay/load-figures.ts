import { percentile } from '../statistics.js';
import type { Outcome } from './scenario.js';

/** A room's run, and that of the floor for the same traffic. */
export interface Run {
  readonly outcome: Outcome;
  readonly floor?: Outcome;
  readonly isReplay?: boolean;
}

const cores = ({ server }: Outcome): number => server.cpuSeconds / server.seconds;
/** A replay has no sockets, so the floor's cost stands in for theirs. */
const coresOf = ({ outcome, floor, isReplay }: Run): number => cores(outcome) + (isReplay ? cores(floor!) : 0);
const perSecond = ({ server }: Outcome, total: number): number => total / server.seconds;

/** What is read from a run, by heading. NaN is for what was not measured. */
const FIGURES = {
  cores: coresOf,
  'floor cores': ({ floor }) => (floor ? cores(floor) : NaN),
  'over the floor': (run) => (run.floor ? coresOf(run) / cores(run.floor) : NaN),
  'rounds/s': ({ outcome }) => perSecond(outcome, outcome.server.rounds) || NaN,
  strain: ({ outcome }) => outcome.server.strain ?? NaN,
  'slowest avatar Hz': ({ outcome }) => outcome.slowestHz,
  'poses/s each': ({ outcome }) => perSecond(outcome, outcome.server.posesSent) / outcome.server.players,
  'down KB/s': ({ outcome }) => outcome.meanBytesPerSecond / 1000,
  'largest down KB/s': ({ outcome }) => outcome.maxBytesPerSecond / 1000,
  'delay p50 ms': ({ outcome }) => outcome.delayMs?.p50 ?? NaN,
  'delay p99 ms': ({ outcome }) => outcome.delayMs?.p99 ?? NaN,
  'poses in/s': ({ outcome }) => perSecond(outcome, outcome.server.posesReceived) || NaN,
  'encodings/s': ({ outcome }) => perSecond(outcome, outcome.server.posesEncoded),
  'B a pose sent': ({ outcome: { server } }) => server.bytesSent / server.posesSent,
  'on the wire KB/s': ({ outcome }) => (outcome.loopbackBytesPerSecond ?? NaN) / 1000,
  'to NATS KB/s': ({ outcome }) => perSecond(outcome, outcome.server.busBytesSent) / 1000 || NaN,
  'NATS cores': ({ outcome }) => outcome.natsCores ?? NaN,
  'resident MB': ({ outcome }) => (outcome.server.residentBytes ?? NaN) / 1e6,
  'bot cores': ({ outcome }) => outcome.botCores ?? NaN,
  'offered %': ({ outcome }) => 100 * (outcome.offered ?? NaN),
  'still in': ({ outcome }) => outcome.ready,
} satisfies Record<string, (run: Run) => number>;

export type Heading = keyof typeof FIGURES;
export type Figures = Partial<Record<Heading, number>>;

/** The median of each figure that was measured. */
export function medianFigures(runs: readonly Run[]): Figures {
  const medians = Object.entries(FIGURES).map(([heading, read]) => [heading, percentile(runs.map(read), 0.5)] as const);
  return Object.fromEntries(medians.filter(([, median]) => !Number.isNaN(median)));
}
