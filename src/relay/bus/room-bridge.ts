import { Uptime } from '../../base/index.js';
import { encodeRecord, resourceRecords, type RoomRecord } from '../../hosted/index.js';
import type { BanList } from '../admission/ban-list.js';
import type { Bus } from '../api.js';
import { localAvatarsOf } from '../fan-out/interest.js';
import type { RelayedAvatar } from '../fan-out/relayed-avatar.js';
import { type FanOut, Viewer, type ViewerLink } from '../fan-out/viewer.js';
import { AskedResources } from '../room/asked-resources.js';
import type { HostRoom, OtherNodes } from '../room/room.js';
import { type BatchHeader, decodeBatch, encodeBatch } from './batch.js';
import { BusPost } from './bus-post.js';
import { RemoteNode } from './remote-node.js';

const HEARTBEAT_MS = 500;
/** Many nodes that ask for everything get one answer. */
const RESYNC_MS = 250;

/**
 * Shares one room with the other nodes on a bus. To this node's avatars the bus is one more receiver, on an ordered
 * link at full rate; each other node is one more sender. Whoever misses a batch asks its node for everything.
 */
export class RoomBridge implements OtherNodes, ViewerLink {
  readonly ordered = true;
  readonly bundleBytes = Infinity;
  readonly bytesPerSecond = Infinity;
  readonly post: BusPost;
  readonly #room: HostRoom;
  readonly #bans: BanList;
  readonly #bus: Bus;
  readonly #viewer: Viewer;
  readonly #nodes = new Map<string, RemoteNode>();
  readonly #unsubscribe: (() => void) | undefined;
  #records: Uint8Array[] = [];
  readonly #rigsSent = new Set<number>();
  readonly #resourcesAsked: AskedResources;
  readonly #assetsAsked = new Set<string>();
  #sequence = 0;
  #everythingWanted = true;
  #everythingAtMs = -Infinity;
  #sentAtMs = -Infinity;
  readonly #uptime = new Uptime();

