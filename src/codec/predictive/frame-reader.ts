// The mirror of `frame-writer.ts`.
import type { Frame, References } from '../frame-codec.js';
import { type Forecast, FORECAST_ROW } from './forecast.js';
import type { FrameLayout, Part } from './frame-layout.js';
import { MAX_REFINEMENT } from './lattice.js';
import { MODEL, nearbyLevel, nextNearby, REFINEMENT_BITS, SAME_REFINEMENT } from './model.js';
import type { RangeReader } from './range-reader.js';

const { flags, choices } = MODEL;
const row = FORECAST_ROW;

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
  out.set(forecast.base);
  out[layout.refinementAt] = refinement;
  for (const part of layout.parts) if (reader.flag(part.sameChance)) readPart(reader, forecast, part, out);
  return true;
}

function readPart(reader: RangeReader, forecast: Forecast, part: Part, out: Frame): void {
  forecast.beginPart(part);
  let recentFlags = 0;
  let nearby = 0;
  const { from, to } = part;
  for (let at = from; at < to; at += 3) {
    // The mask changes nothing, but shows V8 that every index is in range.
    const k = at & 16_383;
    const flagContext = forecast.predict(k);
    const place = (flagContext >> 1) & 6;
    const recent = (recentFlags >> place) & 3;
    const changed = reader.flag(flags[flagContext | recent]!);
    recentFlags ^= (recent ^ (((recent << 1) | changed) & 3)) << place;
    if (changed === 0) continue;

    for (let axis = 0; axis < 3; axis++) {
      const token = reader.token(choices[row[axis + 3]! + nearbyLevel(nearby)]!);
      const size = (token + 1) >> 1;
      const magnitude = size < 16 ? size : (1 << (size - 12)) | reader.raw(size - 12);
      const sign = (token & 1) - 1;
      out[k + axis] = row[axis]! + ((magnitude ^ sign) - sign);
      nearby = nextNearby(nearby, magnitude);
    }
  }
}
