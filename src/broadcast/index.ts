export { type BroadcastRoom, type BroadcastRoomOptions, createBroadcastRoom } from './broadcast-room.js';
export { BROADCAST_VERSION, MAGIC, PLAIN, SEALED } from './packet-format.js';
