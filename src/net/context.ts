import { catchRejection, Emitter, explain } from '../base/index.js';
import type { CloseCode, ConnectionEvents, ConnectionState } from './connection.js';
import type { Link } from './link.js';
import { RoundTripMeter } from './round-trip-meter.js';
import { SendBudget } from './send-budget.js';
import type { Limits } from './settings.js';
import { TrafficMeter } from './traffic-meter.js';
import { MAX_SEGMENT_BYTES, OVERHEAD_BYTES } from './wire.js';

/** What the parts of one connection share. */
export class Context {
  readonly limits: Limits;
  readonly meter = new TrafficMeter();
  readonly budget: SendBudget;
  readonly roundTrips: RoundTripMeter;
  readonly events = new Emitter<ConnectionEvents>((error, name) =>
    name === 'error' ? this.unheard.push(error) : this.fault(error),
  );
  /** What listeners threw with nobody to tell. The call that ran them throws it when its work is done. */
  readonly unheard: unknown[] = [];
  /** Ends the connection and tells the peer why. */
  readonly fail: (code: CloseCode, reason: string) => void;

  state: ConnectionState = 'connecting';
  /** The latest time that the caller has given. */
  nowMs = 0;
  /** Tells this connection's datagrams from those of an earlier one on the same link. */
  session = 0;
  maxPacketBytes: number;
  peerMaxTransferBytes = Infinity;
  /** What an ordered link's `send` threw, in words. Its data is gone, so the connection cannot go on. */
  linkFailure: string | undefined;

  constructor(limits: Limits, fail: Context['fail']) {
    this.limits = limits;
    this.fail = fail;
    this.maxPacketBytes = limits.maxPacketBytes;
    this.budget = new SendBudget(limits.bytesPerSecond);
    this.roundTrips = new RoundTripMeter(this.budget.estimate);
  }

  /** Whether new data is still taken for sending. */
  get accepting(): boolean {
    return this.state === 'connecting' || this.state === 'open';
  }

  get maxPayloadBytes(): number {
    return this.maxPacketBytes - OVERHEAD_BYTES;
  }

  get maxSegmentBytes(): number {
    return Math.min(this.maxPayloadBytes, MAX_SEGMENT_BYTES);
  }

  /** Reports what the user's code threw, without unwinding the work in hand. */
  fault(error: unknown): void {
    if (this.events.has('error')) this.events.emit('error', error);
    else this.unheard.push(error);
  }

  /** Hands a packet to a link. `headerBytes` are those that no channel has counted. */
  transmit(link: Link, packet: Uint8Array<ArrayBuffer>, headerBytes: number): void {
    if (this.linkFailure !== undefined) return;
    this.meter.packets.sent++;
    this.meter.headers.sent += headerBytes;
    try {
      const result: unknown = link.send(packet);
      if (result) catchRejection(result, (error) => this.#onLinkError(link, error));
    } catch (error) {
      this.#onLinkError(link, error);
    }
  }

  #onLinkError(link: Link, error: unknown): void {
    if (link.ordered) this.linkFailure ??= `the link could not send: ${explain(error)}`;
  }
}
