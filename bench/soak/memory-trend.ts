import { percentile } from '../statistics.js';
import type { Report } from '../suite.js';

/** Caches and tables are still filling in these. */
const WARM_UP_ROUNDS = 2;

/** How much `values` grow from first to last along their trend, and how near to it nine in ten of them lie. */
function fitTrend(values: readonly number[]): { growth: number; noise: number } {
  // The Theil-Sen line: the median slope between any two values, which one odd round does not move.
  const slopes = values.flatMap((value, at) =>
    values.slice(0, at).map((earlier, from) => (value - earlier) / (at - from)),
  );
  const slope = percentile(slopes, 0.5);
  const levels = values.map((value, at) => value - slope * at);
  const level = percentile(levels, 0.5);
  return {
    growth: slope * (values.length - 1),
    noise: percentile(
      levels.map((each) => Math.abs(each - level)),
      0.9,
    ),
  };
}

/** Whether the bytes in use after each round of a soak grow by more than the limit. */
export function reportMemory(name: string, bytes: readonly number[], limitKiB: number): Report {
  const dataKiB = bytes.map((each) => each / 1024);
  const { growth, noise } = fitTrend(dataKiB.slice(WARM_UP_ROUNDS));
  const note =
    'A heap snapshot after each round, with buffers and without compiled code. Growth is the rise of the line of ' +
    `median slope through the rounds from ${WARM_UP_ROUNDS + 1} on, and nine in ten of them are within the noise of that line. ` +
    'Where the noise is above the limit, and could explain the growth or hide it, growth counts as not measured.';
  const isTelling = noise <= limitKiB || growth - 2 * noise > limitKiB;
  return {
    tables: [{ title: `Memory: ${name}`, rows: dataKiB.map((kib, at) => ({ round: at + 1, 'data KiB': kib })), note }],
    targets: [
      {
        name: `${name}: growth of data, with ${Math.ceil(noise)} KiB of noise`,
        unit: 'KiB',
        measured: isTelling ? growth : undefined,
        rule: '<=',
        limit: limitKiB,
      },
    ],
  };
}
