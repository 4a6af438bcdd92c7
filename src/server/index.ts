export { isLoopback } from './addresses.js';
export { formatLogEntry } from './log.js';
export * from './public.js';
