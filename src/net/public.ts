export { RpcError, type RpcErrorCode } from './calls.js';
export type {
  CallOptions,
  CloseCode,
  Closure,
  Connection,
  ConnectionEvents,
  ConnectionState,
  ConnectionStats,
  Lane,
  LaneHandlers,
  RefusalCode,
  Reply,
  Traffic,
  Transfer,
  TransferOptions,
  TransferOutcome,
} from './connection.js';
export { createConnection } from './endpoint.js';
export type { Link } from './link.js';
export type { ConnectionLimits, ConnectionOptions } from './settings.js';
export { createStreamFramer, type StreamFramer } from './stream-framer.js';
