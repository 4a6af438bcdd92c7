import type { Context } from './context.js';
import type { Link } from './link.js';
import { Path, wireDelay } from './path.js';
import { Queue } from './queue.js';
import { FRAME, PACKET, REPLY_DELAY_MS } from './wire.js';

interface Ping {
  readonly id: number;
  readonly sentAtMs: number;
  /** What was sent between the ping before and this one. Its pong shows that all of that arrived. */
  readonly bytes: number;
}

/** A busy link is pinged more often than an idle one, to see a queue grow. */
const BUSY_PING_MS = 200;
const BUSY_BYTES = 1024;
/** Half the range of a ping's one-byte id. */
const MAX_PINGS = 128;

/** A link that loses nothing: no sequence numbers, acks or repeats. Pings give the round trip. */
export class OrderedPath extends Path {
  readonly ordered = true;
  readonly #pings = new Queue<Ping>();
  #nextPingId = 0;
  #pingedAtMs = -Infinity;
  #bytesSincePing = 0;
  #owedPongId = 0;
  #owedPongSinceMs = Infinity;
  /** How much of `cargo` is in packets that have left. */
  #shipped = 0;

  constructor(context: Context, link: Link) {
    super(context, link, 1);
  }

  get controlDueMs(): number {
    return Math.min(this.#pingedAtMs + this.keepAliveMs, this.#owedPongSinceMs + REPLY_DELAY_MS);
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
    // The oldest is answered, so that a flood of pings costs one pong.
    if (this.#owedPongSinceMs < Infinity) return;
    this.#owedPongId = id;
    this.#owedPongSinceMs = this.context.nowMs;
  }

  onPong(id: number, heldMs: number): void {
    const count = ((id - (this.#pings.at(0)?.id ?? 0)) & 255) + 1;
    const answered = this.#pings.at(count - 1);
    if (!answered) return;
    for (let i = 0; i < count; i++) this.context.budget.backoff.onDelivered(this.#pings.shift()!.bytes);
    this.measure(answered.sentAtMs, heldMs);
  }

  protected writeHeader(): void {
    this.out.u8(PACKET.ordered);
  }

  protected finishPacket(): void {
    const { nowMs } = this.context;
    this.#shipped = this.cargo.length;
    this.#bytesSincePing += this.out.length;
    if (this.#owedPongSinceMs < Infinity) {
      const heldMs = wireDelay(nowMs - this.#owedPongSinceMs);
      this.out.u8(FRAME.pong).u8(3).u8(this.#owedPongId).u16(heldMs);
      this.#owedPongSinceMs = Infinity;
    }
    const busy = this.#bytesSincePing >= BUSY_BYTES;
    if (nowMs < this.#pingedAtMs + Math.min(this.keepAliveMs, busy ? BUSY_PING_MS : Infinity)) return;
    const id = this.#nextPingId++ & 255;
    this.out.u8(FRAME.ping).u8(1).u8(id);
    if (this.#pings.length === MAX_PINGS) this.#pings.shift();
    this.#pings.push({ id, sentAtMs: nowMs, bytes: this.#bytesSincePing });
    this.#pingedAtMs = nowMs;
    this.#bytesSincePing = 0;
  }
}
