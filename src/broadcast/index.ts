export { type BroadcastRoom, type BroadcastRoomOptions, createBroadcastRoom } from './broadcast-room.js';
