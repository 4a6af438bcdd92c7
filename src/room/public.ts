export { blendPoses } from '../pose/index.js';
export { type BroadcastRoom, type BroadcastRoomOptions, createBroadcastRoom } from './broadcast/broadcast-room.js';
export type {
  AvatarStats,
  EmitRecord,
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
} from './room.js';
export { createHostedClient } from './hosted/hosted-client.js';
export type {
  AssetOptions,
  Attachment,
  Disconnection,
  DismissalCode,
  HostedClient,
  HostedClientOptions,
  HostedEntities,
  HostedRoom,
  HostedRoomEvents,
  HostedRoomOptions,
  Player,
  SharedAsset,
} from './hosted/hosted-room.js';
