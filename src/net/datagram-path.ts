import { Queue } from '../base/index.js';
import { unwrapSequence } from '../bits/index.js';
import type { Context } from './context.js';
import type { Link } from './link.js';
import { type Cargo, Path } from './path.js';
import { type Ack, Receipts } from './receipts.js';
import { DATAGRAM_HEADER_BYTES, FRAME, PACKET, REPLY_DELAY_MS, SEQUENCE_BITS } from './wire.js';

interface SentPacket {
  readonly sentAtMs: number;
  readonly bytes: number;
  readonly transferBytes: number;
  /** `unasked` is a bare ack, which the peer need not answer. */
  state: 'awaited' | 'unasked' | 'overdue' | 'acked';
  cargo: readonly Cargo[];
}

const NO_CARGO: readonly Cargo[] = [];
/** An overdue packet is remembered this long, so that acks still count after the round trip has jumped. */
const REMEMBERED_MS = 10_000;
const MAX_REMEMBERED_PACKETS = 8192;
const FIRST_TIMEOUT_MS = 500;
const MAX_PATIENCE = 4;
const PLAUSIBLE_LOSSES = 3;
/** A stalled path is probed this often, to be back as soon as the link is. */
const STALLED_PROBE_MS = 200;
const LOSS_MEMORY_PACKETS = 100;

const bitAt = (field: Uint8Array, index: number): boolean => ((field[index >> 3]! >> (index & 7)) & 1) === 1;

/** A link that loses, repeats and reorders: packets are numbered, and acks say which arrived. */
export class DatagramPath extends Path {
  readonly ordered = false;
  readonly receipts = new Receipts();
  /** When an ack last brought news, which shows that the link works both ways. */
  ackedAtMs = -Infinity;

  readonly #probeMs: number;
  readonly #sent = new Queue<SentPacket>();
  /** The sequence number of the oldest packet in `#sent`. */
  #first = 0;
  /** No packet before this one is still awaited. */
  #oldestAwaited = 0;
  #newestAcked = -1;
  #askedAtMs = -Infinity;
  /** The time from sending to the ack, the peer's wait and lost acks included: its mean and its mean deviation. */
  #ackMs = 0;
  #ackDeviationMs = 0;
  #ackSamples = 0;
  /** Stretches the time-out while nothing is heard, so that an outage is not met with a flood of repeats. */
  #patience = 1;
  #patienceAtMs = -Infinity;
  /** Sums over recent packets, which both fade by the same factor. */
  #recentJudged = 0;
  #recentLost = 0;

  /** An idle path is probed every `probeMs`, if that is more often than keep-alives. */
  constructor(context: Context, link: Link, probeMs = Infinity) {
    super(context, link, DATAGRAM_HEADER_BYTES);
    this.#probeMs = probeMs;
  }

  get loss(): number {
    return this.#recentJudged > 0 ? this.#recentLost / this.#recentJudged : 0;
  }

