import { ByteReader, ByteWriter, inflateExactly } from '../bits/index.js';
import type { Transfer } from './connection.js';
import type { Context } from './context.js';
import { Joiner } from './parts.js';
import type { RecordQueue } from './record-queue.js';
import { MAX_INFLATION } from './transfer-compression.js';
import { TransferProgress } from './transfer-progress.js';
import { ADDRESS, MAX_LABEL_BYTES, MAX_OPEN_TRANSFERS, TRANSFER } from './wire.js';

/** Whoever a large message is for. */
export interface Recipient {
  readonly name: string;
  readonly maxBytes: number;
  /** Checks a whole payload, and gives the function that hands it over; undefined when it is no good. */
  prepare(payload: Uint8Array): ((transfer: Transfer) => void) | undefined;
}

interface Incoming {
  readonly progress: TransferProgress;
  readonly recipient: Recipient;
  readonly inflatedBytes: number;
}

/** The receiving end of large messages. It is given the segments of their stream, each once and in order. */
export class IncomingTransfers {
  readonly #context: Context;
  readonly #records: RecordQueue;
  readonly #recipientAt: (address: number) => Recipient | undefined;
  readonly #open = new Map<number, Incoming>();
  readonly #joiner: Joiner;
  /** A stream that lies about its size costs work before that shows, so a peer gets to send only one. */
  #inflatingFailed = false;

  constructor(context: Context, records: RecordQueue, recipientAt: (address: number) => Recipient | undefined) {
    this.#context = context;
    this.#records = records;
    this.#recipientAt = recipientAt;
    this.#joiner = new Joiner(context.limits.maxTransferBytes, MAX_OPEN_TRANSFERS);
  }

  onSegment(segment: Uint8Array): void {
    const reader = new ByteReader(segment);
    const kind = reader.u8();
    // A part begins with its id too.
    const id = reader.varint();
    if (kind === TRANSFER.open) this.#onOpen(id, reader);
    else if (kind === TRANSFER.part && !reader.failed) this.#onPart(id, segment.subarray(1), reader.varint());
    else if (kind === TRANSFER.cancel && reader.finished) this.#forget(id)?.progress.finish('cancelled');
    else this.#context.meter.refuse('malformed');
  }

  failAll(reason: string): void {
    for (const id of this.#open.keys()) this.#forget(id)?.progress.finish('failed', reason);
  }

  #onOpen(id: number, reader: ByteReader): void {
    const { meter, limits, events } = this.#context;
    const recipient = this.#recipientAt(reader.varint());
    const totalBytes = reader.varint();
    const inflatedBytes = reader.varint();
    const label = reader.text(MAX_LABEL_BYTES);
    if (!reader.finished || this.#open.has(id)) return void meter.refuse('malformed');

    let heldBytes = totalBytes;
    for (const { progress } of this.#open.values()) heldBytes += progress.totalBytes;
    const fits =
      Math.max(totalBytes, inflatedBytes) <= Math.min(limits.maxTransferBytes, recipient?.maxBytes ?? 0) &&
      inflatedBytes <= MAX_INFLATION * totalBytes &&
      heldBytes <= limits.maxTransferBytes &&
      this.#open.size < MAX_OPEN_TRANSFERS;
    if (!recipient || !fits) {
      meter.refuse(recipient ? 'too-large' : 'unexpected');
      return this.#reject(id);
    }
    const progress = new TransferProgress(
      { name: recipient.name, label, totalBytes },
      (transfer) => events.emit('progress', transfer),
      () => this.#reject(id),
    );
    this.#open.set(id, { progress, recipient, inflatedBytes });
    progress.advanceTo(0);
  }

  #onPart(id: number, part: Uint8Array, claimedBytes: number): void {
    const incoming = this.#open.get(id);
    // Parts that were on their way when this end cancelled.
    if (!incoming) return;
    const { progress, recipient, inflatedBytes } = incoming;
    const joined = claimedBytes === progress.totalBytes ? this.#joiner.add(part) : undefined;
    if (!joined?.ok) return void this.#context.meter.refuse('malformed');
    if (!joined.payload) return progress.advanceTo(joined.receivedBytes);

    this.#forget(id);
    const payload = inflatedBytes > 0 ? this.#inflate(joined.payload, inflatedBytes) : joined.payload;
    const handOver = payload && recipient.prepare(payload);
    if (handOver) {
      progress.finish('done');
      handOver(progress);
    } else {
      this.#context.meter.refuse('bad-message');
      progress.finish('failed', `the bytes that arrived are not a valid ${recipient.name}`);
    }
  }

  #inflate(deflated: Uint8Array, inflatedBytes: number): Uint8Array | undefined {
    const inflated = this.#inflatingFailed ? undefined : inflateExactly(deflated, inflatedBytes);
    this.#inflatingFailed = !inflated;
    return inflated;
  }

  #reject(id: number): void {
    this.#forget(id);
    this.#records.push(ADDRESS.rejection, new ByteWriter(8).varint(id).take(), 1, this.#context.meter.large);
  }

  #forget(id: number): Incoming | undefined {
    const incoming = this.#open.get(id);
    this.#open.delete(id);
    this.#joiner.drop(id);
    return incoming;
  }
}
