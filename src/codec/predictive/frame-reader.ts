// The mirror of `symbols.ts`. The two share no loop, so that each stays monomorphic.
import type { Frame, References } from '../frame-codec.js';
import type { Forecast } from './forecast.js';
import { type Lattice, MAX_REFINEMENT } from './lattice.js';
import {
  FLAG_CLASSES,
  KIND_TURN,
  type Model,
  nextNearby,
  REFINEMENT_BITS,
  residualContext,
  SAME_BONES,
  SAME_EXTRAS,
  SAME_REFINEMENT,
  SLOTS,
} from './model.js';
import type { RangeReader } from './range-reader.js';

/** Fills `out`. False when the frame names a refinement that does not exist. */
export function readFrame(
  reader: RangeReader,
  model: Model,
  lattice: Lattice,
  forecast: Forecast,
  references: References,
  out: Frame,
): boolean {
  const { scalesAt, weightsAt, refinementAt } = lattice;
  const expected = references.count > 0 ? references.frames[0][refinementAt]! : 0;
  const refinement = reader.flag(SAME_REFINEMENT) ? reader.raw(REFINEMENT_BITS) : expected;
  if (refinement > MAX_REFINEMENT) return false;
  forecast.begin(references, refinement);
  out.set(forecast.base);
  out[refinementAt] = refinement;
  if (reader.flag(SAME_BONES)) readPart(reader, model, forecast, 0, scalesAt, out);
  if (scalesAt < weightsAt && reader.flag(SAME_EXTRAS)) readPart(reader, model, forecast, scalesAt, weightsAt, out);
  if (weightsAt < refinementAt && reader.flag(SAME_EXTRAS))
    readPart(reader, model, forecast, weightsAt, refinementAt, out);
  return true;
}

function readPart(reader: RangeReader, model: Model, forecast: Forecast, from: number, to: number, out: Frame): void {
  forecast.predict(from, to);
  const { guesses, levels, classes, mode } = forecast;
  const { flags, choices } = model;
  let recentFlags = 0;
  let nearbyTurns = 0;
  let nearbyOthers = 0;
  for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
    const flagClass = classes[triple]!;
    const recent = (recentFlags >> (2 * flagClass)) & 3;
    const changed = reader.flag(flags[4 * (FLAG_CLASSES * mode + flagClass) + recent]!);
    recentFlags ^= (recent ^ (((recent << 1) | changed) & 3)) << (2 * flagClass);
    if (changed === 0) continue;

    const isTurn = flagClass >> 2 === KIND_TURN;
    let nearby = isTurn ? nearbyTurns : nearbyOthers;
    for (let axis = 0; axis < 3; axis++) {
      const context = residualContext(SLOTS * mode + (isTurn ? axis + 1 : 0), levels[k + axis]!, nearby);
      const token = reader.token(model, choices[context]!);
      const size = (token + 1) >> 1;
      const magnitude = size < 8 ? size : (1 << (size - 5)) | reader.raw(size - 5);
      const sign = (token & 1) - 1;
      out[k + axis] = guesses[k + axis]! + ((magnitude ^ sign) - sign);
      nearby = nextNearby(nearby, magnitude);
    }
    if (isTurn) nearbyTurns = nearby;
    else nearbyOthers = nearby;
  }
}
