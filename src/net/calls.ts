import { checkFunction, checkNumber, describe, explain } from '../base/index.js';
import { ByteReader, ByteWriter } from '../bits/index.js';
import type { Rpc } from '../schema/index.js';
import type { CallOptions } from './connection.js';
import type { Context } from './context.js';
import { MAX_REASON_BYTES, shorten } from './handshake-packets.js';
import type { RecordQueue } from './record-queue.js';
import { checkBytes, MAX_RELIABLE_BYTES } from './settings.js';
import { ADDRESS } from './wire.js';

/**
 * Why a call gave no result.
 * - `failed`: the handler threw.
 * - `no-handler`: the peer does not handle this call.
 * - `busy`: there were too many calls at once.
 * - `bad-result`: the reply was malformed.
 * - `timeout`, `closed`: no reply came in time, or before the connection ended. The handler may still have run.
 */
export type RpcErrorCode = 'failed' | 'no-handler' | 'busy' | 'bad-result' | 'timeout' | 'closed';

/** Why a call gave no result. */
export class RpcError extends Error {
  /** Always `RpcError`. */
  override readonly name = 'RpcError';
  /** The cause, as a fixed word. */
  readonly code: RpcErrorCode;

  constructor(code: RpcErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

interface PendingCall {
  readonly rpc: Rpc;
  readonly timeoutMs: number;
  /** Undefined until the next update, because `call` is not told the time. */
  expiresAtMs: number | undefined;
  resolve(result: unknown): void;
  reject(error: RpcError): void;
}

type Handler = (request: unknown) => unknown;

/** How long a call may take, unless it says otherwise. */
export const CALL_TIMEOUT_MS = 10_000;
/** A reply's status byte is an index into this. */
const STATUSES = ['ok', 'failed', 'no-handler', 'busy'] as const;
/** Both how many calls may await a reply, and how many handlers may be running. */
const MAX_CALLS = 1024;

const isPromiseLike = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/** Remote calls in both directions, as records of the reliable channel. */
export class Calls {
  deadlineMs = Infinity;
  readonly #context: Context;
  readonly #records: RecordQueue;
  readonly #pending = new Map<number, PendingCall>();
  readonly #handlers = new Map<Rpc, Handler>();
  #nextId = 0;
  #running = 0;
  /** The requests that running handlers hold, as they came on the wire. */
  #runningBytes = 0;

  constructor(context: Context, records: RecordQueue) {
    this.#context = context;
    this.#records = records;
  }

  call(address: number, rpc: Rpc, request: unknown, { timeoutMs = CALL_TIMEOUT_MS }: CallOptions): Promise<unknown> {
    checkNumber('timeoutMs', timeoutMs, 0, Infinity);
    const payload = checkBytes(`the request of ${rpc.name}`, rpc.request.encode(request), MAX_RELIABLE_BYTES);
    return new Promise((resolve, reject) => {
      if (!this.#context.accepting) throw new RpcError('closed', `${rpc.name} was called on a closed connection`);
      if (this.#pending.size >= MAX_CALLS) throw new RpcError('busy', `${MAX_CALLS} calls are awaiting a reply`);
      const id = this.#nextId++;
      this.#pending.set(id, { rpc, timeoutMs, expiresAtMs: undefined, resolve, reject });
      this.deadlineMs = -Infinity;
      this.#push(address, new ByteWriter().varint(id).bytes(payload), rpc);
    });
  }

  handle(rpc: Rpc, handler: Handler): () => void {
    checkFunction('handler', handler);
    if (this.#handlers.has(rpc)) throw new RangeError(`rpc ${describe(rpc.name)} already has a handler`);
    this.#handlers.set(rpc, handler);
    return () => {
      if (this.#handlers.get(rpc) === handler) this.#handlers.delete(rpc);
    };
  }

  onRequest(rpc: Rpc, id: number, request: unknown, requestBytes: number): void {
    const handler = this.#handlers.get(rpc);
    if (!handler) return this.#refuse(rpc, id, 'no-handler', `the peer has no handler for ${rpc.name}`);
    if (this.#running >= MAX_CALLS || this.#runningBytes >= this.#context.limits.maxQueuedBytes) {
      return this.#refuse(rpc, id, 'busy', `the peer is running ${this.#running} calls`);
    }
    const fail = (error: unknown): void => this.#refuse(rpc, id, 'failed', explain(error));
    try {
      const result = handler(request);
      if (!isPromiseLike(result)) return this.#answer(rpc, id, result);
      this.#running++;
      this.#runningBytes += requestBytes;
      Promise.resolve(result)
        .finally(() => {
          this.#running--;
          this.#runningBytes -= requestBytes;
        })
        .then((value) => this.#answer(rpc, id, value))
        .catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  /** `reply` is a status byte, and then the result or the reason. */
  onReply(id: number, reply: Uint8Array): void {
    const call = this.#pending.get(id);
    if (!call) return;
    this.#pending.delete(id);
    const reader = new ByteReader(reply);
    const status = STATUSES[reader.u8()];
    if (status === 'ok') {
      const decoded = call.rpc.result.decode(reader.bytes(reader.remaining));
      if (decoded.ok && !reader.failed) return call.resolve(decoded.value);
    } else if (status) {
      const reason = reader.text(MAX_REASON_BYTES);
      if (reader.finished) return call.reject(new RpcError(status, reason));
    }
    this.#context.meter.refuse('bad-message');
    call.reject(new RpcError('bad-result', `the reply to ${call.rpc.name} is malformed`));
  }

  expire(): void {
    const { nowMs } = this.#context;
    if (nowMs < this.deadlineMs) return;
    this.deadlineMs = Infinity;
    for (const [id, call] of this.#pending) {
      call.expiresAtMs ??= nowMs + call.timeoutMs;
      if (nowMs < call.expiresAtMs) this.deadlineMs = Math.min(this.deadlineMs, call.expiresAtMs);
      else {
        this.#pending.delete(id);
        call.reject(new RpcError('timeout', `${call.rpc.name} got no reply within ${call.timeoutMs} ms`));
      }
    }
  }

  failAll(reason: string): void {
    for (const { rpc, reject } of this.#pending.values()) {
      reject(new RpcError('closed', `the connection closed before ${rpc.name} got a reply: ${reason}`));
    }
    this.#pending.clear();
    this.deadlineMs = Infinity;
  }

  #answer(rpc: Rpc, id: number, result: unknown): void {
    // A handler for a call with no result fields need not return anything.
    const payload = checkBytes(`the result of ${rpc.name}`, rpc.result.encode(result ?? {}), MAX_RELIABLE_BYTES);
    this.#push(ADDRESS.reply, new ByteWriter().varint(id).u8(STATUSES.indexOf('ok')).bytes(payload), rpc);
  }

  #refuse(rpc: Rpc, id: number, status: (typeof STATUSES)[number], reason: string): void {
    this.#push(ADDRESS.reply, new ByteWriter().varint(id).u8(STATUSES.indexOf(status)).text(shorten(reason)), rpc);
  }

  #push(address: number, record: ByteWriter, rpc: Rpc): void {
    this.#records.push(address, record.take(), rpc.priority, this.#context.meter.rpc);
  }
}
