export type { Attachment, Disconnection, DismissalCode, Player, Sending } from './api.js';
export { BundleWriter, COPY_STRIDE, encodeEntry, encodeRestart } from './bundle.js';
export { type HostedPolicy, HostedReceiver } from './hosted-receiver.js';
export {
  assetHashOf,
  avatarIdOf,
  dismissal,
  HOST_PEER,
  isAssetHash,
  playerIdOf,
  readDismissal,
  writeDismissal,
} from './identity.js';
export { decodeLags, type Lag, lagRecords } from './lag-records.js';
export {
  countMessages,
  encodeTell,
  packMessage,
  type Parcel,
  readTell,
  sendParcel,
  type Tell,
  unpack,
} from './parcel.js';
export {
  attemptOf,
  BURST_SECONDS,
  bonesOf,
  costOfPose,
  decodeBroadcast,
  decodeRecord,
  encodeBroadcast,
  encodeRecord,
  HOSTED_VERSION,
  levelOf,
  MAX_PLAYERS,
  MAX_SLOTS,
  resourceRecords,
  type RoomRecord,
  SECRET_BYTES,
  TEXT_BYTES,
} from './records.js';
export { costOf, createSessionId, ResendQueue } from './resend-queue.js';
export { ASSET_LANE, type LaneListener, RoomLanes } from './room-lanes.js';
export { StandingListeners } from './standing-listeners.js';
export { type AvatarLink, RESOURCE_BACKLOG_BYTES, Uplink } from './uplink.js';
export { decodeFocus, decodeViewpoint, encodeFocus, encodeViewpoint, MAX_FOCUS } from './view-records.js';
