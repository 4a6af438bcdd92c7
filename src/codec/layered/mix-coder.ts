// A frame's mix in a packet, as docs/formats/clips.md lays it out. Clips that simply play on cost a fraction of a bit.
import {
  ADDITIVE,
  blendOfKey,
  CLIP_LIMITS,
  ENTRY_LENGTH,
  FADE,
  loopOfKey,
  PING_PONG,
  SHARE,
  SPEED,
  TIME,
} from '../../clip/index.js';
import {
  CLOCK,
  COUNT,
  ENTRIES,
  entriesEnd,
  findEntry,
  type FrameMix,
  FREE_BITS,
  freeBit,
  LARGEST,
  LARGEST_RATE,
  PACE,
  STRIDE,
  timeAfter,
  UNIT,
  weightAfter,
  wrapClock,
} from './mix-layout.js';
import { codeNumber, type SymbolCoder } from './symbol-coder.js';

/** Chances, in 4,096ths, that something is as expected. */
const [SURE, LIKELY, EVEN, UNLIKELY] = [4000, 3328, 2048, 512];
const KEY_BITS = 13;
const CLOCK_BITS = 24;

/** The mixes of a frame's two newest references. One that is lacking has no entries. */
export interface MixReferences {
  readonly last: FrameMix;
  readonly before: FrameMix;
  readonly age: number;
  readonly gap: number;
}

/** Writes `mix`, or reads into it from all zeros. False when what was read is malformed. */
export function codeMix(coder: SymbolCoder, boneCount: number, references: MixReferences, mix: FrameMix): boolean {
  const { last } = references;
  if (coder.flag(SURE, !haveSameClips(mix, last))) {
    if (!codeClips(coder, last, mix)) return false;
  } else for (let at = ENTRIES, i = (mix[COUNT] = last[COUNT]!); i > 0; i--, at += ENTRY_LENGTH) mix[at] = last[at]!;
  if (mix[COUNT] === 0) return true;
  codeFreeBones(coder, boneCount, last, mix);
  return codeClock(coder, references, mix) && codeEntries(coder, references, mix);
}

function haveSameClips(a: FrameMix, b: FrameMix): boolean {
  for (let at = ENTRIES; at < entriesEnd(a); at += ENTRY_LENGTH) if (a[at] !== b[at]) return false;
  return a[COUNT] === b[COUNT];
}

function codeClips(coder: SymbolCoder, last: FrameMix, mix: FrameMix): boolean {
  mix[COUNT] = coder.raw(4, mix[COUNT]!);
  if (mix[COUNT]! > CLIP_LIMITS.mixEntries) return false;
  for (let at = ENTRIES; at < entriesEnd(mix); at += ENTRY_LENGTH) {
    let known = ENTRIES;
    while (known < entriesEnd(last) && !coder.flag(EVEN, last[known] === mix[at])) known += ENTRY_LENGTH;
    const key = (mix[at] = known < entriesEnd(last) ? last[known]! : coder.raw(KEY_BITS, mix[at]!));
    if (blendOfKey(key) > ADDITIVE || loopOfKey(key) > PING_PONG || findEntry(mix, key) < at) return false;
  }
  return true;
}

function codeFreeBones(coder: SymbolCoder, boneCount: number, last: FrameMix, mix: FrameMix): void {
  let differs = false;
  for (let at = FREE_BITS; at < mix.length; at++) differs ||= mix[at] !== last[at];
  if (!coder.flag(4064, differs)) {
    for (let at = FREE_BITS; at < mix.length; at++) mix[at] = last[at]!;
    return;
  }
  for (let bone = 0, flips = false; bone < boneCount; bone++) {
    flips = coder.flag(flips ? 1024 : 3840, freeBit(mix, bone) !== freeBit(last, bone));
    mix[FREE_BITS + (bone >> 5)]! |= (freeBit(last, bone) ^ (flips ? 1 : 0)) << (bone & 31);
  }
}

