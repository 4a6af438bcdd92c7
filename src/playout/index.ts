export { type BufferClock, JitterBuffer } from './jitter-buffer.js';
export { Lateness } from './lateness.js';
export { PlayoutClock } from './playout-clock.js';
export { SenderClock, STALL_MS } from './sender-clock.js';
export { placeInSpan, runOnTime, type Span, type Timed } from './span.js';
export { TICK_MS, TIME_BITS, unwrapTime, wrapTime } from './wire-time.js';
