import { checkFunction, describe } from '../base/index.js';
import { ByteWriter, encodeText } from '../bits/index.js';
import { checkPriority } from '../schema/index.js';
import type { Transfer, TransferOptions } from './connection.js';
import type { Context } from './context.js';
import type { Packer } from './packer.js';
import { Splitter } from './parts.js';
import { PriorityScheduler, type Scheduled } from './priority-scheduler.js';
import { type Segment, SegmentSender, type Supply } from './segment-sender.js';
import { checkBytes, MAX_TRANSFER_BYTES } from './settings.js';
import { deflateTransfer } from './transfer-compression.js';
import { TransferProgress } from './transfer-progress.js';
import { MAX_LABEL_BYTES, MAX_OPEN_TRANSFERS, TRANSFER } from './wire.js';

interface Outgoing extends Scheduled {
  readonly id: number;
  readonly address: number;
  readonly progress: TransferProgress;
  readonly priority: number;
  readonly payload: Uint8Array;
  /** Its size before deflating, or 0 when it is not deflated. */
  readonly inflatedBytes: number;
  /** Set once the peer has been told of it. */
  splitter: Splitter | undefined;
  nextPart: number;
}

interface TransferSegment extends Segment {
  /** For a part: its transfer, and how much of that has arrived once it has. */
  readonly id: number;
  readonly reachedBytes: number | undefined;
}

const MAX_UNFINISHED_TRANSFERS = 256;
const MAX_UNFINISHED_BYTES = 2 ** 26;

const scratch = /* @__PURE__ */ new ByteWriter();

/** The sending end of large messages. A few run at once, their parts taking turns in a reliable stream of their own. */
export class OutgoingTransfers implements Supply<TransferSegment> {
  readonly sender: SegmentSender<TransferSegment>;
  readonly #context: Context;
  readonly #packer: Packer;
  readonly #scheduler = new PriorityScheduler<Outgoing>();
  readonly #unfinished = new Map<number, Outgoing>();
  /** Those with parts left to cut, oldest first. The ones that the peer has been told of lead the list. */
  #cutting: Outgoing[] = [];
  /** The ids whose cancelling the peer has yet to be told of. */
  #cancelled: number[] = [];
  #nextId = 0;

  constructor(context: Context, packer: Packer) {
    this.#context = context;
    this.#packer = packer;
    this.sender = new SegmentSender(context, packer, 'large', this);
  }

  get ready(): boolean {
    return this.#cutting.length > 0 || this.#cancelled.length > 0;
  }

