import type { Frame, References } from '../frame-codec.js';
import type { Forecast } from './forecast.js';
import { type Lattice, MAX_REFINEMENT } from './lattice.js';
import {
  FLAG_BITS,
  FLAG_CLASSES,
  levelOf,
  type Model,
  NEARBY_LEVELS,
  PAST_LEVELS,
  SLOTS,
  STARTS_STRIDE,
  TOKEN_BITS,
} from './model.js';
import { closingBytes, RAW_CHUNK_BITS } from './range-writer.js';
import { N, REFINEMENT_BITS, SAME_BONES, SAME_EXTRAS, SAME_REFINEMENT } from './symbols.js';

const EMPTY = new Uint8Array(0);
const recentFlags = new Uint8Array(FLAG_CLASSES);
const state = new Int32Array(2);
let bytes: Uint8Array = EMPTY,
  at = 0,
  end = 0;

function refill(code: number, range: number): void {
  for (; range >>> 24 === 0; range <<= 8, at++) code = (code << 8) | (at < end ? bytes[at]! : 0);
  state[0] = code;
  state[1] = range;
}
function flag(chance: number): number {
  const code = state[0]!,
    range = state[1]!;
  const split = Math.imul(range >>> FLAG_BITS, chance);
  if (code >>> 0 < split >>> 0) {
    refill(code, split);
    return 0;
  }
  refill((code - split) | 0, (range - split) | 0);
  return 1;
}
function raw(count: number): number {
  let value = 0;
  while (count > 0) {
    const bits = Math.min(count, RAW_CHUNK_BITS),
      unit = state[1]! >>> bits;
    const part = Math.min(((state[0]! >>> 0) / unit) >>> 0, (1 << bits) - 1);
    refill((state[0]! - Math.imul(unit, part)) | 0, unit);
    value = (value << bits) | part;
    count -= bits;
  }
  return value;
}
export function readFrame(
  lattice: Lattice,
  model: Model,
  forecast: Forecast,
  input: Uint8Array,
  start: number,
  stop: number,
  mask: number,
  references: References,
  out: Frame,
): boolean {
  bytes = input;
  at = start;
  end = stop;
  refill(0, 1);
  refill(state[0]!, 1 << 16);
  state[0]! ^= mask << 24;
  state[1] = -1;
  const { scalesAt, weightsAt, refinementAt } = lattice;
  const { flags, choices, starts, shortcuts } = model;
  const refinement = flag(SAME_REFINEMENT)
    ? raw(REFINEMENT_BITS)
    : references.count > 0
      ? references.frames[0][refinementAt]!
      : 0;
  if (refinement > MAX_REFINEMENT) return false;
  forecast.begin(references, refinement);
  const { base, guesses, levels, classes, mode } = forecast;
  out.set(base);
  out[refinementAt] = refinement;
  recentFlags.fill(0);
  const { keep } = N;
  for (let section = 0, from = 0; section < 3; section++) {
    const to = section === 0 ? scalesAt : section === 1 ? weightsAt : refinementAt;
    if (from === to) continue;
    if (flag(section === 0 ? SAME_BONES : SAME_EXTRAS)) {
      forecast.predict(from, to);
      let nearbyTurn = 0,
        nearbyOther = 0;
      for (let k = from, triple = (from / 3) | 0; k < to; k += 3, triple++) {
        const flagClass = classes[triple]!,
          recent = recentFlags[flagClass]!;
        const changed = flag(flags[4 * (FLAG_CLASSES * mode + flagClass) + recent]!);
        recentFlags[flagClass] = ((recent << 1) | changed) & 3;
        if (changed === 0) continue;
        const isTurn = flagClass >> 2 === 2;
        let nearby = isTurn ? nearbyTurn : nearbyOther;
        for (let axis = 0; axis < 3; axis++) {
          const slot = SLOTS * mode + (isTurn ? axis + 1 : 0);
          const choice =
            choices[
              (slot * PAST_LEVELS + levels[k + axis]!) * NEARBY_LEVELS +
                Math.min(levelOf(nearby >> 3) - Math.max(0, (levelOf(nearby >> 3) - 7) >> 1), NEARBY_LEVELS - 1)
            ]!;
          const unit = state[1]! >>> TOKEN_BITS,
            place = ((state[0]! >>> 0) / unit) >>> 0;
          if (place >>> TOKEN_BITS) return false;
          let token = shortcuts[256 * choice + (place >> 7)]!;
          const row = STARTS_STRIDE * choice;
          while (starts[row + token + 1]! <= place) token++;
          refill(
            (state[0]! - Math.imul(unit, starts[row + token]!)) | 0,
            Math.imul(unit, starts[row + token + 1]! - starts[row + token]!),
          );
          const size = (token + 1) >> 1,
            magnitude = size < 8 ? size : (1 << (size - 5)) | raw(size - 5);
          out[k + axis] = guesses[k + axis]! + (token & 1 ? magnitude : -magnitude);
          nearby = ((nearby * keep) >> 4) + (16 - keep) * Math.min(magnitude >>> 0, 4095);
        }
        if (isTurn) nearbyTurn = nearby;
        else nearbyOther = nearby;
      }
    }
    from = to;
  }
  let window = 0;
  for (let i = at - 3; i < at; i++) window = (window << 8) | (i < end ? input[i]! : 0);
  const count = closingBytes((window - state[0]!) | 0, state[1]! >>> 0);
  bytes = EMPTY;
  return end === at - 4 + count && state[0]! >>> (32 - 8 * count) === 0;
}
