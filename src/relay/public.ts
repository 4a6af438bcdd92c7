export { createHost } from './relay-host.js';
export type {
  Admission,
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
} from './host.js';
export type { RelayLimits } from './limits.js';
