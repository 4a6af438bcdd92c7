// A frame as a list of symbols, each two integers: what it is, and its value. Training counts them, the writer codes them.
import type { Frame, References } from '../frame-codec.js';
import type { Forecast } from './forecast.js';
import type { Lattice } from './lattice.js';
import { FLAG_CLASSES, levelOf, NEARBY_LEVELS, PAST_LEVELS, SLOTS } from './model.js';

export const [SYMBOL_FIXED_FLAG, SYMBOL_FLAG, SYMBOL_RESIDUAL, SYMBOL_RAW] = [0, 1, 2, 3];
export const REFINEMENT_BITS = 6;
/** The chances, in 4,096ths, that the refinement, the bones, and the scales or weights are as in the reference. */
export const SAME_REFINEMENT = 4088;
export const SAME_BONES = 64;
export const SAME_EXTRAS = 3968;
export const N = { keep: 8, add: 32, cross: 0 };

const recentFlags = new Uint8Array(FLAG_CLASSES);

export function listSymbols(
  lattice: Lattice,
  forecast: Forecast,
  frame: Frame,
  references: References,
  out: Int32Array,
): number {
  const { scalesAt, weightsAt, refinementAt } = lattice;
  const refinement = frame[refinementAt]!;
  let n = 0;
  const differs = refinement !== (references.count > 0 ? references.frames[0][refinementAt] : 0);
  out[n++] = (SAME_REFINEMENT << 2) | SYMBOL_FIXED_FLAG;
  out[n++] = +differs;
  if (differs) {
    out[n++] = (REFINEMENT_BITS << 2) | SYMBOL_RAW;
    out[n++] = refinement;
  }
  forecast.begin(references, refinement);
  const { base, guesses, levels, classes, mode } = forecast;
  for (let i = 0; i < FLAG_CLASSES; i++) recentFlags[i] = 0;
  const { keep } = N;
  for (let section = 0, from = 0; section < 3; section++) {
    const to = section === 0 ? scalesAt : section === 1 ? weightsAt : refinementAt;
    if (from === to) continue;
    let first = from;
    while (first < to && frame[first] === base[first]) first++;
    out[n++] = ((section === 0 ? SAME_BONES : SAME_EXTRAS) << 2) | SYMBOL_FIXED_FLAG;
    out[n++] = +(first < to);
    if (first < to) {
      forecast.predict(from, to);
      let nearbyTurn = 0,
        nearbyOther = 0;
      for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
        const flagClass = classes[triple]!;
        const changed =
          ((frame[k]! ^ base[k]!) | (frame[k + 1]! ^ base[k + 1]!) | (frame[k + 2]! ^ base[k + 2]!)) === 0 ? 0 : 1;
        const recent = recentFlags[flagClass]!;
        out[n++] = ((4 * (FLAG_CLASSES * mode + flagClass) + recent) << 2) | SYMBOL_FLAG;
        out[n++] = changed;
        recentFlags[flagClass] = ((recent << 1) | changed) & 3;
        if (changed === 0) continue;
        const isTurn = flagClass >> 2 === 2;
        let nearby = isTurn ? nearbyTurn : nearbyOther;
        for (let axis = 0; axis < 3; axis++) {
          const residual = (frame[k + axis]! - guesses[k + axis]!) | 0;
          const slot = SLOTS * mode + (isTurn ? axis + 1 : 0);
          const context =
            (slot * PAST_LEVELS + levels[k + axis]!) * NEARBY_LEVELS +
            Math.min(levelOf(nearby >> 3) - Math.max(0, (levelOf(nearby >> 3) - 7) >> 1), NEARBY_LEVELS - 1);
          out[n++] = (context << 2) | SYMBOL_RESIDUAL;
          out[n++] = residual;
          nearby = ((nearby * keep) >> 4) + (16 - keep) * Math.min(Math.abs(residual), 4095);
        }
        if (isTurn) nearbyTurn = nearby;
        else nearbyOther = nearby;
      }
    }
    from = to;
  }
  return n;
}
