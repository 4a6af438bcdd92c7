import type { Connection, LaneHandlers } from 'posewire/net';

/** A payload that a stub was asked to send. */
export interface Outgoing {
  readonly payload: Uint8Array;
  readonly token: unknown;
}

/** An open connection with one lane and no wire, so that a script decides the fate of each payload. */
export interface LaneStub {
  readonly connection: Connection;
  readonly unreliable: Outgoing[];
  readonly reliable: Uint8Array[];
  /** What the layer on top gave to `openLane`. */
  readonly handlers: LaneHandlers;
  closeReason: string | undefined;
}

export function createLaneStub(maxPayloadBytes: number): LaneStub {
  const connection: Partial<Connection> = {
    state: 'open',
    ordered: false,
    maxPayloadBytes,
    allowance: () => Infinity,
    flush: () => {},
    on: () => () => {},
    close: (reason) => void (stub.closeReason = reason),
    openLane(_id, _name, handlers) {
      Object.assign(stub.handlers, handlers);
      return {
        send: (payload, _nowMs, token) => stub.unreliable.push({ payload, token }) > 0,
        queuedReliableBytes: (): number => 0,
        sendReliable: (payload) => void stub.reliable.push(payload),
        transfer() {
          throw new Error('a lane stub carries no transfers');
        },
      };
    },
  };
  const stub: LaneStub = {
    connection: connection as Connection,
    unreliable: [],
    reliable: [],
    handlers: {},
    closeReason: undefined,
  };
  return stub;
}
