// A frame as a list of symbols, which the writer codes and training counts. `frame-reader.ts` mirrors this file.
import type { Frame, References } from '../frame-codec.js';
import type { Forecast } from './forecast.js';
import type { Lattice } from './lattice.js';
import {
  FLAG_CLASSES,
  KIND_TURN,
  nextNearby,
  REFINEMENT_BITS,
  residualContext,
  SAME_BONES,
  SAME_EXTRAS,
  SAME_REFINEMENT,
  SLOTS,
} from './model.js';

/** A symbol is two integers: its type plus 4 × its chance, context or width, and then its value. */
export const [SYMBOL_FIXED_FLAG, SYMBOL_FLAG, SYMBOL_RESIDUAL, SYMBOL_RAW] = [0, 1, 2, 3];

/** Fills `out`, and returns how many integers that took. */
export function listSymbols(
  lattice: Lattice,
  forecast: Forecast,
  frame: Frame,
  references: References,
  out: Int32Array,
): number {
  const { scalesAt, weightsAt, refinementAt } = lattice;
  const refinement = frame[refinementAt]!;
  const expected = references.count > 0 ? references.frames[0][refinementAt] : 0;
  let length = put(out, 0, SYMBOL_FIXED_FLAG, SAME_REFINEMENT, refinement === expected ? 0 : 1);
  if (refinement !== expected) length = put(out, length, SYMBOL_RAW, REFINEMENT_BITS, refinement);
  forecast.begin(references, refinement);
  length = listPart(forecast, frame, 0, scalesAt, SAME_BONES, out, length);
  length = listPart(forecast, frame, scalesAt, weightsAt, SAME_EXTRAS, out, length);
  return listPart(forecast, frame, weightsAt, refinementAt, SAME_EXTRAS, out, length);
}

function put(out: Int32Array, length: number, type: number, detail: number, value: number): number {
  out[length] = (detail << 2) | type;
  out[length + 1] = value;
  return length + 2;
}

/** One flag for the part. If it has changed: a flag per triple, and three residuals for each that has. */
function listPart(
  forecast: Forecast,
  frame: Frame,
  from: number,
  to: number,
  sameChance: number,
  out: Int32Array,
  start: number,
): number {
  if (from === to) return start;
  const { base, guesses, levels, classes, mode } = forecast;
  let firstChange = from;
  while (firstChange < to && frame[firstChange] === base[firstChange]) firstChange++;
  let length = put(out, start, SYMBOL_FIXED_FLAG, sameChance, firstChange < to ? 1 : 0);
  if (firstChange === to) return length;

  forecast.predict(from, to);
  // The last two flags of each of the 16 classes.
  let recentFlags = 0;
  let nearbyTurns = 0;
  let nearbyOthers = 0;
  for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
    const flagClass = classes[triple]!;
    const difference = (frame[k]! ^ base[k]!) | (frame[k + 1]! ^ base[k + 1]!) | (frame[k + 2]! ^ base[k + 2]!);
    const changed = difference === 0 ? 0 : 1;
    const recent = (recentFlags >> (2 * flagClass)) & 3;
    length = put(out, length, SYMBOL_FLAG, 4 * (FLAG_CLASSES * mode + flagClass) + recent, changed);
    recentFlags ^= (recent ^ (((recent << 1) | changed) & 3)) << (2 * flagClass);
    if (changed === 0) continue;

    const isTurn = flagClass >> 2 === KIND_TURN;
    let nearby = isTurn ? nearbyTurns : nearbyOthers;
    for (let axis = 0; axis < 3; axis++) {
      const context = residualContext(SLOTS * mode + (isTurn ? axis + 1 : 0), levels[k + axis]!, nearby);
      const residual = (frame[k + axis]! - guesses[k + axis]!) | 0;
      length = put(out, length, SYMBOL_RESIDUAL, context, residual);
      nearby = nextNearby(nearby, ((residual ^ (residual >> 31)) - (residual >> 31)) | 0);
    }
    if (isTurn) nearbyTurns = nearby;
    else nearbyOthers = nearby;
  }
  return length;
}
