export { type CellAnchor, cellOf, isCell, type MixedPublication, placeOf, ROOM_LIMITS } from '../avatar/index.js';
export { BROADCAST_VERSION, MAGIC, PLAIN, SEALED } from '../broadcast/index.js';
export * from './public.js';
