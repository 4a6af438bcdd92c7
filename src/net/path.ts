import { ByteWriter, varintLength } from '../bits/index.js';
import type { Context } from './context.js';
import type { CopyingLink, Link } from './link.js';
import type { Counter } from './traffic-meter.js';
import { TransferWindow } from './transfer-window.js';
import { CONTROL_BYTES, FRAME } from './wire.js';

/** Whoever put something in a packet and wants to know what became of it. */
export interface Shipper<Token = unknown> {
  onDelivered(token: Token): void;
  onLost(token: Token): void;
}

/** What a packet carries that somebody is waiting to hear of. */
export interface Cargo {
  readonly shipper: Shipper;
  readonly token: unknown;
  /** The bit of its lane, or 0 for reliable data, which cannot be refused. */
  readonly laneBit: number;
}

/** One link as the connection uses it: the packet being filled, and the round trip. */
export abstract class Path {
  abstract readonly ordered: boolean;
  link: CopyingLink | undefined;
  /** When the packet being filled must leave. */
  sealByMs = Infinity;
  /** Whether its delays set the send rate, which those of the path that carries unreliable data do. */
  steers = false;
  roundTripMs: number | undefined;
  jitterMs = 0;
  readonly transferWindow = new TransferWindow();

  protected readonly context: Context;
  protected readonly out = new ByteWriter();
  protected cargo: Cargo[] = [];
  readonly #headerBytes: number;
  #frameBytes = 0;
  #bodyBytes = 0;
  #transferBytes = 0;
  #lastRoundTripMs = 0;
  #bufferFullSinceMs = Infinity;

  constructor(context: Context, link: Link, headerBytes: number) {
    this.context = context;
    this.link = link;
    this.#headerBytes = headerBytes;
  }

  /** When a control frame must leave, with data or without. */
  abstract get controlDueMs(): number;
  /** When `report` next has news. */
  abstract get reportDueMs(): number;
  /** Tells shippers what became of their cargo. It runs the user's code, so never while a packet is being packed. */
  abstract report(): void;
  /** When the oldest data that the peer has yet to confirm was sent. Infinity if there is none to speak of. */
  protected abstract get unconfirmedSinceMs(): number;
  protected abstract writeHeader(): void;
  /** Adds the control frames and takes over `cargo`. The packet's `transferBytes` are to be given back to the window. */
  protected abstract finishPacket(transferBytes: number): void;

  get deadlineMs(): number {
    return Math.min(this.sealByMs, this.link ? this.controlDueMs : Infinity, this.reportDueMs);
  }

  /** Whether what was sent is long overdue. A socket's own buffer hides that, so only the peer's silence tells. */
  get isStalled(): boolean {
    return this.context.nowMs - this.unconfirmedSinceMs > this.context.roundTrips.patienceMs;
  }

  /** The bytes of data frames in the packet being filled. */
  get frameBytes(): number {
    return this.#frameBytes;
  }

  /** The longest frame body that still fits. It is negative in a full packet. */
  get spareBytes(): number {
    const roomBytes = this.context.maxPacketBytes - this.#headerBytes - CONTROL_BYTES - this.#frameBytes;
    return roomBytes - 1 - varintLength(roomBytes);
  }

  /** Asks the link how many more bytes its buffer should be given. */
  pollBufferRoom(): number {
    const roomBytes = this.context.limits.maxBufferedBytes - (this.link?.bufferedBytes?.() || 0);
    this.#bufferFullSinceMs = roomBytes > 0 ? Infinity : Math.min(this.#bufferFullSinceMs, this.context.nowMs);
    return roomBytes;
  }

  /** Whether the link's buffer has been full for `stallMs`. Pings and pongs would pile up in it without end. */
  isClogged(): boolean {
    return this.pollBufferRoom() <= 0 && this.context.nowMs - this.#bufferFullSinceMs >= this.context.limits.stallMs;
  }

  /** Starts a data frame, whose body the caller then writes. It must fit `spareBytes`. */
  beginFrame(tag: number, bodyBytes: number, counter: Counter): ByteWriter {
    if (this.out.length === 0) this.writeHeader();
    counter.sent += bodyBytes;
    this.#bodyBytes += bodyBytes;
    if (tag === FRAME.large) this.#transferBytes += bodyBytes;
    this.#frameBytes += 1 + varintLength(bodyBytes) + bodyBytes;
    return this.out.u8(tag).varint(bodyBytes);
  }

  /** Asks to hear what becomes of the frame just written. */
  track<Token>(shipper: Shipper<Token>, token: Token, laneBit = 0): void {
    this.cargo.push({ shipper, token, laneBit });
  }

  /** Sends the packet being filled. The link may call back in, so it is called last. */
  seal(): void {
    if (this.out.length === 0) this.writeHeader();
    this.transferWindow.onSent(this.#transferBytes);
    this.finishPacket(this.#transferBytes);
    const packet = this.link?.copies ? this.out.view() : this.out.take();
    this.out.length = 0;
    const headerBytes = packet.length - this.#bodyBytes;
    this.context.budget.spendOnHeaders(packet.length - this.#frameBytes);
    this.#frameBytes = this.#bodyBytes = this.#transferBytes = 0;
    this.sealByMs = Infinity;
    if (this.link) this.context.transmit(this.link, packet, headerBytes);
  }

  /** Takes a round trip from a reply that the peer held for `heldMs`. */
  protected measure(sentAtMs: number, heldMs: number): void {
    const { nowMs, roundTrips } = this.context;
    const sampleMs = Math.max(0, nowMs - sentAtMs - heldMs);
    if (this.roundTripMs === undefined) this.roundTripMs = sampleMs;
    else {
      this.roundTripMs += (sampleMs - this.roundTripMs) / 8;
      this.jitterMs += (Math.abs(sampleMs - this.#lastRoundTripMs) - this.jitterMs) / 16;
    }
    this.#lastRoundTripMs = sampleMs;
    if (this.steers) roundTrips.onRoundTrip(sampleMs, sentAtMs, nowMs, this.ordered);
  }

  /** How long this end may go without prompting the peer for a sign of life. */
  protected get keepAliveMs(): number {
    return Math.min(1000, this.context.limits.timeoutMs / 8);
  }
}

/** A wait as whole milliseconds in two bytes, rounded down so that no round trip comes out too short. */
export const wireDelay = (delayMs: number): number => Math.min(0xffff, Math.floor(delayMs));
