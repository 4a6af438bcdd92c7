import { checkNumber } from '../base/index.js';
import type { RoomLanes } from '../hosted/index.js';
import { CALL_TIMEOUT_MS, type CallOptions, RpcError } from '../net/index.js';
import type { Rpc } from '../schema/index.js';

/** How many may be added while there is no connection. */
const MAX_WAITING = 256;

/** Something that waits its turn. */
interface Send {
  /** False holds it back, and all that is behind it. */
  isReady?(nowMs: number): boolean;
  send(lanes: RoomLanes, nowMs: number): void;
  /** The room has closed. */
  drop?(): void;
}

interface WaitingCall {
  readonly rpc: Rpc;
  readonly timeoutMs: number;
  /** Undefined until the next update, because `call` is not told the time. */
  expiresAtMs?: number;
  reject(error: RpcError): void;
}

/** The chat, messages and calls that wait for a connection or for the host's rate, in the order that the game gave them. */
export class WaitingSends {
  readonly #sends = new Set<Send>();
  readonly #calls = new Map<Send, WaitingCall>();
  /** Those that were added since the last connection ended. Undefined while there is one. */
  #offline: Set<Send> | undefined = new Set();
  #isClosed = false;

  get isEmpty(): boolean {
    return this.#sends.size === 0;
  }

  /** When `expire` next has work. */
  get deadlineMs(): number {
    let deadlineMs = Infinity;
    for (const { expiresAtMs = -Infinity } of this.#calls.values()) deadlineMs = Math.min(deadlineMs, expiresAtMs);
    return deadlineMs;
  }

  setConnected(isConnected: boolean): void {
    this.#offline = isConnected ? undefined : (this.#offline ?? new Set());
  }

  add(send: Send): void {
    if (this.#isClosed) return send.drop?.();
    if (this.#offline?.size === MAX_WAITING) {
      throw new RangeError(`${MAX_WAITING} messages are already waiting for the room to connect`);
    }
    this.#offline?.add(send);
    this.#sends.add(send);
  }

  /** The time spent waiting counts against the call's time-out. */
  addCall(rpc: Rpc, request: unknown, { timeoutMs = CALL_TIMEOUT_MS }: CallOptions = {}): Promise<unknown> {
    checkNumber('timeoutMs', timeoutMs, 0, Infinity);
    // Encoding checks the request now, and the decoded copy is safe from later changes to it.
    const copy = rpc.request.decode(rpc.request.encode(request));
    return new Promise((resolve, reject) => {
      const call: WaitingCall = { rpc, timeoutMs, reject };
      const send: Send = {
        send({ connection }, nowMs) {
          const leftMs = Math.max(0, Math.ceil((call.expiresAtMs ?? nowMs + timeoutMs) - nowMs));
          try {
            resolve(connection.call(rpc, (copy.ok ? copy.value : request) as never, { timeoutMs: leftMs }));
          } catch (error) {
            reject(error);
          }
        },
        drop: () => reject(new RpcError('closed', `${rpc.name} was not called, since the room is closed`)),
      };
      this.add(send);
      if (!this.#isClosed) this.#calls.set(send, call);
    });
  }

  expire(nowMs: number): void {
    for (const [send, call] of this.#calls) {
      if (nowMs < (call.expiresAtMs ??= nowMs + call.timeoutMs)) continue;
      this.#remove(send);
      call.reject(new RpcError('timeout', `${call.rpc.name} found no connection within ${call.timeoutMs} ms`));
    }
  }

  /** Sends as far as the first that is not ready. With `isLastChance`, it sends them all. */
  sendReady(lanes: RoomLanes, nowMs: number, isLastChance = false): void {
    for (const send of this.#sends) {
      if (lanes.connection.state !== 'open' || (!isLastChance && send.isReady?.(nowMs) === false)) return;
      this.#remove(send);
      send.send(lanes, nowMs);
    }
  }

  /** Gives up everything, and whatever is added later. */
  close(): void {
    this.#isClosed = true;
    for (const send of this.#sends) {
      this.#remove(send);
      send.drop?.();
    }
  }

  #remove(send: Send): void {
    this.#sends.delete(send);
    this.#calls.delete(send);
    this.#offline?.delete(send);
  }
}
