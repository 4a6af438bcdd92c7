// A frame's mix, in integers. It follows the refinement, and is handled as an array of its own.
import { CLIP_LIMITS, ENTRY_LENGTH, FADE, type PackedMix, SHARE, SPEED, TIME } from '../../clip/index.js';

/**
 * The number of entries; the mixer's clock; its usual step from one frame to the next, which only serves to guess it;
 * and its pace. Then the entries, laid out as in a `PackedMix`, and a bit for each bone that is free of the base.
 */
export type FrameMix = Int32Array;
export const [COUNT, CLOCK, STRIDE, PACE, ENTRIES] = [0, 1, 2, 3, 4];
export const FREE_BITS: number = ENTRIES + ENTRY_LENGTH * CLIP_LIMITS.mixEntries;

/** Times are in these parts of a second. The usual frame rates divide it, so their frames are evenly spaced. */
export const TICKS = 72_000;
/** Weights and rates are in these parts of 1. */
export const UNIT = 16_384;
/** No time, weight or rate is further from zero, so that a product of two is exact in a double. */
export const LARGEST = 0x1000_0000;
export const LARGEST_RATE = 0x100_0000;

export const mixLength = (boneCount: number): number => FREE_BITS + Math.ceil(boneCount / 32);

/** Where the entries of a mix end. */
export const entriesEnd = (mix: FrameMix): number => ENTRIES + ENTRY_LENGTH * mix[COUNT]!;

/** A clock, or the difference of two, in its signed 24 bits. */
export const wrapClock = (ticks: number): number => (ticks << 8) >> 8;

export const freeBit = (mix: FrameMix, bone: number): number => (mix[FREE_BITS + (bone >> 5)]! >>> (bone & 31)) & 1;

/** Whether a bone that is no root steps from the base, and not from the rest pose. */
export const followsBase = (mix: FrameMix, bone: number): boolean => mix[COUNT]! > 0 && freeBit(mix, bone) === 0;

/** Whether the same bones follow the base in both. */
export function haveSameFollowers(a: FrameMix, b: FrameMix): boolean {
  for (let at = FREE_BITS; at < a.length; at++) if (a[at] !== b[at]) return false;
  return a[COUNT]! > 0 === b[COUNT]! > 0;
}

/** Where the first entry with this key starts, or -1. */
export function findEntry(mix: FrameMix, key: number): number {
  for (let at = ENTRIES; at < entriesEnd(mix); at += ENTRY_LENGTH) if (mix[at] === key) return at;
  return -1;
}

/** The time of the entry at `at` after `ticks`, if its speed has gone evenly to `speed`. */
export function timeAfter(mix: FrameMix, at: number, speed: number, ticks: number): number {
  const time = mix[at + TIME]! + Math.round(((mix[at + SPEED]! + speed) * ticks) / (2 * UNIT));
  return Math.max(-LARGEST, Math.min(time, LARGEST));
}

/** The weight of the entry at `at` after `ticks` of its own fade, or else of `fade`. */
export function weightAfter(mix: FrameMix, at: number, fade: number, ticks: number): number {
  const weight = mix[at + SHARE]!;
  const faded = weight + Math.round(((mix[at + FADE]! || fade) * ticks) / TICKS);
  return Math.max(0, Math.min(faded, Math.max(weight, UNIT)));
}

export function unpackMix(mix: FrameMix, out: PackedMix): void {
  out.count = mix[COUNT]!;
  out.clock = mix[CLOCK]! / TICKS;
  out.pace = mix[PACE]! / UNIT;
  for (let at = 0; at < ENTRY_LENGTH * out.count; at += ENTRY_LENGTH) {
    out.entries[at] = mix[ENTRIES + at]!;
    out.entries[at + TIME] = mix[ENTRIES + at + TIME]! / TICKS;
    for (let k = at + SPEED; k <= at + FADE; k++) out.entries[k] = mix[ENTRIES + k]! / UNIT;
  }
}
