export { type DegradedLink, simulateLink, type SimulationOptions } from './degraded-link.js';
export { type DegradedSocket, simulateSocket, type SocketSimulationOptions } from './degraded-socket.js';
export type { NetworkConditions } from './delay-line.js';
export type { LinkEnd, LiveLink, LiveLinkEvents } from './live-link.js';
export { createMemoryLinks } from './memory-link.js';
export { runConnection, type RunningConnectionOptions } from './running-connection.js';
export { createWebSocketLink, type WebSocketClass, type WebSocketLike } from './websocket-link.js';
