import { Queue } from '../base/index.js';
import { ByteWriter, varintLength } from '../bits/index.js';
import type { Context } from './context.js';
import type { Packer } from './packer.js';
import { Splitter } from './parts.js';
import { type Segment, SegmentSender, type Supply } from './segment-sender.js';
import type { Counter } from './traffic-meter.js';

interface QueuedRecord {
  readonly address: number;
  readonly payload: Uint8Array;
  readonly counter: Counter;
}

interface RecordSegment extends Segment {
  /** What its arrival takes off `queuedBytes`. */
  readonly costBytes: number;
}

/** Charged for each record on top of its payload, so that empty ones cannot pile up for free. */
const RECORD_COST_BYTES = 64;

const scratch = /* @__PURE__ */ new ByteWriter();

/**
 * The reliable channel's unsent records: messages, calls, replies and lane payloads, all in one order. A segment is
 * the varint `2 * address`, then a whole record; or `2 * address + 1`, then a part of one.
 */
export class RecordQueue implements Supply<RecordSegment> {
  readonly sender: SegmentSender<RecordSegment>;
  /** The highest of those waiting, since none can overtake the one before it. */
  priority = 0;
  queuedBytes = 0;
  readonly #context: Context;
  readonly #packer: Packer;
  readonly #records = new Queue<QueuedRecord>();
  #splitter: Splitter | undefined;
  #nextPart = 0;

  constructor(context: Context, packer: Packer) {
    this.#context = context;
    this.#packer = packer;
    this.sender = new SegmentSender(context, packer, 'reliable', this);
  }

  get ready(): boolean {
    return this.#records.length > 0;
  }

  /** Keeps `payload`. A record may not be dropped, so one too many ends the connection. */
  push(address: number, payload: Uint8Array, priority: number, counter: Counter): void {
    const { limits, accepting } = this.#context;
    if (!accepting) return;
    if (this.queuedBytes + payload.length + RECORD_COST_BYTES > limits.maxQueuedBytes) {
      this.#context.fail(
        'overflow',
        `more than ${limits.maxQueuedBytes} bytes of reliable data were waiting to be sent`,
      );
      return;
    }
    this.priority = this.queuedBytes === 0 ? priority : Math.max(this.priority, priority);
    this.queuedBytes += payload.length + RECORD_COST_BYTES;
    this.#records.push({ address, payload, counter });
    this.#packer.wake(this.sender, payload.length + 3, limits.poolMs);
  }

  take(): RecordSegment {
    const { address, payload, counter } = this.#records.at(0)!;
    const roomBytes = this.#context.maxSegmentBytes - varintLength(2 * address);
    if (payload.length <= roomBytes) scratch.varint(2 * address).bytes(payload);
    else {
      this.#splitter ??= new Splitter(0, payload, roomBytes);
      this.#splitter.write(this.#nextPart++, scratch.varint(2 * address + 1));
      if (this.#nextPart < this.#splitter.count) return { bytes: scratch.take(), counter, costBytes: 0 };
      this.#splitter = undefined;
      this.#nextPart = 0;
    }
    this.#records.shift();
    return { bytes: scratch.take(), counter, costBytes: payload.length + RECORD_COST_BYTES };
  }

  onArrived(segment: RecordSegment): void {
    this.queuedBytes -= segment.costBytes;
  }

  clear(): void {
    this.#records.clear();
    this.sender.clear();
    this.#splitter = undefined;
    this.queuedBytes = 0;
  }
}
