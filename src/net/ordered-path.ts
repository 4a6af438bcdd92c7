import { Queue } from '../base/index.js';
import type { Context } from './context.js';
import type { Link } from './link.js';
import { Path, wireDelay } from './path.js';
import { FRAME, PACKET, REPLY_DELAY_MS } from './wire.js';

interface Ping {
  readonly id: number;
  readonly sentAtMs: number;
  /** What was sent between the ping before and this one. Its pong shows that all of that arrived. */
  readonly bytes: number;
  readonly transferBytes: number;
}

/** A busy link is pinged more often than an idle one, to see a queue grow, and twice as often once it has one. */
const BUSY_PING_MS = 200;
const BUSY_BYTES = 256;
/** Only pongs make room in the transfer window, so each windowful carries this many pings. */
const PINGS_PER_WINDOW = 8;
/** Half the range of a ping's one-byte id. */
const MAX_PINGS = 128;

/** A link that loses nothing: no sequence numbers, acks or repeats. Pings give the round trip. */
export class OrderedPath extends Path {
  readonly ordered = true;
  readonly #pings = new Queue<Ping>();
  #nextPingId = 0;
  #pingedAtMs = -Infinity;
  #bytesSincePing = 0;
  #transferBytesSincePing = 0;
  #owedPongId = 0;
  #owedPingAtMs = 0;
  #pongDueMs = Infinity;
  /** How much of `cargo` is in packets that have left. */
  #shipped = 0;

  constructor(context: Context, link: Link) {
    super(context, link, 1);
  }

  get controlDueMs(): number {
    return Math.min(this.#pingedAtMs + this.#longestPingGapMs, this.#pongDueMs);
  }

  get reportDueMs(): number {
    return this.#shipped > 0 ? -Infinity : Infinity;
  }

  report(): void {
    if (this.#shipped === 0 || this.context.linkFailure !== undefined) return;
    const shipped = this.cargo.splice(0, this.#shipped);
    this.#shipped = 0;
    for (const { shipper, token } of shipped) shipper.onDelivered(token);
  }

  onPing(id: number): void {
    // Only the newest is answered, so that a flood of pings costs one pong.
    this.#owedPongId = id;
    this.#owedPingAtMs = this.context.nowMs;
    this.#pongDueMs = Math.min(this.#pongDueMs, this.context.nowMs + REPLY_DELAY_MS);
  }

  onPong(id: number, heldMs: number): void {
    const count = ((id - (this.#pings.at(0)?.id ?? 0)) & 255) + 1;
    const answered = this.#pings.at(count - 1);
    if (!answered) return;
    const { roundTrips, nowMs } = this.context;
    let transferBytes = 0;
    for (let i = 0; i < count; i++) {
      const ping = this.#pings.shift()!;
      roundTrips.onDelivered(ping.bytes, ping.transferBytes > 0, nowMs);
      transferBytes += ping.transferBytes;
    }
    this.measure(answered.sentAtMs, heldMs);
    this.transferWindow.onDelivered(transferBytes, roundTrips.queueing);
  }

  protected get unconfirmedSinceMs(): number {
    return this.#pings.at(0)?.sentAtMs ?? Infinity;
  }

  protected writeHeader(): void {
    this.out.u8(PACKET.ordered);
  }

  protected finishPacket(transferBytes: number): void {
    const { nowMs } = this.context;
    this.#shipped = this.cargo.length;
    this.#bytesSincePing += this.out.length;
    this.#transferBytesSincePing += transferBytes;
    if (this.#pongDueMs < Infinity) {
      const heldMs = wireDelay(nowMs - this.#owedPingAtMs);
      this.out.u8(FRAME.pong).u8(3).u8(this.#owedPongId).u16(heldMs);
      this.#pongDueMs = Infinity;
    }
    const busy = this.#bytesSincePing >= BUSY_BYTES;
    const busyMs = this.context.roundTrips.queueing ? BUSY_PING_MS / 2 : BUSY_PING_MS;
    const due = nowMs >= this.#pingedAtMs + Math.min(this.#longestPingGapMs, busy ? busyMs : Infinity);
    if (due || this.#transferBytesSincePing >= this.transferWindow.bytes / PINGS_PER_WINDOW) this.#writePing();
  }

  /** A rate that has been cut leaves few packets for pings to ride in, and only their answers can raise it again. */
  get #longestPingGapMs(): number {
    return Math.min(this.keepAliveMs, this.context.budget.estimate.isCongested ? BUSY_PING_MS : Infinity);
  }

  #writePing(): void {
    const { nowMs } = this.context;
    const id = this.#nextPingId++ & 255;
    this.out.u8(FRAME.ping).u8(1).u8(id);
    if (this.#pings.length === MAX_PINGS) this.transferWindow.onLost(this.#pings.shift()!.transferBytes);
    this.#pings.push({ id, sentAtMs: nowMs, bytes: this.#bytesSincePing, transferBytes: this.#transferBytesSincePing });
    this.#pingedAtMs = nowMs;
    this.#bytesSincePing = this.#transferBytesSincePing = 0;
  }
}
