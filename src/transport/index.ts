export { driveHost } from './host-driver.js';
export * from './public.js';
export { CLOSE, DATA_CHANNEL, readSignal, type Signal, writeSignal } from './socket-protocol.js';
