// docs/formats/clips.md, "The first bone"
import { times } from './bytes.js';
import type { Header } from './header.js';
import { type Mix, number, wrap } from './mix.js';
import type { RangeDecoder } from './range-decoder.js';

/** A usable reference: its mix, and its first bone's turn and move. */
interface Earlier {
  mix: Mix;
  root: number[];
}

const bits = (value: number) => (value === 0 ? 0 : value.toString(2).length);
const ticks = (from: Mix, to: Mix) =>
  from.entries.length > 0 && to.entries.length > 0 ? wrap(to.clock - from.clock) : 0;

/** The six values, given the frame's mix. */
export function readRoot(decoder: RangeDecoder, { age, gap }: Header, mix: Mix, [A, B, C]: Earlier[]): number[] {
  const read = (chance: number, width: number, guess: number) => ((guess | 0) + number(decoder, chance, width, 0)) | 0;
  if (!A) return times(6, () => read(2048, 11, 0));
  if (!B) return A.root.map((a) => read(a === 0 ? 4000 : 1024, 5 + bits(age), a));

  let ahead = ticks(A.mix, mix) / ticks(B.mix, A.mix);
  if (!(2 * gap * ahead >= age && gap * ahead <= 2 * age)) ahead = age / gap;
  let before = C ? ticks(C.mix, B.mix) / ticks(B.mix, A.mix) : 1;
  if (!(before >= 0.5 && before <= 2)) before = 1;
  const lead = bits(Math.floor(Math.round(ahead) / 2));
  return A.root.map((a, k) => {
    const v = a - B.root[k];
    const bend = C ? Math.round(v - (B.root[k] - C.root[k]) / before) : 0;
    const [even, still] = [Math.abs(bend) <= 1, v === 0 && bend === 0];
    const guess = a + Math.round(v * ahead + (even ? 0 : (bend * ahead * (ahead + 1)) / 2));
    const chance = still ? 4000 : even && lead === 0 ? 1792 : 1024;
    return read(chance, (still || !C ? 3 : bits(Math.floor(Math.min(Math.abs(bend), 4096) / 8))) + 2 * lead, guess);
  });
}