  get controlDueMs(): number {
    return Math.min(this.receipts.dueMs, this.#pingDueMs);
  }

  get reportDueMs(): number {
    if (this.#sent.length > MAX_REMEMBERED_PACKETS) return -Infinity;
    return (this.#sent.at(this.#oldestAwaited - this.#first)?.sentAtMs ?? Infinity) + this.#timeoutMs;
  }

  /** Whether `ack` speaks of a packet that was really sent. */
  expects(ack: Ack): boolean {
    const newest = unwrapSequence(ack.newest, SEQUENCE_BITS, this.#next);
    return newest >= 0 && newest < this.#next;
  }

  onAck(ack: Ack): void {
    const newest = unwrapSequence(ack.newest, SEQUENCE_BITS, this.#next);
    let transferBytes = 0;
    for (let i = Math.min(8 * ack.received.length - 1, newest - this.#first); i >= 0; i--) {
      const packet = this.#sent.at(newest - i - this.#first)!;
      if (packet.state === 'acked' || !bitAt(ack.received, i)) continue;
      if (packet.state === 'awaited') transferBytes += packet.transferBytes;
      this.#acknowledge(packet, ack.refusedLanes !== 0 && bitAt(ack.refused, i) ? ack.refusedLanes : 0);
      if (i === 0) this.measure(packet.sentAtMs, ack.heldMs);
    }
    this.#newestAcked = Math.max(this.#newestAcked, newest);
    this.transferWindow.onDelivered(transferBytes, this.context.roundTrips.queueing);
    this.#forgetSettled();
  }

  report(): void {
    const { nowMs } = this.context;
    this.#forgetSettled();
    while (nowMs >= this.reportDueMs) {
      const packet = this.#sent.at(this.#oldestAwaited - this.#first)!;
      packet.state = 'overdue';
      this.#judge(1);
      this.transferWindow.onLost(packet.transferBytes);
      if (packet.sentAtMs > this.#patienceAtMs && packet.sentAtMs > this.ackedAtMs) {
        this.#patience = Math.min(MAX_PATIENCE, 1.5 * this.#patience);
        this.#patienceAtMs = nowMs;
      }
      for (const { shipper, token } of packet.cargo) shipper.onLost(token);
      this.#forgetSettled();
    }
  }

  /** A few packets in a row may simply be lost, and a bare ack is never answered. */
  protected get unconfirmedSinceMs(): number {
    let awaited = 0;
    for (let at = Math.max(0, this.#newestAcked + 1 - this.#first), packet; (packet = this.#sent.at(at)); at++) {
      if (packet.state !== 'unasked' && ++awaited > PLAUSIBLE_LOSSES) return packet.sentAtMs;
    }
    return Infinity;
  }

  protected writeHeader(): void {
    this.out.u8(PACKET.datagram).u16(this.context.session).u16(this.#next);
  }

  protected finishPacket(transferBytes: number): void {
    const { nowMs, maxPacketBytes } = this.context;
    const hasData = this.frameBytes > 0;
    const pings = !hasData && nowMs >= this.#pingDueMs;
    if (pings) this.out.u8(FRAME.ping).u8(0);
    this.receipts.write(this.out, maxPacketBytes - this.out.length, nowMs);

    const cargo = this.cargo.length > 0 ? this.cargo : NO_CARGO;
    if (cargo !== NO_CARGO) this.cargo = [];
    if (hasData || pings) this.#askedAtMs = nowMs;
    else if (this.#oldestAwaited === this.#next) this.#oldestAwaited++;
    this.#sent.push({
      sentAtMs: nowMs,
      bytes: this.out.length,
      transferBytes,
      state: hasData || pings ? 'awaited' : 'unasked',
      cargo,
    });
  }

  get #next(): number {
    return this.#first + this.#sent.length;
  }

  get #pingDueMs(): number {
    return this.#askedAtMs + Math.min(this.keepAliveMs, this.#probeMs, this.isStalled ? STALLED_PROBE_MS : Infinity);
  }

  get #timeoutMs(): number {
    if (this.#ackSamples === 0) return this.#patience * FIRST_TIMEOUT_MS;
    return this.#patience * (this.#ackMs + Math.max(4 * this.#ackDeviationMs, REPLY_DELAY_MS + 5));
  }

  #acknowledge(packet: SentPacket, refusedLanes: number): void {
    const { state, cargo } = packet;
    const { nowMs, roundTrips } = this.context;
    packet.state = 'acked';
    packet.cargo = NO_CARGO;
    roundTrips.onDelivered(packet.bytes, packet.transferBytes > 0, nowMs);
    this.ackedAtMs = nowMs;
    this.#patience = 1;
    if (state === 'unasked') return;

    if (state === 'overdue') this.#recentLost = Math.max(0, this.#recentLost - 1);
    else this.#judge(0);
    const sampleMs = nowMs - packet.sentAtMs;
    const weight = 1 / Math.min(++this.#ackSamples, 16);
    const deviationMs = this.#ackSamples === 1 ? sampleMs / 4 : Math.abs(sampleMs - this.#ackMs);
    this.#ackDeviationMs += weight * (deviationMs - this.#ackDeviationMs);
    this.#ackMs += weight * (sampleMs - this.#ackMs);

    for (const { shipper, token, laneBit } of cargo) {
      if ((laneBit & refusedLanes) === 0) shipper.onDelivered(token);
      else if (state === 'awaited') shipper.onLost(token);
    }
  }

  #judge(lost: 0 | 1): void {
    this.#recentJudged += 1 - this.#recentJudged / LOSS_MEMORY_PACKETS;
    this.#recentLost += lost - this.#recentLost / LOSS_MEMORY_PACKETS;
  }

  #forgetSettled(): void {
    const sent = this.#sent;
    while (this.#oldestAwaited < this.#next && sent.at(this.#oldestAwaited - this.#first)!.state !== 'awaited') {
      this.#oldestAwaited++;
    }
    for (; this.#first < this.#oldestAwaited; this.#first++) {
      const { state, sentAtMs } = sent.at(0)!;
      const mayBeAcked = state !== 'acked' && this.context.nowMs - sentAtMs < REMEMBERED_MS;
      if (mayBeAcked && sent.length <= MAX_REMEMBERED_PACKETS) break;
      sent.shift();
    }
  }
}
