// What a mix is at moments for which no frame was sent.
import { CLOCK_PERIOD, ENTRY_LENGTH, FADE, type PackedMix, SHARE, SPEED, TIME } from './mix.js';

/** An entry that only one of two frames has must fade to within this of nothing by the other. */
const FADED = 0.02;

/** The moment wanted: `amount` of the way through a gap of `seconds` on the mixer's clock. Arguments would be boxed. */
export const moment = { amount: 0.5, seconds: 0.5 };

/** Sets `moment.seconds` to the gap between two mixes. */
export function measureGap(from: PackedMix, to: PackedMix): void {
  const gap = to.clock - from.clock;
  moment.seconds = from.count > 0 && to.count > 0 ? gap - CLOCK_PERIOD * Math.round(gap / CLOCK_PERIOD) : 0;
}

/** Lets a mix play for `seconds` of its own clock, which may be negative. */
export function advance(mix: PackedMix, seconds: number): PackedMix {
  const { entries } = mix;
  mix.clock += seconds;
  for (let at = 0; at < ENTRY_LENGTH * mix.count; at += ENTRY_LENGTH) {
    entries[at + TIME]! += entries[at + SPEED]! * seconds;
    entries[at + SHARE] = fadedWeight(entries[at + SHARE]!, entries[at + FADE]! * seconds);
  }
  return mix;
}

/**
 * Writes the mix of `moment` into `out`. Returns false when the second mix does not follow from the first: a clip has
 * come, gone or started again with no fade to explain it.
 */
export function interpolateMixes(from: PackedMix, to: PackedMix, out: PackedMix): boolean {
  if (from.count === 0 || to.count === 0) return false;
  const { amount, seconds } = moment;
  const { entries } = out.copy(from);
  let last = -1;
  for (let at = 0; at < ENTRY_LENGTH * from.count; at += ENTRY_LENGTH) {
    const other = to.find(entries[at]!);
    if (other < 0) {
      if (entries[at + SHARE]! + entries[at + FADE]! * seconds > FADED) return false;
      entries[at + TIME]! += entries[at + SPEED]! * seconds * amount;
      entries[at + SHARE] = fadedWeight(entries[at + SHARE]!, entries[at + FADE]! * seconds * amount);
      continue;
    }
    // Blending rotations depends on their order.
    if (other < last) return false;
    last = other;
    follow(entries, at + TIME, to.entries, other + TIME);
    follow(entries, at + SHARE, to.entries, other + SHARE);
    const heaviest = Math.max(1, from.entries[at + SHARE]!, to.entries[other + SHARE]!);
    entries[at + SHARE] = Math.min(entries[at + SHARE]!, heaviest);
  }
  for (let other = 0; other < ENTRY_LENGTH * to.count; other += ENTRY_LENGTH) {
    if (from.find(to.entries[other]!) >= 0) continue;
    const at = ENTRY_LENGTH * out.count++;
    for (let k = 0; k < ENTRY_LENGTH; k++) entries[at + k] = to.entries[other + k]!;
    if (entries[at + SHARE]! - entries[at + FADE]! * seconds > FADED) return false;
    entries[at + TIME]! += entries[at + SPEED]! * seconds * (amount - 1);
    entries[at + SHARE] = fadedWeight(entries[at + SHARE]!, entries[at + FADE]! * seconds * (amount - 1));
  }
  return true;
}

function fadedWeight(weight: number, change: number): number {
  return Math.max(0, Math.min(weight + change, Math.max(weight, 1)));
}

/**
 * Moves a value, whose rate comes next in the array, towards another. When the lines that leave the two at their own
 * rates cross within the gap, it follows them: that is where a fade began or a clip stopped. Otherwise it goes straight.
 */
function follow(values: Float64Array, at: number, ends: Float64Array, endAt: number): void {
  const { amount, seconds } = moment;
  const start = values[at]!;
  const end = ends[endAt]!;
  const startSlope = values[at + 1]! * seconds;
  const endSlope = ends[endAt + 1]! * seconds;
  const corner = (end - start - endSlope) / (startSlope - endSlope);
  if (!(corner > 0 && corner < 1)) values[at] = start + (end - start) * amount;
  else values[at] = amount < corner ? start + startSlope * amount : end + endSlope * (amount - 1);
}
