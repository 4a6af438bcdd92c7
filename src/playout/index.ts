export { type BufferClock, JitterBuffer, type Span, type Timed } from './jitter-buffer.js';
export { Lateness } from './lateness.js';
export { PlayoutClock } from './playout-clock.js';
export { SenderClock, STALL_MS } from './sender-clock.js';
export { TICK_MS, TIME_BITS, unwrapTime, wrapTime } from './wire-time.js';
