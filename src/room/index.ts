export { ROOM_LIMITS } from './limits.js';
export * from './public.js';
