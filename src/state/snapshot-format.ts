import { type BitReader, type BitWriter, unwrapSequence, wrapSequence } from '../bits/index.js';
import { TICK_MS, TIME_BITS, unwrapTime, wrapTime } from '../playout/index.js';

// docs/formats/snapshots.md describes all of this.

/** The lane of a connection that snapshots take. */
export const LANE = 0;
export const LANE_NAME = 'entities';

const TICK_BITS = 24;
const RATE_BITS = 7;
const STREAK_BITS = 4;
export const MAX_RATE = 2 ** RATE_BITS;
export const MAX_STREAK = 2 ** STREAK_BITS - 1;
/** A generation counts the entities that have had one id. It may wrap, since only successive ones are compared. */
export const GENERATION_CYCLE = 2 ** 16;

/** What a record is, commonest first, because smaller numbers take fewer bits. */
export const RECORD = { deltaOfSameAge: 0, delta: 1, whole: 2, removal: 3, end: 4 } as const;

/** The start of every snapshot. */
export interface SnapshotHeader {
  readonly tick: number;
  /** On the authority's clock. */
  readonly timeMs: number;
  readonly rate: number;
  /** How many ticks in a row before this one had changes to send. A gap before those is a rest, and not loss. */
  readonly streak: number;
  /** It went by an ordered link, so the authority counts on it having been accepted. */
  readonly assumed: boolean;
}

export function writeHeader(out: BitWriter, header: SnapshotHeader): void {
  out
    .bits(wrapSequence(header.tick, TICK_BITS), TICK_BITS)
    .bits(wrapTime(header.timeMs), TIME_BITS)
    .bits(header.rate - 1, RATE_BITS)
    .bits(header.streak, STREAK_BITS)
    .flag(header.assumed);
}

/** Reads a header, unwrapping its tick and its time near those expected, if any are. */
export function readHeader(
  reader: BitReader,
  nearTick: number | undefined,
  nearMs: number | undefined,
): SnapshotHeader {
  const tick = reader.bits(TICK_BITS);
  const wireTime = reader.bits(TIME_BITS);
  return {
    tick: unwrapSequence(tick, TICK_BITS, nearTick ?? tick),
    timeMs: unwrapTime(wireTime, nearMs ?? wireTime * TICK_MS),
    rate: reader.bits(RATE_BITS) + 1,
    streak: reader.bits(STREAK_BITS),
    assumed: reader.flag(),
  };
}
