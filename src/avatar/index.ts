export { type CellAnchor, cellOf, isCell, placeOf } from './cell.js';
export { avatarIdOfProp, type Bid, type Claim, MAX_CLAIM_COUNT, propOfAvatarId, winnerOf } from './claim.js';
export { bytesOf, isClip, Library, type Resource } from './library.js';
export { HEARTBEAT_MS, ROOM_LIMITS } from './limits.js';
export {
  type AvatarEvent,
  decodeEvent,
  decodePoseMessage,
  type Description,
  encodeEvent,
  encodePoseMessage,
  isExtended,
  POSE_HEADER_BYTES,
  type PoseHeader,
  type PoseMessage,
  writePoseMessage,
} from './messages.js';
export { ReceivedAvatar } from './playout/received-avatar.js';
export { type PropLink, type PropNews, type PropSource, SILENT_OWNER_MS } from './props/parts.js';
export type { PropListener, PropTable } from './props/prop-table.js';
export type { PropForm, SharedProp } from './props/shared-prop.js';
export { carryProps, propsOf, type RoomProps } from './props/room-props.js';
export type { AvatarStream, StreamSink } from './receive/avatar-stream.js';
export { type AvatarIdentity, type Candidate, Receiver, type ReceiverPolicy, type Work } from './receive/receiver.js';
export { Requests } from './receive/requests.js';
export { RoomCore } from './room-core.js';
export type {
  AvatarStats,
  EmitRecord,
  HoldReason,
  Json,
  Meta,
  Parent,
  PoseFlow,
  PoseRecord,
  Publication,
  PublishOptions,
  RemoteAvatar,
  Room,
  RoomError,
  RoomEvents,
  RoomStats,
  Sample,
  Traffic,
} from './room.js';
export { HoldLog } from './send/hold-log.js';
export type { MixedPublication } from './send/publication.js';
export { type Announcement, Publisher, type PublisherOutlet } from './send/publisher.js';
