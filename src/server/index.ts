export { isLoopback } from './addresses.js';
export { formatLogEntry, LOG_DROPPED } from './log.js';
export * from './public.js';