  get priority(): number {
    let highest = 0;
    for (const { priority } of this.#cutting) highest = Math.max(highest, priority);
    return highest || 1;
  }

  get queuedBytes(): number {
    let bytes = 0;
    for (const { progress } of this.#unfinished.values()) bytes += progress.totalBytes - progress.transferredBytes;
    return bytes;
  }

  /** Keeps `plain`, unless it is deflated. */
  start(address: number, name: string, plain: Uint8Array, options: TransferOptions): Transfer {
    const { label = '', compress = false, onProgress } = options;
    checkBytes(name, plain, MAX_TRANSFER_BYTES);
    if (typeof label !== 'string') throw new TypeError(`label must be a string, got ${describe(label)}`);
    checkBytes('label', encodeText(label), MAX_LABEL_BYTES);
    if (onProgress !== undefined) checkFunction('onProgress', onProgress);
    const priority = checkPriority(options.priority);

    const deflated = compress ? deflateTransfer(plain) : plain;
    const payload = deflated.length < plain.length ? deflated : plain;
    const id = this.#nextId++;
    const report = (transfer: Transfer): void => {
      try {
        onProgress?.(transfer);
      } catch (error) {
        this.#context.fault(error);
      }
    };
    const progress = new TransferProgress({ name, label, totalBytes: payload.length }, report, () => this.#stop(id));
    const obstacle = this.#obstacle(payload.length) ?? this.#peerObstacle(name, plain.length);
    if (obstacle !== undefined) {
      progress.finish('failed', obstacle);
      return progress;
    }
    const inflatedBytes = payload === plain ? 0 : plain.length;
    const outgoing = { id, address, progress, priority, payload, inflatedBytes, splitter: undefined };
    this.#unfinished.set(id, { ...outgoing, nextPart: 0, urgency: 0 });
    this.#cutting.push(this.#unfinished.get(id)!);
    this.#packer.wake(this.sender, payload.length, this.#context.limits.poolMs);
    return progress;
  }

  /** Fails what was started before the handshake, and has turned out too large for the peer. */
  onOpen(): void {
    for (const { id, progress, inflatedBytes } of this.#unfinished.values()) {
      const obstacle = this.#peerObstacle(progress.name, inflatedBytes || progress.totalBytes);
      if (obstacle === undefined) continue;
      this.#stop(id);
      progress.finish('failed', obstacle);
    }
  }

  /** The receiver has cancelled it. */
  onRejected(id: number): void {
    this.#unfinished.get(id)?.progress.cancel();
  }

  take(): TransferSegment {
    const cancelledId = this.#cancelled.pop();
    if (cancelledId !== undefined) return this.#segment(scratch.u8(TRANSFER.cancel).varint(cancelledId), cancelledId);
    const admitted = this.#nextToAdmit();
    if (admitted) return this.#announce(admitted);

    let chosen!: Outgoing;
    for (const outgoing of this.#cutting) if (outgoing.splitter) this.#scheduler.offer(outgoing, outgoing.priority);
    this.#scheduler.spend(1, (outgoing) => {
      chosen = outgoing;
      return 1;
    });
    const splitter = chosen.splitter!;
    splitter.write(chosen.nextPart++, scratch.u8(TRANSFER.part));
    if (chosen.nextPart === splitter.count) this.#cutting = this.#cutting.filter((other) => other !== chosen);
    return this.#segment(scratch, chosen.id, chosen.nextPart * splitter.strideBytes);
  }

  onArrived({ id, reachedBytes }: TransferSegment): void {
    const progress = this.#unfinished.get(id)?.progress;
    if (!progress || reachedBytes === undefined) return;
    if (reachedBytes < progress.totalBytes) return progress.advanceTo(reachedBytes);
    this.#unfinished.delete(id);
    progress.finish('done');
  }

  failAll(reason: string): void {
    const unfinished = [...this.#unfinished.values()];
    this.#unfinished.clear();
    this.#cutting = [];
    this.#cancelled = [];
    this.sender.clear();
    for (const { progress } of unfinished) progress.finish('failed', reason);
  }

  #obstacle(bytes: number): string | undefined {
    if (!this.#context.accepting) return 'the connection is closed';
    if (this.#unfinished.size >= MAX_UNFINISHED_TRANSFERS)
      return `${MAX_UNFINISHED_TRANSFERS} transfers are unfinished`;
    const tooMuch = this.queuedBytes + bytes > MAX_UNFINISHED_BYTES;
    return tooMuch ? `more than ${MAX_UNFINISHED_BYTES} bytes of transfers would be waiting` : undefined;
  }

  #peerObstacle(name: string, bytes: number): string | undefined {
    const maxBytes = this.#context.peerMaxTransferBytes;
    return bytes > maxBytes ? `${name} is ${bytes} bytes, and the peer takes at most ${maxBytes}` : undefined;
  }

  /** The oldest that is waiting, if the peer has room for it beside those that are running. */
  #nextToAdmit(): Outgoing | undefined {
    let heldBytes = 0;
    for (const outgoing of this.#cutting.slice(0, MAX_OPEN_TRANSFERS)) {
      heldBytes += outgoing.payload.length;
      if (!outgoing.splitter) return heldBytes <= this.#context.peerMaxTransferBytes ? outgoing : undefined;
    }
    return undefined;
  }

  #announce(outgoing: Outgoing): TransferSegment {
    const { id, address, payload, inflatedBytes, progress } = outgoing;
    outgoing.splitter = new Splitter(id, payload, this.#context.maxSegmentBytes - 1);
    scratch.u8(TRANSFER.open).varint(id).varint(address).varint(payload.length).varint(inflatedBytes);
    return this.#segment(scratch.text(progress.label), id);
  }

  #segment(written: ByteWriter, id: number, reachedBytes?: number): TransferSegment {
    return { bytes: written.take(), counter: this.#context.meter.large, id, reachedBytes };
  }

  #stop(id: number): void {
    const outgoing = this.#unfinished.get(id);
    this.#unfinished.delete(id);
    if (!outgoing || !this.#cutting.includes(outgoing)) return;
    this.#cutting = this.#cutting.filter((other) => other !== outgoing);
    if (!outgoing.splitter) return;
    this.#cancelled.push(id);
    this.#packer.wake(this.sender, 0, 0);
  }
}
