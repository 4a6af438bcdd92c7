import { checkPriority } from '../schema/index.js';
import type { LaneHandlers, Transfer, TransferOptions } from './connection.js';
import type { Context } from './context.js';
import type { Recipient } from './incoming-transfers.js';
import type { Outbox } from './outbox.js';
import type { Shipper } from './path.js';
import { checkBytes, MAX_RELIABLE_BYTES, MAX_TRANSFER_BYTES } from './settings.js';
import type { Counter } from './traffic-meter.js';

/** One open lane as the connection sees it. It calls the user's handlers, and keeps what they throw from unwinding. */
export class RawLane implements Shipper, Recipient {
  readonly id: number;
  readonly name: string;
  readonly counter: Counter;
  readonly maxBytes = MAX_TRANSFER_BYTES;
  readonly handlers: LaneHandlers;
  readonly #context: Context;
  readonly #outbox: Outbox;

  constructor(context: Context, outbox: Outbox, id: number, name: string, handlers: LaneHandlers) {
    this.#context = context;
    this.#outbox = outbox;
    this.id = id;
    this.name = name;
    this.handlers = handlers;
    this.counter = context.meter.named(name);
  }

  /** As `Lane.send`, at the connection's present time. */
  send(payload: Uint8Array, token: unknown): boolean {
    const path = this.#outbox.reserve(checkBytes('payload', payload, this.#context.maxPayloadBytes).length);
    if (!path) return false;
    const before = path.frameBytes;
    path.beginFrame(this.id, payload.length, this.counter).bytes(payload);
    this.#context.budget.lanes.spend(path.frameBytes - before);
    if (token !== undefined) path.track(this, token, 1 << this.id);
    return true;
  }

  sendReliable(payload: Uint8Array, priority?: number): void {
    this.sendKept(new Uint8Array(checkBytes('payload', payload, MAX_RELIABLE_BYTES)), priority);
  }

  sendKept(payload: Uint8Array, priority?: number): void {
    checkBytes('payload', payload, MAX_RELIABLE_BYTES);
    this.#outbox.records.push(this.id, payload, checkPriority(priority), this.counter);
  }

  transfer(payload: Uint8Array, options: TransferOptions = {}): Transfer {
    return this.#outbox.transfers.start(this.id, this.name, payload, options);
  }

  /** Whether the payload was accepted. One that made its handler throw was not. */
  onPayload(payload: Uint8Array): boolean {
    return this.handlers.receive !== undefined && this.#tell(this.handlers.receive, payload);
  }

  onRecord(payload: Uint8Array): void {
    if (this.handlers.receiveReliable) this.#tell(this.handlers.receiveReliable, payload);
    else this.#context.meter.refuse('unexpected');
  }

  prepare(payload: Uint8Array): (transfer: Transfer) => void {
    return (transfer) => this.#tell((bytes, nowMs) => this.handlers.receiveLarge?.(bytes, transfer, nowMs), payload);
  }

  onDelivered(token: unknown): void {
    if (this.handlers.delivered) this.#tell(this.handlers.delivered, token);
  }

  onLost(token: unknown): void {
    if (this.handlers.lost) this.#tell(this.handlers.lost, token);
  }

  #tell<T>(handler: (subject: T, nowMs: number) => unknown, subject: T): boolean {
    if (this.#context.state !== 'open') return false;
    try {
      return handler.call(this.handlers, subject, this.#context.nowMs) !== false;
    } catch (error) {
      this.#context.fault(error);
      return false;
    }
  }
}
