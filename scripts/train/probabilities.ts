// Counts symbols by context, and turns the counts into the flag chances and a small set of residual distributions.
import {
  FLAG_BITS,
  FLAG_CONTEXTS,
  type Model,
  NEARBY_LEVELS,
  PAST_LEVELS,
  RESIDUAL_CONTEXTS,
  sizeOf,
  SIZES,
  type Tables,
  TOKEN_BITS,
} from '../../src/codec/predictive/model.js';
import { listSymbols, SYMBOL_FLAG, SYMBOL_RESIDUAL } from '../../src/codec/predictive/symbols.js';
import { eachSample, type Situation, type Stream } from './samples.js';

const SITUATIONS: Situation[] = [
  [0, 1, 0, 1],
  ...[1, 2, 4, 6, 9].map((age): Situation => [1, age, 0, 1]),
  [3, 1, 1, 3],
  [3, 1, 1, 3],
  [3, 2, 2, 0.3],
  [2, 1, 1, 0.1],
  [3, 2, 1, 1],
  [3, 3, 1, 1],
  [3, 4, 1, 2],
  [3, 7, 1, 0.5],
];
const DISTRIBUTIONS = 40;
/** How many samples' worth of its neighbours' evidence a context borrows, so that rare ones do not fit noise. */
const BORROWED_SAMPLES = 40;

const sum = (values: Iterable<number>): number => [...values].reduce((total, value) => total + value, 0);
const rows = (count: number, length: number): Float64Array[] =>
  Array.from({ length: count }, () => new Float64Array(length));

function addInto(target: Float64Array, source: Float64Array, weight: number): void {
  for (let i = 0; i < target.length; i++) target[i]! += weight * source[i]!;
}

/** Each context's counts, plus a little of those around it in its plane of past and nearby levels. */
function smooth(counts: readonly Float64Array[]): Float64Array[] {
  const plane = PAST_LEVELS * NEARBY_LEVELS;
  const totals = counts.map(sum);
  return counts.map((own, context) => {
    const around = new Float64Array(SIZES);
    const first = context - (context % plane);
    for (let other = first; other < first + plane; other++) {
      if (totals[other] === 0) continue;
      const rise = Math.floor(other / NEARBY_LEVELS) - Math.floor(context / NEARBY_LEVELS);
      const run = (other % NEARBY_LEVELS) - (context % NEARBY_LEVELS);
      const nearness = 8 ** -(Math.abs(rise) + Math.abs(run));
      addInto(around, counts[other]!, nearness / (totals[other]! + BORROWED_SAMPLES));
    }
    const blended = own.slice();
    addInto(blended, around, BORROWED_SAMPLES / (sum(around) || 1));
    return blended;
  });
}

const meanSize = (counts: Float64Array): number => sum(counts.map((count, size) => count * size)) / (sum(counts) || 1);

/** k-means, with the bits that a distribution would spend on a context as the distance. Sorted by mean size. */
function cluster(contexts: readonly Float64Array[]): { choices: number[]; clusters: Float64Array[] } {
  let choices = contexts.map((counts) =>
    Math.min(DISTRIBUTIONS - 1, Math.floor((meanSize(counts) / 13) * DISTRIBUTIONS)),
  );
  let clusters: Float64Array[] = [];
  for (let round = 0; round < 12; round++) {
    clusters = rows(DISTRIBUTIONS, SIZES);
    contexts.forEach((counts, context) => addInto(clusters[choices[context]!]!, counts, 1));
    clusters = clusters.filter((counts) => sum(counts) > 0).sort((a, b) => meanSize(a) - meanSize(b));
    const bits = clusters.map((counts) => counts.map((count) => -Math.log2(count / sum(counts) + 2 ** -TOKEN_BITS)));
    choices = contexts.map((counts) => {
      const costs = bits.map((row) => row.reduce((total, cost, size) => total + cost * counts[size]!, 0));
      return costs.indexOf(Math.min(...costs));
    });
  }
  return { choices, clusters };
}

function frequenciesOf(counts: Float64Array): number[] {
  const perCount = (2 ** TOKEN_BITS - 2 * SIZES) / sum(counts) / 2;
  const frequencies = Array.from(counts.subarray(1), (count) => Math.max(1, Math.floor(count * perCount)));
  while (frequencies.at(-1) === 1) frequencies.pop();
  return frequencies;
}

/** Two significant figures of the rarer outcome are all that matter, and keep the table small. */
function chanceOf([same, changed]: Float64Array): number {
  const whole = 2 ** FLAG_BITS;
  const rarer = Number(((whole * (Math.min(same!, changed!) + 2)) / (same! + changed! + 4)).toPrecision(2));
  const chance = Math.max(4, Math.round(rarer));
  return same! < changed! ? chance : whole - chance;
}

export function trainProbabilities(streams: readonly Stream[], model: Model, stride: number): Omit<Tables, 'weights'> {
  const flags = rows(FLAG_CONTEXTS, 2);
  const residuals = rows(RESIDUAL_CONTEXTS, SIZES);
  const symbols = new Int32Array(1 << 16);
  eachSample(streams, SITUATIONS, model, stride, ({ lattice, forecast }, frame, references, weight) => {
    const length = listSymbols(lattice, forecast, frame, references, symbols);
    for (let i = 0; i < length; i += 2) {
      const [type, context, value] = [symbols[i]! & 3, symbols[i]! >> 2, symbols[i + 1]!];
      if (type === SYMBOL_FLAG) flags[context]![value]! += weight;
      if (type === SYMBOL_RESIDUAL) residuals[context]![sizeOf(Math.abs(value))]! += weight;
    }
  });
  const { choices, clusters } = cluster(smooth(residuals));
  return {
    flags: flags.map(chanceOf),
    choices: String.fromCharCode(...choices.map((choice) => 48 + choice)),
    distributions: clusters.map(frequenciesOf),
  };
}
