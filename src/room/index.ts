export { type Cell, cellOf, isCell, placeOf } from './cell.js';
export { ROOM_LIMITS } from './limits.js';
export * from './public.js';

// What a host shares with its clients.
export {
  decodeDescription,
  decodeEvent,
  type Description,
  encodeEvent,
  type Frame,
  REVISION_MASK,
} from './avatar-messages.js';
export { HeldFrames } from './held-frames.js';
export { BundleWriter, decodeBundle, encodeEntry, encodeRestart } from './hosted/bundle.js';
export { MAX_PLAYERS } from './hosted/client-session.js';
export { avatarIdOf, dismissal, isAssetHash, playerIdOf, readDismissal, writeDismissal } from './hosted/identity.js';
export { type AvatarSink, OwnAvatars } from './hosted/own-avatars.js';
export {
  decodeBroadcast,
  decodeRecord,
  encodeBroadcast,
  encodeRecord,
  HOSTED_VERSION,
  rigRecords,
  type RoomRecord,
  SECRET_BYTES,
  TEXT_BYTES,
} from './hosted/records.js';
export { MAX_SLOTS } from './hosted/remote-avatars.js';
export { ASSET_LANE, RoomLanes } from './hosted/room-lanes.js';
export { StandingListeners } from './hosted/standing-listeners.js';
export { RoomCore } from './room-core.js';
