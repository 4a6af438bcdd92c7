import { createSessionId, encodeRecord, type Parcel, ResendQueue, type RoomRecord } from '../../hosted/index.js';
import type { Services } from '../services.js';
import { wrapRecord } from './batch.js';

/** Nodes say where they stand this often, and what has gone unconfirmed for as long is sent again. */
const STATUS_MS = 500;
/** A node that has been silent for longer would not hear a repeat either. */
const LIVE_MS = 3 * STATUS_MS;
const RESEND_BYTES = 2 ** 18;

/** Another node of level 2. It is remembered for longer than its players are. */
interface Peer {
  readonly session: number;
  /** The number of its next record. 0 until that is known. */
  next: number;
  /** The number of the first of this node's records that it may lack. */
  wanted: number;
  /** Whether it is known to have a `next` for this node. */
  hasStarted: boolean;
  heardAtMs: number;
}

interface Entry extends Parcel {
  /** Whom it is for; empty for all. */
  readonly node: string;
  readonly atMs: number;
  isReported?: boolean;
}

/** What the streams tell their room. */
export interface StreamListener {
  /** Adds a record to the next batch. */
  sendRecord(record: Uint8Array): void;
  /** One of this node's records may not have reached a node. */
  onLost(parcel: Parcel): void;
  /** Another node's records may have been missed. */
  onGap(): void;
}

/** Carries one room's reliable records between nodes, once and in order, over a bus that may lose batches. */
export class NodeStreams {
  readonly #services: Services;
  readonly #listener: StreamListener;
  /** A room that closes and opens again starts its numbers afresh, under another session. */
  readonly #session = createSessionId();
  readonly #queue: ResendQueue<Entry>;
  readonly #peers = new Map<string, Peer>();
  #nowMs = 0;
  #statusAtMs = -Infinity;
  #isAckOwed = false;

  constructor(services: Services, listener: StreamListener) {
    this.#services = services;
    this.#listener = listener;
    this.#queue = new ResendQueue(services.counters);
  }

  /** Whether any node still lacks a record. */
  get isBusy(): boolean {
    return this.#queue.bytes > 0;
  }

  /** How long a silent node is waited for. */
  get patienceMs(): number {
    const { resumeMs, nodeTimeoutMs } = this.#services.settings.limits;
    return Math.max(resumeMs, nodeTimeoutMs);
  }

  has(node: string): boolean {
    return this.#peers.has(node);
  }

