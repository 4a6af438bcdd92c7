import { Emitter } from '../base/index.js';
import { ByteReader } from '../bits/index.js';
import type { Message } from '../schema/index.js';
import type { AddressBook } from './address-book.js';
import type { Calls } from './calls.js';
import type { Context } from './context.js';
import { IncomingTransfers, type Recipient } from './incoming-transfers.js';
import type { Outbox } from './outbox.js';
import { Joiner } from './parts.js';
import type { RawLane } from './raw-lane.js';
import { MAX_RELIABLE_BYTES } from './settings.js';
import type { Counter } from './traffic-meter.js';
import { ADDRESS, LANE_COUNT } from './wire.js';

/** Something that has been read and found sound, and takes effect when it is called. */
export type Dispatch = () => void;

/** The largest record: a payload behind a call's id and status. */
const MAX_RECORD_BYTES = MAX_RELIABLE_BYTES + 9;

/** Whom each address stands for. Reading is kept apart from delivering, so that a bad packet can be refused whole. */
export class Recipients {
  readonly lanes: (RawLane | undefined)[] = Array.from({ length: LANE_COUNT }, () => undefined);
  readonly listeners: Emitter<Record<number, [value: unknown]>>;
  readonly transfers: IncomingTransfers;
  readonly #context: Context;
  readonly #book: AddressBook;
  readonly #calls: Calls;
  readonly #outbox: Outbox;
  readonly #joiner = new Joiner(MAX_RECORD_BYTES, 1);
  /** The newest stamp of each `latest` message. */
  readonly #stamps = new Map<number, number>();

  constructor(context: Context, book: AddressBook, calls: Calls, outbox: Outbox) {
    this.#context = context;
    this.#book = book;
    this.#calls = calls;
    this.#outbox = outbox;
    this.listeners = new Emitter((error) => context.fault(error));
    this.transfers = new IncomingTransfers(context, outbox.records, (address) => this.#largeRecipient(address));
  }

  /** Where the bytes for an address are counted. */
  counterAt(address: number): Counter {
    const { meter } = this.#context;
    if (address < LANE_COUNT) return this.lanes[address]?.counter ?? meter.headers;
    if (address === ADDRESS.rejection) return meter.large;
    return meter[this.#book.messageAt(address)?.channel ?? 'rpc'];
  }

  /** Reads an `unreliable` or `latest` message. `stamp` is 0 when it came with none. */
  readMessage(address: number, stamp: number, payload: Uint8Array): Dispatch | undefined {
    const message = this.#book.messageAt(address);
    if (message?.channel === 'unreliable' && stamp === 0) return this.#decode(address, message, payload);
    const deliver = message?.channel === 'latest' ? this.#decode(address, message, payload) : undefined;
    if (!deliver) return undefined;
    return () => {
      if (stamp <= (this.#stamps.get(address) ?? -1)) return;
      if (stamp > 0) this.#stamps.set(address, stamp);
      deliver();
    };
  }

  /** Reads a segment of the reliable channel. */
  readSegment(segment: Uint8Array): Dispatch | undefined {
    const reader = new ByteReader(segment);
    const head = reader.varint(0xffff);
    const rest = reader.bytes(reader.remaining);
    if (reader.failed) return undefined;
    return head & 1 ? () => this.#onPart(head >> 1, rest) : this.#readRecord(head >> 1, rest);
  }

  #onPart(address: number, part: Uint8Array): void {
    const joined = this.#joiner.add(part);
    if (!joined.ok) this.#context.meter.refuse(joined.code);
    else if (joined.payload) {
      const deliver = this.#readRecord(address, joined.payload);
      if (deliver) deliver();
      else this.#context.meter.refuse('bad-message');
    }
  }

  #readRecord(address: number, record: Uint8Array): Dispatch | undefined {
    if (address < LANE_COUNT) {
      return () => {
        const lane = this.lanes[address];
        if (lane) lane.onRecord(record);
        else this.#context.meter.refuse('unexpected');
      };
    }
    const message = this.#book.messageAt(address);
    if (message) return message.channel === 'reliable' ? this.#decode(address, message, record) : undefined;

    const reader = new ByteReader(record);
    const id = reader.varint();
    const rest = reader.bytes(reader.remaining);
    if (reader.failed) return undefined;
    if (address === ADDRESS.reply) return rest.length > 0 ? () => this.#calls.onReply(id, rest) : undefined;
    if (address === ADDRESS.rejection) return rest.length > 0 ? undefined : () => this.#outbox.transfers.onRejected(id);
    const rpc = this.#book.rpcAt(address);
    const request = rpc?.request.decode(rest);
    return rpc && request?.ok ? () => this.#calls.onRequest(rpc, id, request.value, rest.length) : undefined;
  }

  #decode(address: number, message: Message, payload: Uint8Array): Dispatch | undefined {
    const decoded = message.decode(payload);
    return decoded.ok ? () => this.listeners.emit(address, decoded.value) : undefined;
  }

  #largeRecipient(address: number): Recipient | undefined {
    if (address < LANE_COUNT) return this.lanes[address]?.handlers.receiveLarge && this.lanes[address];
    const message = this.#book.messageAt(address);
    if (message?.channel !== 'large') return undefined;
    const { name, maxBytes } = message;
    return { name, maxBytes, prepare: (payload) => this.#decode(address, message, payload) };
  }
}
