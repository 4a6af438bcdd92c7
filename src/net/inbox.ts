import { ByteReader } from '../bits/index.js';
import type { RefusalCode } from './connection.js';
import type { Context } from './context.js';
import { readAck } from './receipts.js';
import type { Dispatch, Recipients } from './recipients.js';
import type { Routes } from './routes.js';
import { SegmentReceiver } from './segment-receiver.js';
import type { Counter } from './traffic-meter.js';
import { FRAME, LANE_COUNT, MAX_SEGMENT_BYTES, PACKET } from './wire.js';

/** A frame that has been checked, and has not taken effect yet. */
interface ParsedFrame {
  readonly tag: number;
  readonly body: Uint8Array;
  readonly counter: Counter;
  /** Undefined for a lane's payload, which needs no reading. */
  readonly deliver: Dispatch | undefined;
}

const NOTHING: Dispatch = () => {};

/** Takes data packets in two passes: the first checks every frame and changes nothing, the second acts on them. */
export class Inbox {
  readonly #context: Context;
  readonly #routes: Routes;
  readonly #recipients: Recipients;
  readonly #reliable = new SegmentReceiver();
  readonly #large = new SegmentReceiver();

  constructor(context: Context, routes: Routes, recipients: Recipients) {
    this.#context = context;
    this.#routes = routes;
    this.#recipients = recipients;
  }

  clear(): void {
    this.#reliable.clear();
    this.#large.clear();
  }

  receive(packet: Uint8Array): RefusalCode | undefined {
    const context = this.#context;
    const reader = new ByteReader(packet);
    const type = reader.u8();
    const ordered = type === PACKET.ordered;
    if (!ordered && type !== PACKET.datagram) return 'malformed';
    if (context.state === 'connecting' || !(ordered ? this.#routes.ordered : this.#routes.datagram)?.link) {
      return 'unexpected';
    }
    if (packet.length > context.maxPacketBytes) return 'too-large';
    const receipts = ordered ? undefined : this.#routes.datagram!.receipts;
    const session = receipts ? reader.u16() : context.session;
    const sequence = receipts ? receipts.identify(reader.u16()) : 0;
    if (reader.remaining === 0) return 'malformed';
    if (session !== context.session) return 'wrong-session';
    if (sequence === undefined) return 'stale';

    const frames: ParsedFrame[] = [];
    while (reader.remaining > 0) {
      const tag = reader.u8();
      const body = reader.blob();
      const frame = reader.failed ? 'malformed' : this.#readFrame(tag, body, ordered);
      if (typeof frame === 'string') return frame;
      frames.push(frame);
    }

    let refusedLanes = 0;
    let wantsAck = false;
    for (const { tag, body, counter, deliver } of frames) {
      context.meter.headers.received -= body.length;
      counter.received += body.length;
      wantsAck ||= tag !== FRAME.ack;
      // A closing end still needs its acks. All else that it is sent has nobody left to go to.
      if (context.state !== 'open' && (tag < FRAME.ack || context.state === 'closed')) {
        // An ack would tell the peer that its transfer had arrived.
        if (tag === FRAME.large) return undefined;
        refusedLanes = 0xff;
      } else if (deliver) deliver();
      else if (!this.#recipients.lanes[tag]?.onPayload(body)) {
        refusedLanes |= 1 << tag;
        context.meter.refuse('payload');
      }
    }
    receipts?.record(sequence, refusedLanes, wantsAck, context.nowMs);
    return undefined;
  }

  #readFrame(tag: number, body: Uint8Array, ordered: boolean): ParsedFrame | RefusalCode {
    if (tag < LANE_COUNT) return { tag, body, counter: this.#recipients.counterAt(tag), deliver: undefined };
    if (tag === FRAME.message || tag === FRAME.stamped) return this.#readMessage(tag, body);
    if (tag === FRAME.reliable || tag === FRAME.large) return this.#readSegment(tag, body, ordered);
    const deliver = ordered ? this.#readPingOrPong(tag, body) : this.#readPingOrAck(tag, body);
    return deliver ? { tag, body, counter: this.#context.meter.headers, deliver } : 'malformed';
  }

  #readMessage(tag: number, body: Uint8Array): ParsedFrame | RefusalCode {
    const reader = new ByteReader(body);
    const address = reader.varint();
    const stamp = tag === FRAME.stamped ? reader.varint() || reader.fail() : 0;
    if (reader.failed) return 'malformed';
    const deliver = this.#recipients.readMessage(address, stamp, reader.bytes(reader.remaining));
    return deliver ? { tag, body, counter: this.#recipients.counterAt(address), deliver } : 'bad-message';
  }

  #readSegment(tag: number, body: Uint8Array, ordered: boolean): ParsedFrame | RefusalCode {
    const large = tag === FRAME.large;
    const stream = large ? this.#large : this.#reliable;
    const reader = new ByteReader(body);
    const number = ordered ? 0 : reader.varint();
    const segment = body.subarray(reader.offset);
    if (segment.length === 0 || ordered !== this.#routes.main.ordered || !stream.expects(number)) return 'malformed';
    if (segment.length > MAX_SEGMENT_BYTES) return 'too-large';
    const deliver = this.#prepareSegment(large, segment);
    if (!deliver) return 'bad-message';
    const counter = large ? this.#context.meter.large : this.#recipients.counterAt(reader.varint() >> 1);
    if (ordered) return { tag, body, counter, deliver };

    const deliverInTurn = (): void => {
      if (!stream.arrive(number, segment)) return;
      deliver();
      // An early segment is held as bytes and read again, because what it decodes to can be far larger.
      for (let early; this.#context.state === 'open' && (early = stream.takeEarly());) {
        this.#prepareSegment(large, early)?.();
      }
    };
    return { tag, body, counter, deliver: deliverInTurn };
  }

  #prepareSegment(large: boolean, segment: Uint8Array): Dispatch | undefined {
    return large ? () => this.#recipients.transfers.onSegment(segment) : this.#recipients.readSegment(segment);
  }

  #readPingOrPong(tag: number, body: Uint8Array): Dispatch | undefined {
    const path = this.#routes.ordered!;
    if (tag === FRAME.ping && body.length === 1) return () => path.onPing(body[0]!);
    if (tag === FRAME.pong && body.length === 3) return () => path.onPong(body[0]!, body[1]! | (body[2]! << 8));
    return undefined;
  }

  #readPingOrAck(tag: number, body: Uint8Array): Dispatch | undefined {
    if (tag === FRAME.ping) return body.length === 0 ? NOTHING : undefined;
    const path = this.#routes.datagram!;
    const ack = tag === FRAME.ack ? readAck(new ByteReader(body)) : undefined;
    return ack && path.expects(ack) ? () => path.onAck(ack) : undefined;
  }
}
