import type { Clip } from './clip.js';
import { CLIP_LIMITS } from './limits.js';

/**
 * How a clip joins the others. `NORMAL` clips are averaged by weight. Where their weights come to less than 1, a `FILL`
 * clip makes up the rest, or else the rest pose does. `ADDITIVE` clips go on top.
 */
export const [NORMAL, FILL, ADDITIVE] = [0, 1, 2];
/** What a clip does at its ends: start again, stay there, or turn round. */
export const [REPEAT, ONCE, PING_PONG] = [0, 1, 2];

/** A clip that is playing. Its rates are per second of the mix's own clock. */
export interface MixEntry {
  /** Undefined for one that plays but cannot be described, or not yet. */
  readonly clip: Clip | undefined;
  readonly blend: number;
  readonly loop: number;
  /** Seconds into the clip. On the way back of a `PING_PONG`, it runs on from one duration to two. */
  readonly time: number;
  readonly speed: number;
  readonly weight: number;
  /** How fast the weight is changing, if that is known, and 0 otherwise. */
  readonly fade: number;
}

/** What plays at one moment. */
export interface Mix {
  /** The mixer's own clock, in seconds. The game may scale it, stop it or run it backwards. */
  readonly time: number;
  readonly entries: readonly MixEntry[];
}

/** Tells a publication which clips gave the pose that it is being sent. */
export interface MixSource {
  /** The result is valid until the next call. */
  read(): Mix;
}

/** A mix's clock is known only modulo this many seconds. */
export const CLOCK_PERIOD = 0x100_0000 / 72_000;

/** Where an entry's numbers are in a packed mix. Its time does not wrap at the end of a loop. */
export const [KEY, TIME, SPEED, SHARE, FADE, ENTRY_LENGTH] = [0, 1, 2, 3, 4, 5];

/** Entries of two frames with one key are the same playing of a clip. `run` tells a restart from what went before. */
export const keyOf = (index: number, blend: number, loop: number, run: number): number =>
  index | (blend << 6) | (loop << 8) | ((run & 7) << 10);
export const indexOfKey = (key: number): number => key & 63;
export const blendOfKey = (key: number): number => (key >> 6) & 3;
export const loopOfKey = (key: number): number => (key >> 8) & 3;

/** A mix as numbers, with its clips named by their index in an avatar's list. */
export class PackedMix {
  count = 0;
  /** The mixer's clock, in seconds. */
  clock = 0;
  /** Seconds of that clock in one second of the poses'. */
  pace = 0;
  /** `ENTRY_LENGTH` numbers each. */
  readonly entries: Float64Array;

  constructor(capacity: number = CLIP_LIMITS.mixEntries) {
    this.entries = new Float64Array(ENTRY_LENGTH * capacity);
  }

  /** Where the entry with this key starts, or -1. */
  find(key: number): number {
    for (let at = 0; at < ENTRY_LENGTH * this.count; at += ENTRY_LENGTH) if (this.entries[at] === key) return at;
    return -1;
  }

  copy(other: PackedMix): this {
    this.count = other.count;
    this.clock = other.clock;
    this.pace = other.pace;
    for (let at = 0; at < ENTRY_LENGTH * other.count; at++) this.entries[at] = other.entries[at]!;
    return this;
  }
}
