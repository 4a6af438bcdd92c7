// `frame-reader.ts` mirrors this file. The two share no loop, so that each stays monomorphic.
import type { Frame, References } from '../frame-codec.js';
import { type Forecast, FORECAST_BASE, FORECAST_ROW } from './forecast.js';
import { type FrameLayout, type Part, SCRATCH_LENGTH } from './frame-layout.js';
import { MODEL, nearbyLevel, nextNearby, REFINEMENT_BITS, SAME_REFINEMENT, sizeOf } from './model.js';
import type { RangeWriter } from './range-writer.js';

const { flags, choices, starts } = MODEL;
const row = FORECAST_ROW;
const base = FORECAST_BASE;
const values = /* @__PURE__ */ new Int32Array(SCRATCH_LENGTH);

/** The refinement if it is new, then a flag for each part, and the part if it has changed. */
export function writeFrame(
  writer: RangeWriter,
  layout: FrameLayout,
  forecast: Forecast,
  references: References,
  frame: Frame,
): void {
  const refinement = frame[layout.refinementAt]!;
  const expected = references.count > 0 ? references.frames[0][layout.refinementAt] : 0;
  writer.flag(SAME_REFINEMENT, refinement === expected ? 0 : 1);
  if (refinement !== expected) writer.raw(refinement, REFINEMENT_BITS);
  forecast.begin(references, refinement);
  values.set(frame);
  for (const part of layout.parts) {
    const changed = differs(part);
    writer.flag(part.sameChance, changed ? 1 : 0);
    if (changed) writePart(writer, forecast, part);
  }
}

/** Zero when the triple at `k` is unchanged. */
function differenceAt(k: number): number {
  return (values[k]! ^ base[k]!) | (values[k + 1]! ^ base[k + 1]!) | (values[k + 2]! ^ base[k + 2]!);
}

function differs({ from, to }: Part): boolean {
  for (let k = from; k < to; k += 3) if (differenceAt(k & 16_383) !== 0) return true;
  return false;
}

/** A flag for each triple, and three residuals for each that has changed. */
function writePart(writer: RangeWriter, forecast: Forecast, part: Part): void {
  forecast.beginPart(part);
  // The last two flags of each of the four classes of past.
  let recentFlags = 0;
  let nearby = 0;
  const { from, to } = part;
  for (let at = from; at < to; at += 3) {
    // The mask changes nothing, but shows V8 that every index is in range.
    const k = at & 16_383;
    const flagContext = forecast.predict(k);
    const changed = (Math.clz32(differenceAt(k)) >> 5) ^ 1;
    const place = (flagContext >> 1) & 6;
    const recent = (recentFlags >> place) & 3;
    writer.flag(flags[flagContext | recent]!, changed);
    recentFlags ^= (recent ^ (((recent << 1) | changed) & 3)) << place;
    if (changed === 0) continue;

    for (let axis = 0; axis < 3; axis++) {
      const residual = (values[k + axis]! - row[axis]!) | 0;
      const sign = residual >> 31;
      const magnitude = ((residual ^ sign) - sign) | 0;
      const size = sizeOf(magnitude);
      const token = (2 * size - 1 - sign) & ((0 - size) >> 31);
      const entry = choices[row[axis + 3]! + nearbyLevel(nearby)]! | token;
      writer.token(starts[entry]!, starts[entry + 1]!);
      if (size >= 16) writer.raw(magnitude, size - 12);
      nearby = nextNearby(nearby, magnitude);
    }
  }
}
