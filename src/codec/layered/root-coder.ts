// The first bone's turn and move in a packet, as docs/formats/clips.md lays them out. With clips these are most of a
// packet. A game moves its player far more evenly than captured bones move, so the trained tables would serve them badly.
import type { Frame, References } from '../frame-codec.js';
import type { FrameLayout } from '../predictive/frame-layout.js';
import { CLOCK, COUNT, wrapClock } from './mix-layout.js';
import { codeNumber, type SymbolCoder } from './symbol-coder.js';

/** The chance, in 4,096ths, of a value being as guessed: one that has not moved, one that moves evenly, and any other. */
const [STILL, EVEN, UNEVEN] = [4000, 1792, 1024];

/** The time from the newest reference to the frame, and from the third to the second, over that from the second to the newest. */
const spans = { ahead: 0.5, before: 0.5 };

const bitLength = (value: number): number => 32 - Math.clz32(value);

/** Writes the six values of `frame`, or reads them into it. Its mix and its refinement must be there already. */
export function codeRoot(coder: SymbolCoder, layout: FrameLayout, references: References, frame: Frame): void {
  const { refinementAt, movesAt } = layout;
  const [a, b, c] = references.frames;
  let usable = 0;
  while (usable < references.count && references.frames[usable]![refinementAt] === frame[refinementAt]) usable++;
  if (usable > 1) measureSpans(refinementAt + 1, references, usable, frame);

  for (let k = 0; k < 6; k++) {
    const at = k < 3 ? k : movesAt + k - 3;
    let guess = usable > 0 ? a[at]! : 0;
    let chance = usable === 0 ? 2048 : guess === 0 ? STILL : UNEVEN;
    let order = usable === 0 ? 11 : 5 + bitLength(references.age);
    if (usable > 1) {
      const { ahead, before } = spans;
      const speed = guess - b[at]!;
      const bend = usable > 2 ? Math.round(speed - (b[at]! - c[at]!) / before) : 0;
      // Rounding alone bends a straight line by 1.
      const isEven = Math.abs(bend) <= 1;
      guess = (guess + Math.round(speed * ahead + (isEven ? 0 : (bend * ahead * (ahead + 1)) / 2))) | 0;
      const isStill = speed === 0 && bend === 0;
      const lead = bitLength(Math.round(ahead) >> 1);
      chance = isStill ? STILL : isEven && lead === 0 ? EVEN : UNEVEN;
      order = (isStill || usable === 2 ? 3 : bitLength(Math.min(Math.abs(bend), 4096) >> 3)) + 2 * lead;
    }
    frame[at] = guess + codeNumber(coder, chance, order, 0, (frame[at]! - guess) | 0);
  }
}

/** Frames seldom come evenly, so it goes by the mixer's clock, unless that is far from what sequence numbers suggest. */
function measureSpans(mixAt: number, { age, gap, frames: [a, b, c] }: References, usable: number, frame: Frame): void {
  const last = ticksBetween(mixAt, b, a);
  const ahead = ticksBetween(mixAt, a, frame) / last;
  const before = usable > 2 ? ticksBetween(mixAt, c, b) / last : 1;
  spans.ahead = 2 * gap * ahead >= age && gap * ahead <= 2 * age ? ahead : age / gap;
  spans.before = before >= 0.5 && before <= 2 ? before : 1;
}

function ticksBetween(mixAt: number, from: Frame, to: Frame): number {
  return from[mixAt + COUNT] && to[mixAt + COUNT] ? wrapClock(to[mixAt + CLOCK]! - from[mixAt + CLOCK]!) : 0;
}
