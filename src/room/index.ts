export { type CellAnchor, cellOf, isCell, placeOf, ROOM_LIMITS } from '../avatar/index.js';
export * from './public.js';
