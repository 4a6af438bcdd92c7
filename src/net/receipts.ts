import { type ByteReader, type ByteWriter, unwrapSequence, varintLength } from '../bits/index.js';
import { wireDelay } from './path.js';
import { FRAME, PACKET_WINDOW, REPLY_DELAY_MS, SEQUENCE_BITS } from './wire.js';

/** An ack frame. Bit i of each field, counting from the lowest of the first byte, is for packet `newest - i`. */
export interface Ack {
  /** As on the wire, wrapped. */
  readonly newest: number;
  readonly heldMs: number;
  readonly received: Uint8Array;
  /** The lanes that refused a payload in any of the `refused` packets. With none, that field is empty. */
  readonly refusedLanes: number;
  readonly refused: Uint8Array;
}

const RECEIVED = 0x100;
const MIN_ACKED_PACKETS = 32;
const ACK_AT_ONCE_PACKETS = 16;
const ACK_FIXED_BYTES = 5;

/** Reads the body of an ack frame; undefined when it is malformed. The fields are views into it. */
export function readAck(body: ByteReader): Ack | undefined {
  const newest = body.u16();
  const heldMs = body.u16();
  const refusedLanes = body.u8();
  const received = body.bytes(refusedLanes === 0 ? body.remaining : body.remaining >> 1);
  const refused = body.bytes(refusedLanes === 0 ? 0 : received.length);
  const sound = body.finished && received.length <= PACKET_WINDOW / 8 && (received[0] ?? 0) & 1;
  return sound ? { newest, heldMs, received, refusedLanes, refused } : undefined;
}

/** Which of the peer's datagrams have arrived: it spots repeats, and writes the acks. */
export class Receipts {
  /** When an ack must leave. */
  dueMs = Infinity;
  /** Per packet of the window: RECEIVED, and a bit for each lane that refused something in it. */
  readonly #marks = new Uint16Array(PACKET_WINDOW);
  #newest = -1;
  #newestAtMs = 0;
  #unacked = 0;
  /** The oldest packet that arrived since the last ack, and in each of the two gaps before. Three acks so cover each. */
  readonly #oldest = [Infinity, Infinity, Infinity];

  /** The full sequence number of a packet; undefined when it is a repeat, or too late to tell. */
  identify(wireSequence: number): number | undefined {
    const sequence = unwrapSequence(wireSequence, SEQUENCE_BITS, this.#newest);
    if (sequence > this.#newest) return sequence;
    const tooOld = sequence < 0 || sequence <= this.#newest - PACKET_WINDOW;
    return tooOld || this.#marks[sequence % PACKET_WINDOW] !== 0 ? undefined : sequence;
  }

  /** Notes a packet once its contents have been dealt with. */
  record(sequence: number, refusedLanes: number, wantsAck: boolean, nowMs: number): void {
    if (sequence > this.#newest) {
      const firstSkipped = Math.max(this.#newest + 1, sequence - PACKET_WINDOW);
      for (let skipped = firstSkipped; skipped < sequence; skipped++) this.#marks[skipped % PACKET_WINDOW] = 0;
      this.#newest = sequence;
      this.#newestAtMs = nowMs;
    }
    this.#marks[sequence % PACKET_WINDOW] = RECEIVED | refusedLanes;
    if (!wantsAck) return;
    this.#oldest[0] = Math.min(this.#oldest[0]!, sequence);
    this.dueMs = Math.min(this.dueMs, ++this.#unacked >= ACK_AT_ONCE_PACKETS ? nowMs : nowMs + REPLY_DELAY_MS);
  }

  /** Appends an ack frame, if there is anything to say and it fits in `roomBytes`. */
  write(out: ByteWriter, roomBytes: number, nowMs: number): void {
    const oldest = this.#oldest;
    const wanted = this.#newest + 1 - Math.min(oldest[0]!, oldest[1]!, oldest[2]!);
    if (wanted < 0) return;
    const count = Math.min(Math.max(wanted, MIN_ACKED_PACKETS), PACKET_WINDOW, this.#newest + 1);
    let refusedLanes = 0;
    for (let i = 0; i < count; i++) refusedLanes |= this.#marks[(this.#newest - i) % PACKET_WINDOW]! & 0xff;
    const bodyBytes = ACK_FIXED_BYTES + Math.ceil(count / 8) * (refusedLanes === 0 ? 1 : 2);
    if (1 + varintLength(bodyBytes) + bodyBytes > roomBytes) return;

    const heldMs = wireDelay(nowMs - this.#newestAtMs);
    out.u8(FRAME.ack).varint(bodyBytes).u16(this.#newest).u16(heldMs).u8(refusedLanes);
    this.#writeField(out, count, RECEIVED);
    if (refusedLanes !== 0) this.#writeField(out, count, refusedLanes);
    oldest.copyWithin(1, 0)[0] = Infinity;
    this.#unacked = 0;
    this.dueMs = Infinity;
  }

  #writeField(out: ByteWriter, count: number, mask: number): void {
    for (let first = 0; first < count; first += 8) {
      let byte = 0;
      for (let i = first; i < Math.min(first + 8, count); i++) {
        if (this.#marks[(this.#newest - i) % PACKET_WINDOW]! & mask) byte |= 1 << (i - first);
      }
      out.u8(byte);
    }
  }
}
