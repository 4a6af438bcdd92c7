export type { Ban, BanTarget } from './bans.js';
export { createJoinToken, type JoinTokenOptions, type TokenOptions } from './join-tokens.js';
export type { LogEntry, LogLevel } from './log.js';
export type { ClientInfo, NatsOptions, RelayServerOptions, WebRtcOptions } from './options.js';
export { createRelayServer, type RelayServer } from './relay-server.js';