function codeClock(coder: SymbolCoder, { last, before, age, gap }: MixReferences, mix: FrameMix): boolean {
  let stride = 0;
  if (last[COUNT] === 0) mix[CLOCK] = wrapClock(coder.raw(CLOCK_BITS, mix[CLOCK]!));
  else {
    const wasSteady = wrapClock(last[CLOCK]! - before[CLOCK]! - gap * last[STRIDE]!) === 0;
    const guess = wrapClock(last[CLOCK]! + age * last[STRIDE]!);
    const chance = before[COUNT] === 0 ? EVEN : wasSteady ? SURE : UNLIKELY;
    mix[CLOCK] = wrapClock(guess + codeNumber(coder, chance, 6, 0, wrapClock(mix[CLOCK]! - guess)));
    stride = Math.round(wrapClock(mix[CLOCK]! - last[CLOCK]!) / age);
  }
  let pace = last[COUNT] === 0 ? UNIT : last[PACE]!;
  if (coder.flag(SURE, mix[STRIDE] !== last[STRIDE] || mix[PACE] !== pace)) {
    stride = codeNumber(coder, EVEN, 10, stride, mix[STRIDE]!);
    pace = codeNumber(coder, LIKELY, 8, pace, mix[PACE]!);
  } else stride = last[STRIDE]!;
  mix[STRIDE] = stride;
  mix[PACE] = pace;
  return Math.abs(stride) <= LARGEST_RATE && Math.abs(pace) <= LARGEST_RATE;
}

function codeEntries(coder: SymbolCoder, references: MixReferences, mix: FrameMix): boolean {
  const { last, before } = references;
  const ticks = wrapClock(mix[CLOCK]! - last[CLOCK]!);
  for (let at = ENTRIES; at < entriesEnd(mix); at += ENTRY_LENGTH) {
    const a = findEntry(last, mix[at]!);
    const b = a < 0 ? -1 : findEntry(before, mix[at]!);
    let [time, speed, weight, fade] = [mix[at + TIME]!, mix[at + SPEED]!, mix[at + SHARE]!, mix[at + FADE]!];
    if (a < 0) {
      speed = codeNumber(coder, EVEN, 12, UNIT, speed);
      fade = codeNumber(coder, EVEN, 15, 0, fade);
      time = codeNumber(coder, UNLIKELY, 14, 0, time);
      weight = codeNumber(coder, EVEN, 13, UNIT, weight);
    } else {
      const warp = b < 0 ? 0 : trend(references, a + SPEED, b + SPEED);
      speed = codeNumber(coder, warp === 0 ? SURE : EVEN, warp === 0 ? 7 : 3, last[a + SPEED]! + warp, speed);
      if (Math.abs(speed) > LARGEST_RATE) return false;
      const wasFading = last[a + FADE] !== 0;
      if (coder.flag(wasFading ? LIKELY : SURE, fade !== last[a + FADE])) fade = codeNumber(coder, EVEN, 15, 0, fade);
      else fade = last[a + FADE]!;
      if (Math.abs(fade) > LARGEST_RATE) return false;

      // A game that sets a time or a weight itself, frame by frame, gives no rate for it.
      const scrub =
        b < 0 || speed !== 0 || last[a + SPEED] !== 0 || before[b + SPEED] !== 0
          ? 0
          : trend(references, a + TIME, b + TIME);
      const isRegular = scrub === 0 && speed === last[a + SPEED];
      time = codeNumber(
        coder,
        !isRegular ? 1024 : speed % UNIT === 0 ? SURE : LIKELY,
        2,
        timeAfter(last, a, speed, ticks) + scrub,
        time,
      );
      const drift =
        b < 0 || wasFading || fade !== 0 || before[b + FADE] !== 0 ? 0 : trend(references, a + SHARE, b + SHARE);
      const chance = drift !== 0 ? UNLIKELY : wasFading || fade !== 0 ? LIKELY : SURE;
      weight = codeNumber(coder, chance, 4, weightAfter(last, a, fade, ticks) + drift, weight);
    }
    if (Math.abs(time) > LARGEST || weight <= 0 || Math.max(Math.abs(speed), weight, Math.abs(fade)) > LARGEST_RATE)
      return false;
    mix[at + TIME] = time;
    mix[at + SPEED] = speed;
    mix[at + SHARE] = weight;
    mix[at + FADE] = fade;
  }
  return true;
}

/** How far a value goes on by the frame if it keeps changing as it did between the references. */
function trend({ last, before, age, gap }: MixReferences, lastAt: number, beforeAt: number): number {
  const change = Math.round(((last[lastAt]! - before[beforeAt]!) * age) / gap);
  return Math.max(-LARGEST_RATE, Math.min(change, LARGEST_RATE));
}