  constructor(room: HostRoom, bus: Bus, fanOut: FanOut, bans: BanList) {
    const { table } = room;
    const { faults, loop } = room.services;
    this.#room = room;
    this.#bus = bus;
    this.#bans = bans;
    this.post = new BusPost(room, (record) => this.sendRecord(record));
    this.#resourcesAsked = new AskedResources(room.library);
    this.#viewer = new Viewer(fanOut, table, this, localAvatarsOf(table), Infinity);
    const listener = (message: Uint8Array, nowMs: number): void =>
      loop.receive(nowMs, message, (bytes) => this.#receive(bytes));
    this.#unsubscribe = faults.attempt(() => bus.subscribe(room.name, listener));
  }

  get isBusy(): boolean {
    return this.post.streams.isBusy;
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

  onDescribe({ rig }: RelayedAvatar): void {
    if (this.#rigsSent.has(rig.hash)) return;
    this.#rigsSent.add(rig.hash);
    this.#records.push(...resourceRecords(rig));
  }

  sendRound(nowMs: number): void {
    if (this.#room.closed) return;
    this.#uptime.update(nowMs);
    for (const [name, node] of this.#nodes) {
      if (this.#uptime.ms - node.heardAtMs > this.#room.services.settings.limits.nodeTimeoutMs) this.#drop(name);
      else node.update(nowMs);
    }
    this.post.update(nowMs, this.#uptime.ms);
    if (this.#everythingWanted && nowMs >= this.#everythingAtMs) return this.#sendEverything(nowMs);
    // With nobody to hear them, poses are not worth coding.
    if (this.#nodes.size > 0) this.#viewer.sendRound(nowMs);
    this.#addAskedAsset();
    const { length } = this.#records;
    // One a round, as with assets.
    this.#resourcesAsked.sendTo(
      (record) => this.sendRecord(record),
      () => this.#records.length === length,
    );
    if (this.#records.length > 0 || nowMs - this.#sentAtMs >= HEARTBEAT_MS) this.#publish('changes');
  }

  close(): void {
    for (const name of this.#nodes.keys()) this.#drop(name);
    this.post.streams.close();
    // The records of a farewell are not read.
    if (this.#records.length > 0) this.#publish('changes');
    this.#publish('farewell');
    this.#room.services.faults.attempt(() => this.#unsubscribe?.());
  }

  #sendEverything(nowMs: number): void {
    const { members, assets } = this.#room;
    if (this.#records.length > 0 && this.#sequence > 0) this.#publish('changes');
    const waiting = this.#records.splice(0);
    this.#everythingWanted = false;
    this.#everythingAtMs = nowMs + RESYNC_MS;
    this.#rigsSent.clear();
    for (const member of members.values()) {
      if (!member.lanes) continue;
      this.sendRecord(member.record);
      for (const [hash, size] of assets.claims.get(member) ?? []) {
        this.sendRecord(encodeRecord('offer', { player: member.id, hash, size }));
      }
    }
    this.#room.lags.greetNodes();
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
    const bytes = this.#room.assets.bytesOf(hash);
    if (bytes) this.sendRecord(encodeRecord('asset', { hash, bytes }));
  }

  #publish(kind: BatchHeader['kind']): void {
    const { settings, counters, faults, loop } = this.#room.services;
    const batch = encodeBatch({ node: settings.node, sequence: this.#sequence++, kind }, this.#records);
    this.#records = [];
    this.#rigsSent.clear();
    this.#sentAtMs = loop.nowMs;
    counters.busBytes.sent += batch.length;
    faults.attempt(() => this.#bus.publish(this.#room.name, batch));
  }

  #receive(message: Uint8Array): void {
    const { settings, counters } = this.#room.services;
    const batch = decodeBatch(message, settings.node);
    if (this.#room.closed || batch === 'own') return;
    counters.busBytes.received += message.length;
    if (!batch) return counters.refuse('malformed');
    if (batch.kind === 'farewell') {
      this.post.streams.remove(batch.node);
      return this.#drop(batch.node);
    }
    let node = this.#nodes.get(batch.node);
    if (!node && this.#nodes.size >= settings.limits.nodes) return counters.refuse('too-many-nodes');
    // A node that is new to this one has most likely not heard of it either.
    this.#everythingWanted ||= !node || batch.sequence === 0;
    node ??= new RemoteNode(this.#room, batch.node, this.#bans, (record) => this.sendRecord(record));
    this.#nodes.set(batch.node, node);
    node.heardAtMs = this.#uptime.ms;
    if (batch.sequence === node.sequence && batch.kind === 'changes') return counters.refuse('stale');
    node.inStep = batch.kind === 'everything' || (node.inStep && batch.sequence === node.sequence + 1);
    node.sequence = batch.sequence;
    if (batch.kind === 'everything') node.keepOnly(batch.records);
    for (const record of batch.records) if (!this.#room.closed) this.#takeRecord(node, record);
  }

  #takeRecord(node: RemoteNode, record: RoomRecord): void {
    const { assets, members } = this.#room;
    const { settings, loop } = this.#room.services;
    if (record.kind === 'sync') this.#everythingWanted ||= record.node === settings.node;
    else if (record.kind === 'nodeRecord' || record.kind === 'nodeStatus') this.post.take(node, record);
    else if (record.kind === 'refresh') {
      if (record.node === settings.node) this.#viewer.restart(record.slot);
    } else if (record.kind === 'askResource') {
      if (this.#usesHere(record.hash)) this.#resourcesAsked.add(record.hash);
    } else if (record.kind === 'fetch') {
      if (assets.bytesOf(record.hash)) this.#assetsAsked.add(record.hash);
    } else if (record.kind === 'asset') {
      this.#assetsAsked.delete(record.hash);
      assets.receive(undefined, record.hash, record.bytes);
    } else if (record.kind === 'kick') {
      const member = members.get(record.player);
      if (member?.lanes) return member.route.kick(member, record.reason, record.banMs);
      this.#room.sessions.dismiss(record.player, record.reason, record.banMs > 0 ? {} : undefined);
      if (record.banMs > 0) this.#bans.add({ id: record.player }, record.reason, loop.nowMs + record.banMs);
    } else node.takeRecord(record, loop.nowMs);
  }

  /** Whether an avatar of this node's lists the clip, so that the others may count on this node for it. */
  #usesHere(hash: number): boolean {
    return this.#room.table.slots.some((avatar) => avatar?.local && avatar.description.clips?.includes(hash));
  }

  #drop(name: string): void {
    this.#nodes.get(name)?.keepOnly([]);
    this.#nodes.delete(name);
  }
}
