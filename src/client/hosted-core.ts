import { RoomCore } from '../avatar/index.js';
import type { Emitter } from '../base/index.js';
import type { HostedRoomEvents } from './hosted-room.js';

/** A room's core, typed for the further events of a hosted room. They share one emitter, and so one order. */
export type HostedCore = RoomCore & {
  readonly events: Emitter<HostedRoomEvents>;
  readonly emit: Emitter<HostedRoomEvents>['emit'];
};

export function createHostedCore(): HostedCore {
  return new RoomCore() as HostedCore;
}
