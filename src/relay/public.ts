export { createHost } from './host.js';
export type {
  Admission,
  BoneLocation,
  BoneRefusal,
  Bus,
  Host,
  HostEvents,
  HostOptions,
  HostPeer,
  HostStats,
  JoinRequest,
  Position,
  RelayAvatar,
  RelayPlayer,
  RelayRoom,
  RelayRoomEvents,
} from './api.js';
export type { RelayLimits } from './limits.js';
