// `frame-reader.ts` mirrors this file. The two share no loop, so that each stays monomorphic.
import type { Frame, References } from '../frame-codec.js';
import { type Forecast, FORECAST_BASE, FORECAST_ROW } from './forecast.js';
import { type FrameLayout, type Part, SCRATCH_LENGTH } from './frame-layout.js';
import { MODEL, nextNearby, REFINEMENT_BITS, SAME_REFINEMENT, sizeOf } from './model.js';
import type { RangeWriter } from './range-writer.js';

const { flags: FLAGS, choices: CHOICES, starts: STARTS, nearbyLevels: NEARBY } = MODEL;
const ROW = FORECAST_ROW;
const BASE = FORECAST_BASE;
const VALUES = /* @__PURE__ */ new Int32Array(SCRATCH_LENGTH);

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
  VALUES.set(frame);
  for (const part of layout.parts) {
    const changed = differs(part);
    writer.flag(part.sameChance, changed ? 1 : 0);
    if (changed) writePart(writer, forecast, part);
  }
}

const hasChanged = (k: number): boolean =>
  ((VALUES[k]! ^ BASE[k]!) | (VALUES[k + 1]! ^ BASE[k + 1]!) | (VALUES[k + 2]! ^ BASE[k + 2]!)) !== 0;

function differs({ from, to }: Part): boolean {
  for (let k = from; k < to; k += 3) if (hasChanged(k & 16_383)) return true;
  return false;
}

/** Writes a flag for each triple, and three residuals for each that has changed. */
function writePart(writer: RangeWriter, forecast: Forecast, part: Part): void {
  // oxfmt-ignore
  const flags = FLAGS, choices = CHOICES, starts = STARTS, levels = NEARBY, row = ROW, values = VALUES;
  // The masks change nothing, but spare V8 its checks for overflow.
  const flagContext = forecast.beginPart(part) & 1023;
  const end = part.to & 16_383;
  // Two bits for each of the four classes of past: the last two flags of that class.
  let recentFlags = 0;
  let nearby = 0;
  for (let k = part.from & 16_383; k < end; k = (k + 3) & 16_383) {
    const changed = hasChanged(k) ? 1 : 0;
    const past = changed === 0 && forecast.rests(k) ? 0 : forecast.predict(k) & 3;
    const recent = (recentFlags >> (2 * past)) & 3;
    writer.flag(flags[flagContext + 4 * past + recent]!, changed);
    recentFlags ^= (recent ^ ((2 * recent + changed) & 3)) << (2 * past);
    if (changed === 0) continue;

    for (let axis = 0; axis < 3; axis++) {
      const residual = (values[k + axis]! - row[axis]!) | 0;
      const sign = residual >> 31;
      const magnitude = ((residual ^ sign) - sign) | 0;
      const size = sizeOf(magnitude);
      const token = (2 * size - 1 - sign) & ((0 - size) >> 31);
      const entry = choices[row[axis + 3]! + levels[nearby >> 3]!]! | token;
      writer.token(starts[entry]!, starts[entry + 1]!);
      if (size >= 16) writer.raw(magnitude, size - 12);
      nearby = nextNearby(nearby, magnitude);
    }
  }
}
