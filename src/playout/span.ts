/** How far past the newest frame motion usually goes on before it holds. */
export const EXTRAPOLATION_MS = 100;
/** Two frames close together give a poor velocity, so extrapolation never goes further than this many gaps. */
const MAX_EXTRAPOLATED_GAPS = 3;

/** What a jitter buffer needs to know about the values that it holds. */
export interface Timed {
  /** Its moment, on the sender's clock. */
  readonly timeMs: number;
  /** The sender goes quiet after this frame until something changes, so silence is not a gap. */
  readonly still?: boolean;
  /** Nothing is shown between two frames whose cuts differ: the first holds until the second is due. */
  readonly cut?: number;
}

/** The frames around a moment. The buffer reuses this object. */
export interface Span<T> {
  from: T;
  to: T;
  /** 0 to 1, or above 1 while extrapolating. */
  amount: number;
  /** True when there is no data for the moment, so that it is extrapolated or held. */
  starved: boolean;
}

/** When the motion from `from` to a frame at `toMs` begins. A move after stillness takes one interval. */
export function startOfMove(from: Timed, toMs: number, intervalMs: number): number {
  return from.still ? Math.max(from.timeMs, toMs - intervalMs) : from.timeMs;
}

/**
 * A sender goes quiet after a still frame even while its clips play, since receivers can play them on. This is how long
 * they have played on by `timeMs`, stopping where the move to the frame `to` begins.
 */
export function runOnTime(from: Timed, to: Timed, timeMs: number, intervalMs: number): number {
  const untilMs = from === to ? timeMs : Math.min(timeMs, startOfMove(from, to.timeMs, intervalMs));
  return from.still ? Math.max(0, untilMs - from.timeMs) : 0;
}

/** Says what to show at `timeMs`. `span` comes with the two frames around that moment, or else the nearest two. */
export function placeInSpan<T extends Timed>(
  span: Span<T>,
  timeMs: number,
  intervalMs: number,
  extrapolationMs = EXTRAPOLATION_MS,
): Span<T> {
  const { from, to } = span;
  const passed = timeMs >= to.timeMs;
  if (from === to || from.cut !== to.cut || (passed && to.still)) {
    span.from = span.to = passed ? to : from;
    span.amount = 0;
  } else {
    const startMs = startOfMove(from, to.timeMs, intervalMs);
    const reachedMs = Math.min(timeMs, to.timeMs + extrapolationMs);
    span.amount = Math.max(0, Math.min((reachedMs - startMs) / (to.timeMs - startMs), 1 + MAX_EXTRAPOLATED_GAPS));
  }
  span.starved = timeMs > to.timeMs && !to.still;
  return span;
}
