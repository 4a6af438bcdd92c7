import { encodeRecord, rigRecords, type RoomRecord } from '../room/index.js';
import { type BatchHeader, decodeBatch, encodeBatch } from './batch.js';
import type { Hall } from './hall.js';
import type { Bus } from './host.js';
import { HIDDEN } from './interest.js';
import { RemoteNode } from './remote-node.js';
import type { SourceAvatar } from './source-avatar.js';
import { type Outlet, Viewer } from './viewer.js';

const HEARTBEAT_MS = 500;
/** Many nodes that ask for everything get one answer. */
const RESYNC_MS = 250;
/** A longer gap between rounds is this node's own stall, and only this much of it counts as the others' silence. */
const MAX_ACTIVE_STEP_MS = 1000;

/**
 * Shares one room with the other nodes on a bus. To this node's avatars the bus is one more receiver, on an ordered
 * link at full rate; each other node is one more sender. Whoever misses a batch asks its node for everything.
 */
export class RoomBridge implements Outlet {
  readonly ordered = true;
  readonly bundleBytes = Infinity;
  readonly #hall: Hall;
  readonly #bus: Bus;
  readonly #viewer: Viewer;
  readonly #nodes = new Map<string, RemoteNode>();
  readonly #unsubscribe: (() => void) | undefined;
  #records: Uint8Array[] = [];
  readonly #rigsSent = new Set<number>();
  readonly #assetsAsked = new Set<string>();
  #sequence = 0;
  #everythingWanted = true;
  #everythingAtMs = -Infinity;
  #sentAtMs = -Infinity;
  #roundAtMs: number | undefined;
  /** The time for which this node has been listening. */
  #activeMs = 0;

  constructor(hall: Hall, bus: Bus) {
    const { context, table } = hall;
    this.#hall = hall;
    this.#bus = bus;
    const tierOf = (slot: number): number => (table.slots[slot]?.local ? 0 : HIDDEN);
    this.#viewer = new Viewer(table, this, { tierOf, look() {}, adapt() {} }, Infinity);
    this.#unsubscribe = context.attempt(() =>
      bus.subscribe(hall.name, (message, nowMs) => {
        const bytes = context.busy ? new Uint8Array(message) : message;
        context.run(nowMs, () => this.#receive(bytes));
      }),
    );
  }

  allowance(): number {
    return Infinity;
  }

  sendRecord(record: Uint8Array): void {
    this.#records.push(record);
  }

  sendBundle(bundle: Uint8Array): void {
    this.sendRecord(encodeRecord('poses', { bundle }));
  }

