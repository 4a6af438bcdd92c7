export type { AvatarStats, Json, Meta, Room, RoomError } from '../room/index.js';
export type {
  Avatar,
  LocalAvatar,
  Mask,
  PoseSync,
  PoseSyncEvents,
  PoseSyncOptions,
  Prop,
  PublishOptions,
  StreamOptions,
} from './api.js';
export { createPoseSync } from './pose-sync.js';
