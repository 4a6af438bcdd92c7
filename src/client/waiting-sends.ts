import { checkNumber } from '../base/index.js';
import type { RoomLanes } from '../hosted/index.js';
import { CALL_TIMEOUT_MS, type CallOptions, RpcError } from '../net/index.js';
import type { Rpc } from '../schema/index.js';

const MAX_WAITING = 256;

type Send = (lanes: RoomLanes, nowMs: number) => void;

interface WaitingCall {
  readonly rpc: Rpc;
  readonly timeoutMs: number;
  /** Undefined until the next update, because `call` is not told the time. */
  expiresAtMs?: number;
  reject(error: RpcError): void;
}

/** The chat, messages and calls that wait for a connection, in the order in which the game gave them. */
export class WaitingSends {
  readonly #sends = new Set<Send>();
  readonly #calls = new Map<Send, WaitingCall>();

  /** When `expire` next has work. */
  get deadlineMs(): number {
    return Math.min(...Array.from(this.#calls.values(), ({ expiresAtMs }) => expiresAtMs ?? -Infinity));
  }

  add(send: Send): void {
    if (this.#sends.size < MAX_WAITING) this.#sends.add(send);
    else throw new RangeError(`${MAX_WAITING} messages are already waiting for the room to connect`);
  }

  /** The time spent waiting counts against the call's time-out. */
  addCall(rpc: Rpc, request: unknown, { timeoutMs = CALL_TIMEOUT_MS }: CallOptions = {}): Promise<unknown> {
    checkNumber('timeoutMs', timeoutMs, 0, Infinity);
    // Going through the bytes checks the request now, and keeps it as it is now.
    const copy = rpc.request.decode(rpc.request.encode(request));
    return new Promise((resolve, reject) => {
      const call: WaitingCall = { rpc, timeoutMs, reject };
      const send: Send = ({ connection }, nowMs) => {
        const leftMs = Math.max(0, Math.ceil((call.expiresAtMs ?? nowMs + timeoutMs) - nowMs));
        try {
          resolve(connection.call(rpc, (copy.ok ? copy.value : request) as never, { timeoutMs: leftMs }));
        } catch (error) {
          reject(error);
        }
      };
      this.add(send);
      this.#calls.set(send, call);
    });
  }

  expire(nowMs: number): void {
    for (const [send, call] of this.#calls) {
      if (nowMs < (call.expiresAtMs ??= nowMs + call.timeoutMs)) continue;
      this.#sends.delete(send);
      this.#calls.delete(send);
      call.reject(new RpcError('timeout', `${call.rpc.name} found no connection within ${call.timeoutMs} ms`));
    }
  }

  sendAll(lanes: RoomLanes, nowMs: number): void {
    const sends = [...this.#sends];
    this.#sends.clear();
    this.#calls.clear();
    for (const send of sends) send(lanes, nowMs);
  }

  /** Gives everything up, for a room that has closed. */
  dropAll(): void {
    for (const { rpc, reject } of this.#calls.values()) {
      reject(new RpcError('closed', `${rpc.name} was not called, since the room is closed`));
    }
    this.#sends.clear();
    this.#calls.clear();
  }
}