  onDescribe({ rig: { hash } }: SourceAvatar): void {
    if (this.#rigsSent.has(hash)) return;
    this.#rigsSent.add(hash);
    this.#records.push(...rigRecords(hash, this.#hall.table.findRig(hash)!.bytes));
  }

  sendRound(nowMs: number): void {
    if (this.#hall.closed) return;
    this.#activeMs += Math.min(nowMs - (this.#roundAtMs ?? nowMs), MAX_ACTIVE_STEP_MS);
    this.#roundAtMs = nowMs;
    for (const [name, node] of this.#nodes) {
      if (this.#activeMs - node.heardAtMs > this.#hall.context.limits.nodeTimeoutMs) this.#drop(name);
      else node.update(nowMs);
    }
    if (this.#everythingWanted && nowMs >= this.#everythingAtMs) return this.#sendEverything(nowMs);
    // With nobody to hear them, poses are not worth coding.
    if (this.#nodes.size > 0) this.#viewer.sendRound(nowMs);
    this.#addAskedAsset();
    if (this.#records.length > 0 || nowMs - this.#sentAtMs >= HEARTBEAT_MS) this.#publish('changes');
  }

  close(): void {
    for (const name of this.#nodes.keys()) this.#drop(name);
    this.#publish('farewell');
    this.#hall.context.attempt(() => this.#unsubscribe?.());
  }

  #sendEverything(nowMs: number): void {
    const { members, assets } = this.#hall;
    if (this.#records.length > 0 && this.#sequence > 0) this.#publish('changes');
    const waiting = this.#records.splice(0);
    this.#everythingWanted = false;
    this.#everythingAtMs = nowMs + RESYNC_MS;
    this.#rigsSent.clear();
    for (const member of members.values()) {
      if (!member.seat.lanes) continue;
      this.sendRecord(member.record);
      for (const [hash, size] of assets.claims.get(member) ?? []) {
        this.sendRecord(encodeRecord('offer', { player: member.id, hash, size }));
      }
    }
    this.#viewer.startOver();
    this.#viewer.sendRound(nowMs);
    this.#publish('everything');
    this.#records = waiting;
  }

  /** One a round, which keeps a batch near the size of an asset. */
  #addAskedAsset(): void {
    const [hash] = this.#assetsAsked;
    if (hash === undefined) return;
    this.#assetsAsked.delete(hash);
    const bytes = this.#hall.assets.bytesOf(hash);
    if (bytes) this.sendRecord(encodeRecord('asset', { hash, bytes }));
  }

  #publish(kind: BatchHeader['kind']): void {
    const { context, name } = this.#hall;
    const batch = encodeBatch({ node: context.node, sequence: this.#sequence++, kind }, this.#records);
    this.#records = [];
    this.#rigsSent.clear();
    this.#sentAtMs = context.nowMs;
    context.totals.busBytes.sent += batch.length;
    context.attempt(() => this.#bus.publish(name, batch));
  }

  #receive(message: Uint8Array): void {
    const { context, closed } = this.#hall;
    const batch = decodeBatch(message, context.node);
    if (closed || batch === 'own') return;
    context.totals.busBytes.received += message.length;
    if (!batch) return context.refuse('malformed');
    if (batch.kind === 'farewell') return this.#drop(batch.node);
    let node = this.#nodes.get(batch.node);
    if (!node && this.#nodes.size >= context.limits.nodes) return context.refuse('too-many-nodes');
    // A node that is new to this one has most likely not heard of it either.
    this.#everythingWanted ||= !node || batch.sequence === 0;
    node ??= new RemoteNode(this.#hall, batch.node, (record) => this.sendRecord(record));
    this.#nodes.set(batch.node, node);
    node.heardAtMs = this.#activeMs;
    if (batch.sequence === node.sequence && batch.kind === 'changes') return context.refuse('stale');
    node.inStep = batch.kind === 'everything' || (node.inStep && batch.sequence === node.sequence + 1);
    node.sequence = batch.sequence;
    if (batch.kind === 'everything') node.keepOnly(batch.records);
    for (const record of batch.records) if (!this.#hall.closed) this.#takeRecord(node, record);
  }

  #takeRecord(node: RemoteNode, record: RoomRecord): void {
    const { context, assets, members } = this.#hall;
    if (record.kind === 'sync') this.#everythingWanted ||= record.node === context.node;
    else if (record.kind === 'refresh') {
      if (record.node === context.node) this.#viewer.restart(record.slot);
    } else if (record.kind === 'fetch') {
      if (assets.bytesOf(record.hash)) this.#assetsAsked.add(record.hash);
    } else if (record.kind === 'asset') {
      this.#assetsAsked.delete(record.hash);
      assets.receive(undefined, record.hash, record.bytes);
    } else if (record.kind === 'kick') {
      const member = members.get(record.player);
      if (member?.seat.lanes) member.seat.kick(member, record.reason, record.banMs);
      else if (record.banMs > 0) context.bans.add([record.player], record.reason, context.nowMs + record.banMs);
    } else node.takeRecord(record);
  }

  #drop(name: string): void {
    this.#nodes.get(name)?.keepOnly([]);
    this.#nodes.delete(name);
  }
}
