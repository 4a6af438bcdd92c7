import {
  type Connection,
  type Lane,
  LANE_SHARE,
  linkLoadOf,
  sendKept,
  type Transfer,
  type TransferOptions,
} from '../net/index.js';
import { Lateness } from '../playout/index.js';
import { type BundleSink, timeOfBundle } from './bundle.js';
import { decodeRecord, encodeRecord, type RoomRecord } from './records.js';

/** Transfers on the assets' lane go by this name. */
export const ASSET_LANE = 'assets';
const RECORD_LANE = 3;
/** A bundle that fits one datagram, with the connection's headers and those of DTLS and SCTP. */
const DATAGRAM_BUNDLE_BYTES = 1100;
/** The reliable channel's limit, less a record's header. */
const MAX_RECORD_BUNDLE_BYTES = 2 ** 16 - 8;

/** What one end hears on the lanes of a hosted room. */
export interface LaneListener {
  /** Returns false to withhold the ack. */
  onBundle(bundle: Uint8Array, nowMs: number): boolean;
  onDelivered(token: unknown): void;
  onLost?(token: unknown): void;
  onRecord(record: RoomRecord, nowMs: number): void;
  /** `hash` is the sender's word for what `bytes` are. */
  onAsset(hash: string, bytes: Uint8Array): void;
  refuse(code: string): void;
}

/** The three lanes of a hosted room, which are the same at both ends of a connection. */
export class RoomLanes implements BundleSink {
  readonly connection: Connection;
  /** The queue on the way here. It lengthens the round trip too, but is no reason to send less. */
  readonly inbound = new Lateness();
  readonly #listener: LaneListener;
  readonly #poses: Lane;
  readonly #records: Lane;
  readonly #assets: Lane;

  constructor(connection: Connection, listener: LaneListener) {
    this.connection = connection;
    this.#listener = listener;
    const take = (payload: Uint8Array, nowMs: number, volatile: boolean): void => {
      const record = decodeRecord(payload);
      if (!record || (volatile && record.kind !== 'broadcast')) listener.refuse('malformed');
      else if (record.kind === 'poses') listener.onBundle(record.bundle, nowMs);
      else listener.onRecord(record, nowMs);
    };
    this.#poses = connection.openLane(2, 'poses', {
      receive: (payload, nowMs) => {
        this.inbound.observe(timeOfBundle(payload), nowMs);
        return listener.onBundle(payload, nowMs);
      },
      delivered: (token) => listener.onDelivered(token),
      lost: (token) => listener.onLost?.(token),
    });
    this.#records = connection.openLane(RECORD_LANE, 'room', {
      receive: (payload, nowMs) => take(payload, nowMs, true),
      receiveReliable: (payload, nowMs) => take(payload, nowMs, false),
    });
    this.#assets = connection.openLane(4, ASSET_LANE, {
      receiveLarge: (payload, { label }) => listener.onAsset(label, payload),
    });
  }

  get ordered(): boolean {
    return this.connection.ordered;
  }

  get bundleBytes(): number {
    return Math.min(this.connection.maxPayloadBytes, this.ordered ? Infinity : DATAGRAM_BUNDLE_BYTES);
  }

  get queuedRecordBytes(): number {
    return this.#records.queuedReliableBytes();
  }

  /** What the link is believed to carry of poses. Other data has a share of its own while it waits. */
  get bytesPerSecond(): number {
    const { bytesPerSecond, queuedBytes } = linkLoadOf(this.connection);
    return queuedBytes > DATAGRAM_BUNDLE_BYTES ? LANE_SHARE * bytesPerSecond : bytesPerSecond;
  }

  allowance(nowMs: number): number {
    return this.connection.allowance(nowMs);
  }

  /** `record` is kept until it has been delivered, and must not change. */
  sendRecord(record: Uint8Array): void {
    sendKept(this.connection, RECORD_LANE, record);
  }

  /** Drops the record when the link has no room for it. */
  sendVolatile(record: Uint8Array, nowMs: number): void {
    if (record.length > this.connection.maxPayloadBytes) this.sendRecord(record);
    else this.#records.send(record, nowMs);
  }

  sendBundle(bundle: Uint8Array, nowMs: number, token: unknown): void {
    const { connection } = this;
    // The packets of a side link may be as large as the socket's, so two bundles must not share one.
    if (!this.ordered && connection.maxPayloadBytes - connection.spareBytes + bundle.length > DATAGRAM_BUNDLE_BYTES) {
      connection.flush(nowMs);
    }
    if (bundle.length <= connection.maxPayloadBytes && this.#poses.send(bundle, nowMs, token)) return;
    // Later poses build on these, so what does not fit a packet or the rate goes the reliable way.
    if (bundle.length <= MAX_RECORD_BUNDLE_BYTES) this.sendRecord(encodeRecord('poses', { bundle }));
    else this.#listener.refuse('too-large');
  }

  sendAsset(hash: string, bytes: Uint8Array, options?: TransferOptions): Transfer {
    return this.#assets.transfer(bytes, { ...options, label: hash });
  }
}