  send(bytes: Uint8Array, node = ''): void {
    // Or a node that lost the batches before this one would take it for the first that it is owed.
    for (const peer of this.#peers.values()) if (!peer.hasStarted) this.#sendStatus(peer);
    const entry = { bytes, node, atMs: this.#nowMs };
    this.#sendEntry(entry, this.#queue.next);
    this.#queue.push(entry);
  }

  /** Returns the record inside, if it is the next from `node` and is meant for this one. */
  take(node: string, record: RoomRecord<'nodeRecord' | 'nodeStatus'>): Uint8Array | undefined {
    const peer = this.#hear(node, record.session);
    if (record.kind === 'nodeStatus') return void (record.peer === this.#session && this.#takeStatus(peer, record));
    if (peer.next !== 0 && record.number !== peer.next) return undefined;
    peer.next = Math.min(record.number + 1, Number.MAX_SAFE_INTEGER);
    this.#isAckOwed = true;
    return record.node === '' || record.node === this.#services.settings.node ? record.record : undefined;
  }

  /** For a node that has said farewell. */
  remove(node: string): void {
    for (const entry of this.#queue.from(this.#peers.get(node)?.wanted ?? Infinity)) {
      if (entry.node === node) this.#report(entry);
    }
    this.#peers.delete(node);
  }

  /** `uptimeMs` leaves out this node's own stalls. */
  update(uptimeMs: number): void {
    this.#nowMs = uptimeMs;
    for (const [node, { heardAtMs }] of this.#peers) if (uptimeMs - heardAtMs > this.patienceMs) this.#giveUp(node);
    if (this.isBusy) this.#trim();
    const isDue = uptimeMs >= this.#statusAtMs;
    if (!isDue && !this.#isAckOwed) return;
    this.#isAckOwed = false;
    if (this.#peers.size === 0) this.#sendStatus(undefined);
    for (const peer of this.#peers.values()) this.#sendStatus(peer);
    if (!isDue) return;
    this.#statusAtMs = uptimeMs + STATUS_MS;
    this.#resend();
  }

  /** What has waited for long enough to be repeated is reported. The rest leaves with the farewell. */
  close(): void {
    this.#trim();
    for (const entry of this.#queue.shiftWhile(() => true)) if (this.#isOverdue(entry)) this.#report(entry);
    // A report to a player on another node is itself a record, which would stay in the host's count for ever.
    this.#queue.shiftWhile(() => true);
  }

  #hear(node: string, session: number): Peer {
    let peer = this.#peers.get(node);
    if (peer?.session !== session) {
      if (peer) this.#giveUp(node);
      // As many again as may be in the room can have fallen silent.
      else if (this.#peers.size >= 2 * this.#services.settings.limits.nodes) this.#giveUp(this.#longestSilent());
      peer = { session, next: 0, wanted: this.#queue.next, hasStarted: false, heardAtMs: 0 };
      this.#peers.set(node, peer);
      this.#isAckOwed = true;
    }
    peer.heardAtMs = this.#nowMs;
    return peer;
  }

  #longestSilent(): string {
    return [...this.#peers].reduce((a, b) => (b[1].heardAtMs < a[1].heardAtMs ? b : a))[0];
  }

  #takeStatus(peer: Peer, { next, first }: RoomRecord<'nodeStatus'>): void {
    peer.hasStarted = next > 0;
    peer.wanted = Math.max(peer.wanted, Math.min(next, this.#queue.next));
    if (first <= peer.next) return;
    if (peer.next !== 0) this.#listener.onGap();
    peer.next = first;
    this.#isAckOwed = true;
  }

  #giveUp(node: string): void {
    const { wanted } = this.#peers.get(node)!;
    this.#peers.delete(node);
    for (const entry of [...this.#queue.from(wanted)])
      if (entry.node === '' || entry.node === node) this.#report(entry);
    this.#listener.onGap();
  }

  #trim(): void {
    const { settings, counters } = this.#services;
    const { resumeBytesPerRoom, resumeBytesPerHost } = settings.limits;
    const queue = this.#queue;
    const wanted = Math.min(...Array.from(this.#peers.values(), (peer) => peer.wanted));
    queue.shiftWhile((_, number) => number < wanted);
    const isOver = ({ atMs }: Entry): boolean =>
      this.#nowMs - atMs > this.patienceMs ||
      queue.bytes > resumeBytesPerRoom ||
      counters.resumeBytes > resumeBytesPerHost;
    for (const entry of queue.shiftWhile(isOver)) this.#report(entry);
  }

  #resend(): void {
    const live = [...this.#peers.values()].filter(({ heardAtMs }) => this.#nowMs - heardAtMs <= LIVE_MS);
    let number = Math.max(this.#queue.first, Math.min(...live.map(({ wanted }) => wanted)));
    const oldest = this.#queue.at(number);
    if (!oldest || !this.#isOverdue(oldest)) return;
    for (let bytes = 0, entry; bytes < RESEND_BYTES && (entry = this.#queue.at(number)); number++) {
      this.#sendEntry(entry, number);
      bytes += entry.bytes.length;
    }
  }

  #isOverdue({ atMs }: Entry): boolean {
    return this.#nowMs - atMs >= STATUS_MS;
  }

  #report(entry: Entry): void {
    if (entry.isReported) return;
    entry.isReported = true;
    this.#listener.onLost(entry);
  }

  #sendEntry({ bytes: record, node }: Entry, number: number): void {
    this.#listener.sendRecord(wrapRecord(encodeRecord('nodeRecord', { session: this.#session, number, node, record })));
  }

  /** With no peer, it only says that this node speaks level 2. */
  #sendStatus(peer: Peer | undefined): void {
    const first = Math.max(this.#queue.first, peer?.wanted ?? 0);
    const status = { session: this.#session, peer: peer?.session, next: peer?.next, first };
    this.#listener.sendRecord(wrapRecord(encodeRecord('nodeStatus', status)));
  }
}
