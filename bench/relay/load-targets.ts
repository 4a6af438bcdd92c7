import type { Target } from '../suite.js';
import { BUDGET_BYTES_PER_SECOND, MAX_ERROR, type Outcome, RATE, TICK_MS } from './scenario.js';

/** A room whose avatars are slower than this has not been served, however few bytes it took. */
const SLOWEST_HZ = 1;

export const cores = ({ server }: Outcome): number => server.cpuSeconds / server.seconds;

const target = (
  name: string,
  measured: number | undefined,
  rule: Target['rule'],
  limit: number,
  unit: string,
): Target => ({
  name: `WebSocket, ${name}`,
  measured,
  rule,
  limit,
  unit,
});

/**
 * The relay is one thread, so it always fits one core, and it keeps its ticks and its budgets by sending fewer poses.
 * What a crowd tests is therefore what each player still gets.
 */
function crowdTargets({ server, slowestHz, maxBytesPerSecond, ready }: Outcome): Target[] {
  const crowd = `500 players at strain ${server.strain}`;
  const downloadKb = slowestHz >= SLOWEST_HZ ? maxBytesPerSecond / 1000 : undefined;
  return [
    // Ticks are caught up in batches, so counting those would pass under any load.
    target(`${crowd}: ticks with a round of their own`, server.rounds / server.seconds, '>=', 0.99 * RATE, 'Hz'),
    target(`${crowd}: the slowest avatar`, slowestHz, '>=', SLOWEST_HZ, 'Hz'),
    target(
      `${crowd}: the largest download with no avatar under ${SLOWEST_HZ} Hz`,
      downloadKb,
      '<=',
      BUDGET_BYTES_PER_SECOND / 1000,
      'KB/s',
    ),
    target(`${crowd}: still in at the end`, ready, '>=', 500, 'players'),
  ];
}

/** The targets for rooms of 10, 100 and 500 players over WebSocket. */
export function loadTargets(small: Outcome, medium: Outcome, large: Outcome): Target[] {
  const all = (read: (outcome: Outcome) => number): number[] => [small, medium, large].map(read);
  const fullRatePercent = ({ server }: Outcome, players: number): number =>
    (100 * server.posesSent) / (server.seconds * RATE * players * (players - 1));
  return [
    target('10 players: the largest download', small.maxBytesPerSecond / 1000, '<=', 20, 'KB/s'),
    target('10 players: share of full rate', fullRatePercent(small, 10), '>=', 99, '%'),
    target('100 players: CPU', cores(medium), '<', 0.5, 'cores'),
    target('100 players: added delay at p99', medium.delayMs.p99 ?? Infinity, '<', TICK_MS, 'ms'),
    target('100 players: share of full rate', fullRatePercent(medium, 100), '>=', 99, '%'),
    ...crowdTargets(large),
    target('the load that the bots offered', 100 * Math.min(...all((run) => run.offered)), '>=', 99, '%'),
    target('largest error', 1000 * Math.max(...all((run) => run.maxErrorMetres)), '<=', 1000 * MAX_ERROR, 'mm'),
    target('fewest poses checked in a room', Math.min(...all((run) => run.checked)), '>=', 1000, 'poses'),
    target('poses that were never sent', small.unknown + medium.unknown + large.unknown, '<=', 0, 'poses'),
  ];
}
