// Counts symbols by context, and turns the counts into the flag chances and a small set of residual distributions.
import { FORECAST_ROW } from '../../src/codec/predictive/forecast.js';
import {
  EVEN_ODDS,
  FLAG_CONTEXTS,
  MODEL,
  NEARBY_LEVELS,
  nextNearby,
  PAST_LEVELS,
  RESIDUAL_CONTEXTS,
  sizeOf,
  SIZES,
} from '../../src/codec/predictive/model.js';
import { type Tables, weightOf } from '../../src/codec/predictive/tables.js';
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
const ROUNDS = 12;
const DISTRIBUTIONS = 32;
/** A context repeats its neighbour's choice unless another saves this many bits in training. The table then packs well. */
const BITS_TO_DIFFER = 160;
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
    Math.min(DISTRIBUTIONS - 1, Math.floor((meanSize(counts) / 20) * DISTRIBUTIONS)),
  );
  let clusters: Float64Array[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    clusters = rows(DISTRIBUTIONS, SIZES);
    contexts.forEach((counts, context) => addInto(clusters[choices[context]!]!, counts, 1));
    clusters = clusters.filter((counts) => sum(counts) > 0).sort((a, b) => meanSize(a) - meanSize(b));
    const bits = clusters.map((counts) => counts.map((count) => -Math.log2(count / sum(counts) + 2 ** -15)));
    const toll = round === ROUNDS - 1 ? BITS_TO_DIFFER : 0;
    choices = [];
    contexts.forEach((counts, context) => {
      const costs = bits.map((row, choice) => {
        const differs = +(choice !== choices[context - 1]) + +(choice !== choices[context - NEARBY_LEVELS]);
        return row.reduce((total, cost, size) => total + cost * counts[size]!, (toll * differs) / 2);
      });
      choices.push(costs.indexOf(Math.min(...costs)));
    });
  }
  return { choices, clusters };
}

const textOf = (numbers: readonly number[]): string => String.fromCharCode(...numbers.map((number) => 48 + number));

/** The table number from 0 to 72 whose weight is nearest in ratio. */
function numberFor(weight: number): number {
  const misses = Array.from({ length: 73 }, (_, number) => Math.abs(Math.log(weightOf(number) / Math.max(weight, 1))));
  return misses.indexOf(Math.min(...misses));
}

function distributionOf(counts: Float64Array): string {
  const numbers = Array.from(counts, (count, size) => numberFor(((size > 0 ? 1 : 2) * count * 2 ** 16) / sum(counts)));
  while (numbers.at(-1) === 0) numbers.pop();
  return textOf(numbers);
}

function oddsOf([same, changed]: Float64Array): number {
  return numberFor((weightOf(EVEN_ODDS) * (same! + 2)) / (changed! + 2));
}

export function trainProbabilities(
  streams: readonly Stream[],
  weights: readonly number[],
  stride: number,
): Omit<Tables, 'weights'> {
  const flags = rows(FLAG_CONTEXTS, 2);
  const residuals = rows(RESIDUAL_CONTEXTS, SIZES);
  // The walk of `frame-writer.ts`, counting where that codes.
  eachSample(streams, SITUATIONS, weights, stride, ({ lattice, forecast }, frame, references, weight) => {
    forecast.begin(references, frame[lattice.refinementAt]!);
    const differs = (from: number, to: number): boolean => {
      for (let k = from; k < to; k++) if (frame[k] !== forecast.base[k]) return true;
      return false;
    };
    for (const part of lattice.parts) {
      if (!differs(part.from, part.to)) continue;
      const flagContext = forecast.beginPart(part);
      const recent = [0, 0, 0, 0];
      for (let k = part.from, nearby = 0; k < part.to; k += 3) {
        const past = forecast.predict(k);
        const changed = differs(k, k + 3) ? 1 : 0;
        flags[flagContext + 4 * past + recent[past]!]![changed]! += weight;
        recent[past] = (2 * recent[past]! + changed) & 3;
        for (let axis = 0; axis < 3 * changed; axis++) {
          const magnitude = Math.abs(frame[k + axis]! - FORECAST_ROW[axis]!);
          residuals[FORECAST_ROW[axis + 3]! + MODEL.nearbyLevels[nearby >> 3]!]![sizeOf(magnitude)]! += weight;
          nearby = nextNearby(nearby, magnitude);
        }
      }
    }
  });
  const { choices, clusters } = cluster(smooth(residuals));
  return {
    flags: textOf(flags.map(oddsOf)),
    choices: textOf(choices),
    distributions: clusters.map(distributionOf),
  };
}
