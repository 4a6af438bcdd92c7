export { createHostedClient } from './hosted-client.js';
export type {
  AssetOptions,
  HostedClient,
  HostedClientOptions,
  HostedEntities,
  HostedRoom,
  HostedRoomEvents,
  HostedRoomOptions,
  SharedAsset,
} from './hosted-room.js';
