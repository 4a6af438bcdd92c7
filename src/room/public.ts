export type {
  AvatarStats,
  EmitRecord,
  HoldReason,
  Json,
  Meta,
  Parent,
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
} from '../avatar/index.js';
export { type BroadcastRoom, type BroadcastRoomOptions, createBroadcastRoom } from '../broadcast/index.js';
export {
  type AssetOptions,
  createHostedClient,
  type HostedClient,
  type HostedClientOptions,
  type HostedEntities,
  type HostedRoom,
  type HostedRoomEvents,
  type HostedRoomOptions,
  type SharedAsset,
} from '../client/index.js';
export type { Attachment, Disconnection, DismissalCode, Player, Sending } from '../hosted/index.js';
export { blendPoses } from '../pose/index.js';
