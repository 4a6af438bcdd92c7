import { Queue } from '../base/index.js';
import { ByteWriter, varintLength } from '../bits/index.js';
import type { Context } from './context.js';
import type { Packer } from './packer.js';
import { Splitter } from './parts.js';
import { type Segment, SegmentSender, type Supply } from './segment-sender.js';
import type { Counter } from './traffic-meter.js';

interface RecordSegment extends Segment {
  readonly lead: number;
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
  /** Each as the one segment that it is, unless it proves too long for that. */
  readonly #records = new Queue<RecordSegment>();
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
    const costBytes = payload.length + RECORD_COST_BYTES;
    if (this.queuedBytes + costBytes > limits.maxQueuedBytes) {
      this.#context.fail(
        'overflow',
        `more than ${limits.maxQueuedBytes} bytes of reliable data were waiting to be sent`,
      );
      return;
    }
    this.priority = this.queuedBytes === 0 ? priority : Math.max(this.priority, priority);
    this.queuedBytes += costBytes;
    this.#records.push({ lead: 2 * address, bytes: payload, counter, costBytes });
    this.#packer.wake(this.sender, payload.length + 3, limits.poolMs);
  }

  take(): RecordSegment {
    const { lead, bytes, counter, costBytes } = this.#records.at(0)!;
    const roomBytes = this.#context.maxSegmentBytes - varintLength(lead);
    if (bytes.length <= roomBytes) return this.#records.shift()!;
    this.#splitter ??= new Splitter(0, bytes, roomBytes);
    this.#splitter.write(this.#nextPart++, scratch);
    const isLast = this.#nextPart === this.#splitter.count;
    if (isLast) {
      this.#records.shift();
      this.#splitter = undefined;
      this.#nextPart = 0;
    }
    return { lead: lead + 1, bytes: scratch.take(), counter, costBytes: isLast ? costBytes : 0 };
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
