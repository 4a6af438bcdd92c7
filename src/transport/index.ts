export { Alarm, realClock } from './alarm.js';
export * from './public.js';
export { CLOSE, DATA_CHANNEL, readSignal, writeSignal } from './socket-protocol.js';
