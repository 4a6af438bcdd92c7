import { Queue } from '../base/index.js';
import { varintLength } from '../bits/index.js';
import type { Context } from './context.js';
import type { Packer, Source } from './packer.js';
import type { Path, Shipper } from './path.js';
import type { Counter } from './traffic-meter.js';
import { FRAME, SEGMENT_WINDOW } from './wire.js';

/** A piece of a reliable stream that fits in one frame. */
export interface Segment {
  /** A varint that goes before its bytes, which can then be shared with other connections. */
  readonly lead?: number;
  readonly bytes: Uint8Array;
  readonly counter: Counter;
}

/** Where a stream's segments come from. */
export interface Supply<S extends Segment> {
  readonly priority: number;
  /** Whether `take` has a segment to give. */
  readonly ready: boolean;
  take(): S;
  /** The peer has this segment and all before it. */
  onArrived(segment: S): void;
}

interface Slot<S> {
  readonly number: number;
  /** Undefined once it has arrived, so that a remembered packet does not keep its bytes alive. */
  segment: S | undefined;
  state: 'due' | 'sent' | 'acked';
  sends: number;
  /** Copies that are neither acknowledged nor overdue. */
  inFlight: number;
}

/** A segment that was lost this often is holding up a whole window, so from then on it goes in two packets at once. */
const DOUBLE_AFTER_SENDS = 2;

/** The sending end of a reliable, ordered stream: it numbers segments, and repeats each until it is acknowledged. */
export class SegmentSender<S extends Segment> implements Source, Shipper<Slot<S>> {
  readonly kind: 'reliable' | 'large';
  urgency = 0;
  waitingSinceMs: number | undefined;
  readonly #context: Context;
  readonly #packer: Packer;
  readonly #supply: Supply<S>;
  /** From the oldest segment that has not arrived to the newest taken from the supply. */
  readonly #window = new Queue<Slot<S>>();
  readonly #due = new Queue<Slot<S>>();
  #nextNumber = 0;
  #progressAtMs = Infinity;

  constructor(context: Context, packer: Packer, kind: 'reliable' | 'large', supply: Supply<S>) {
    this.#context = context;
    this.#packer = packer;
    this.kind = kind;
    this.#supply = supply;
  }

  get priority(): number {
    return this.#supply.priority;
  }

  get ready(): boolean {
    return this.#due.length > 0 || (this.#supply.ready && this.#window.length < SEGMENT_WINDOW);
  }

  /** Whether all that was supplied has arrived. */
  get idle(): boolean {
    return this.#window.length === 0 && !this.#supply.ready;
  }

  /** When it will have gone too long without progress. */
  get stallAtMs(): number {
    return this.#progressAtMs + this.#context.limits.stallMs;
  }

  /** Starts the stall clock if there is new work, and stops it if there is none. */
  watch(): void {
    this.#progressAtMs = this.idle ? Infinity : Math.min(this.#progressAtMs, this.#context.nowMs);
  }

  fill(path: Path, untilBytes: number): void {
    while (this.ready && path.frameBytes < untilBytes) {
      const slot = this.#due.at(0) ?? this.#takeNext();
      if (slot.state === 'due') {
        const { lead, bytes, counter } = slot.segment!;
        const leadBytes = lead === undefined ? 0 : varintLength(lead);
        const bodyBytes = (path.ordered ? 0 : varintLength(slot.number)) + leadBytes + bytes.length;
        if (bodyBytes > path.spareBytes) return;
        const out = path.beginFrame(FRAME[this.kind], bodyBytes, counter);
        if (!path.ordered) out.varint(slot.number);
        if (lead !== undefined) out.varint(lead);
        out.bytes(bytes);
        path.track(this, slot);
        if (slot.sends++ > 0) this.#context.meter.resent++;
        // Stopping while still ready ends the packet, so the second copy goes in the next.
        if (++slot.inFlight === 1 && slot.sends > this.#singleSends) return;
        slot.state = 'sent';
      }
      this.#due.shift();
    }
  }

  onDelivered(slot: Slot<S>): void {
    if (slot.state === 'acked') return;
    slot.state = 'acked';
    while (this.#window.at(0)?.state === 'acked') {
      const oldest = this.#window.shift()!;
      this.#supply.onArrived(oldest.segment!);
      oldest.segment = undefined;
      this.#progressAtMs = this.idle ? Infinity : this.#context.nowMs;
    }
    if (this.ready) this.#packer.wake(this, 0, this.#context.limits.poolMs);
  }

  onLost(slot: Slot<S>): void {
    if (--slot.inFlight > 0 || slot.state !== 'sent') return;
    slot.state = 'due';
    this.#due.push(slot);
    this.#packer.wake(this, 0, 0);
  }

  clear(): void {
    for (let slot = this.#window.shift(); slot; slot = this.#window.shift()) {
      slot.state = 'acked';
      slot.segment = undefined;
    }
    this.#due.clear();
    this.#progressAtMs = Infinity;
  }

  /** At the end of a transfer the rate is idle, and all wait for the last repeats, so those are doubled at once. */
  get #singleSends(): number {
    return this.kind === 'large' && !this.#supply.ready ? 1 : DOUBLE_AFTER_SENDS;
  }

  #takeNext(): Slot<S> {
    const segment = this.#supply.take();
    const slot: Slot<S> = { number: this.#nextNumber++, segment, state: 'due', sends: 0, inFlight: 0 };
    this.#window.push(slot);
    this.#due.push(slot);
    return slot;
  }
}
