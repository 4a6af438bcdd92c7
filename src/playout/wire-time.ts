import { unwrapSequence, wrapSequence } from '../bits/index.js';

/** The size of a time on the wire. */
export const TIME_BITS = 24;

/** The resolution of times on the wire. A whole millisecond would put a sprinter 5 mm off. */
export const TICK_MS = 0.25;

/** A time as it goes on the wire, where it wraps after 70 minutes. */
export function wrapTime(timeMs: number): number {
  return wrapSequence(Math.round(timeMs / TICK_MS), TIME_BITS);
}

/** The time closest to `nearMs` that wraps to `wireTime`. */
export function unwrapTime(wireTime: number, nearMs: number): number {
  return unwrapSequence(wireTime, TIME_BITS, Math.round(nearMs / TICK_MS)) * TICK_MS;
}
