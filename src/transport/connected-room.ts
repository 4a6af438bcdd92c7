import type { OptionNames } from '../base/index.js';
import type { HostedRoom, HostedRoomOptions } from '../room/index.js';
import type { SimulationOptions } from './degraded-link.js';
import type { NetworkConditions } from './delay-line.js';
import type { ReconnectOptions } from './retry-plan.js';

/** What carries a room's poses. */
export type TransportName = 'websocket' | 'webrtc' | 'memory';

/** How to join a room, whatever carries it. */
export interface JoinOptions extends HostedRoomOptions, SimulationOptions {
  /** A join token. A function is asked before each attempt, so that a reconnection never brings an expired one. */
  readonly token?: string | (() => string | PromiseLike<string>);
  /** False closes the room at the first disconnection. A kick, a ban or a refusal always does. */
  readonly reconnect?: ReconnectOptions | boolean;
}

export const JOIN_OPTIONS: OptionNames<JoinOptions> = {
  room: true,
  name: true,
  messages: true,
  entities: true,
  timeoutMs: true,
  token: true,
  reconnect: true,
  conditions: true,
  seed: true,
};

/** A hosted room that connects, stays alive and reconnects by itself, until it is closed. */
export interface ConnectedRoom extends HostedRoom {
  /** What carries poses now. Undefined unless the room is open. */
  readonly transport: TransportName | undefined;
  /** Resolves once this player is first in. Rejects with a `RoomError` if it closes first. You need not wait for it. */
  readonly ready: Promise<void>;
  /** Puts a simulated network in front of every link, now and after a reconnection. Undefined makes it perfect. */
  simulate(conditions: NetworkConditions | undefined): void;
}
