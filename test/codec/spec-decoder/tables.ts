// docs/formats/predictive.md, "The tables"
import { TRAINED } from '../../../src/codec/predictive/trained-tables.js';
import { times } from './bytes.js';
import { div } from './range-decoder.js';

const numbers = (text: string) => times(text.length, (index) => text.charCodeAt(index) - 48);
const weight = (m: number) => (4 + (m % 4)) * 2 ** div(m, 4);
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

/** The size that a token has. */
export const tokenSize = (token: number): number => div(token + 1, 2);

function tokenStarts(distribution: string): number[] {
  const listed = numbers(distribution).map(weight);
  const weights = times(87, (token) => listed[tokenSize(token)] ?? 0);
  const total = sum(weights);
  const others = weights.slice(1).map((each) => 1 + div(each * 32_681, total));
  const frequencies = [32_768 - sum(others), ...others];
  return times(88, (token) => sum(frequencies.slice(0, token)));
}

const distributions = TRAINED.distributions.map(tokenStarts);

/** Per flag context, the chance of a 0. */
export const FLAG_CHANCES = numbers(TRAINED.flags).map((m) => div(4096 * weight(m), weight(m) + weight(36)));

/** Per residual context, `start[0..87]`. */
export const TOKEN_STARTS = numbers(TRAINED.choices).map((choice) => distributions[choice]);

/** What a guess multiplies v and d by. */
export const GUESS_WEIGHTS = TRAINED.weights;

export function level(x: number): number {
  if (x < 4) return x;
  const s = x.toString(2).length - 2;
  return 2 * s + (x >> s);
}

export function nearbyLevel(x: number): number {
  const l = level(div(x, 8));
  return l < 8 ? l : 7 + div(l - 6, 2);
}

export const fine = (x: number): number => level(Math.min(Math.floor(x), 255));
