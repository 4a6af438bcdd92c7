export { type BufferClock, JitterBuffer, type Span, type Timed } from './jitter-buffer.js';
export { PlayoutClock, STALL_MS } from './playout-clock.js';
export { TICK_MS, TIME_BITS, unwrapTime, wrapTime } from './wire-time.js';
