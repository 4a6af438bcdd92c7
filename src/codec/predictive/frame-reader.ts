// The mirror of `frame-writer.ts`.
import type { Frame, References } from '../frame-codec.js';
import type { Forecast } from './forecast.js';
import type { FrameLayout, Part } from './frame-layout.js';
import { MAX_REFINEMENT } from './lattice.js';
import { MODEL, REFINEMENT_BITS, SAME_REFINEMENT } from './model.js';
import type { RangeReader } from './range-reader.js';

const { flags: FLAGS } = MODEL;

/** Fills `out`. False when the frame names a refinement that does not exist. */
export function readFrame(
  reader: RangeReader,
  layout: FrameLayout,
  forecast: Forecast,
  references: References,
  out: Frame,
): boolean {
  const expected = references.count > 0 ? references.frames[0][layout.refinementAt]! : 0;
  const refinement = reader.flag(SAME_REFINEMENT) ? reader.raw(REFINEMENT_BITS) : expected;
  if (refinement > MAX_REFINEMENT) return false;
  forecast.begin(references, refinement);
  for (const part of layout.parts) if (reader.flag(part.sameChance)) readPart(reader, forecast, part);
  out.set(forecast.copyOfBase);
  out[layout.refinementAt] = refinement;
  return true;
}

/** Reads a flag for each triple, and three residuals for each that has changed. It writes those over the base's copy. */
function readPart(reader: RangeReader, forecast: Forecast, part: Part): void {
  const flags = FLAGS;
  // The masks change nothing, but spare V8 its checks for overflow.
  const flagContext = forecast.beginPart(part) & 1023;
  const end = part.to & 16_383;
  let recentFlags = 0;
  let nearby = 0;
  for (let k = part.from & 16_383; k < end; k = (k + 3) & 16_383) {
    const rests = forecast.rests(k);
    const past = rests ? 0 : forecast.predict(k) & 3;
    const recent = (recentFlags >> (2 * past)) & 3;
    const changed = reader.flag(flags[flagContext + 4 * past + recent]!);
    recentFlags ^= (recent ^ ((2 * recent + changed) & 3)) << (2 * past);
    if (changed === 0) continue;

    if (rests) forecast.predict(k);
    nearby = reader.residuals(k, nearby);
  }
}
