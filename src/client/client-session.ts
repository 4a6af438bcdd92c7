import { HoldLog, type HoldReason, type PoseFlow, type Publisher } from '../avatar/index.js';
import type { Emitter } from '../base/index.js';
import {
  decodeLags,
  decodeBroadcast,
  decodeRecord,
  type LaneListener,
  MAX_PLAYERS,
  type Player,
  RoomLanes,
  type RoomRecord,
  Uplink,
} from '../hosted/index.js';
import type { Connection } from '../net/index.js';
import { TIME_BITS } from '../playout/index.js';
import { createReplica, type EntityType, type Replica, type ReplicaEvents } from '../state/index.js';
import type { AssetExchange } from './asset-exchange.js';
import type { HostedCore } from './hosted-core.js';
import type { Messenger } from './messenger.js';
import type { OwnView } from './own-view.js';
import { RemoteAvatars } from './remote-avatars.js';

/** What a host may tell a client that it has dropped or refused. */
const NOTICE_CODES = ['rate-limited', 'too-many-avatars', 'too-many-bones', 'wrong-rig', 'too-many-clips'];

/** Naming many props at once passes the host's limit on poses for a moment. Only a longer spell is worth an error. */
const BURST_MS = 2000;
const OVER_LIMIT = "this player's avatars pass the host's posesPerSecond, so all are sent at a lower rate";
const THINNING_CODES = ['link', 'limit', 'strain'] as const;

/** A greeting that counts more parcels than this is malformed. Counts near it are still exact as numbers. */
const MAX_COUNT = 2 ** 48;

/** What outlives a client's connections. */
export interface ClientParts {
  readonly core: HostedCore;
  readonly worldEvents: Emitter<ReplicaEvents>;
  readonly id: string;
  readonly players: Map<string, { -readonly [Key in keyof Player]: Player[Key] }>;
  readonly messenger: Messenger;
  readonly view: OwnView;
  readonly publisher: Publisher;
  readonly assets: AssetExchange;
  readonly entities: readonly EntityType[] | undefined;
}

/** One connection of a client: it turns what the host says into the room's players, avatars and events. */
export class ClientSession implements LaneListener {
  readonly lanes: RoomLanes;
  replica: Replica | undefined;
  /** The host's limits and its count of parcels. A host of the first release states none. */
  terms: RoomRecord<'terms'> | undefined;
  readonly #parts: ClientParts;
  readonly #uplink: Uplink;
  readonly #holds = new HoldLog();
  /** Since when the host's limit has been holding poses back. */
  #limitedAtMs = Infinity;
  /** Why the host sends fewer of the other players' poses than it might, if it does. */
  #thinned: HoldReason | undefined;
  #avatars: RemoteAvatars | undefined;

  constructor(parts: ClientParts, connection: Connection) {
    this.#parts = parts;
    this.lanes = new RoomLanes(connection, this);
    this.#uplink = new Uplink(parts.publisher, this.lanes);
  }

  /** Starts from the host's greeting. False when that is malformed. */
  open(greeting: Uint8Array, nowMs: number): boolean {
    const { core, entities, worldEvents } = this.#parts;
    const welcome = decodeRecord(greeting);
    if ((welcome?.kind !== 'welcome' && welcome?.kind !== 'terms') || welcome.rate < 1 || welcome.rate > 128)
      return false;
    if (welcome.kind === 'terms') {
      if (Math.max(welcome.received, welcome.sent) > MAX_COUNT) return false;
      this.terms = welcome;
      this.#uplink.limitPoses(welcome.posesPerSecond);
    }
    this.#avatars = new RemoteAvatars(core, this.lanes, welcome.rate, welcome.wireTime % 2 ** TIME_BITS, nowMs);
    const timeline = this.#avatars.hostClock;
    if (entities) this.replica = createReplica(this.lanes.connection, { types: entities, timeline });
    this.replica?.on('spawn', (entity) => worldEvents.emit('spawn', entity));
    this.replica?.on('despawn', (entity) => worldEvents.emit('despawn', entity));
    return true;
  }

  /** The level of the protocol that the host speaks, once it has answered. */
  get level(): 1 | 2 {
    return this.terms ? 2 : 1;
  }

  get flow(): PoseFlow {
    const { reason } = this.#holds;
    const isStalled = this.lanes.connection.stats.stalled;
    return { up: isStalled ? 'stall' : reason, down: this.#thinned, lossy: undefined };
  }

  /** Why no pose may be sent now, if none may. */
  findHold(nowMs: number): HoldReason | undefined {
    if (this.lanes.allowance(nowMs) <= 0) return 'link';
    return this.#uplink.quota.level(nowMs) > 0 ? undefined : 'limit';
  }

  update(nowMs: number): void {
    const { core, messenger, view } = this.#parts;
    messenger.acknowledge(this.lanes);
    messenger.waiting.sendReady(this.lanes, nowMs);
    if (this.level > 1) view.send(this.lanes, nowMs);
    const hold = this.findHold(nowMs);
    this.#holds.note(hold, nowMs);
    this.#limitedAtMs = this.#holds.reason === 'limit' ? Math.min(this.#limitedAtMs, nowMs) : Infinity;
    if (!hold) this.#uplink.send(nowMs);
    else if (hold === 'limit' && (core.props.isEmpty || nowMs - this.#limitedAtMs > BURST_MS)) {
      core.report('rate-limited', OVER_LIMIT, undefined, 'paced');
    }
    this.#avatars?.update(nowMs);
  }

  /** The last update. Events that a slow or stalled link was holding back get no later chance, so they go now. */
  updateLast(nowMs: number): void {
    this.update(nowMs);
    this.#uplink.send(nowMs);
  }

  /** Lets everything that came over the closed connection leave. */
  end(nowMs: number): void {
    this.#avatars?.receiver.clear();
    this.#parts.core.guard.run(() => this.replica?.update(nowMs));
    for (const id of this.#parts.players.keys()) this.#removePlayer(id);
  }

  onBundle(bundle: Uint8Array, nowMs: number): boolean {
    return this.#parts.core.guard.batch(() => this.#avatars?.receiver.takeBundle(bundle, nowMs) ?? false);
  }

  onDelivered(token: unknown): void {
    this.#uplink.acknowledge(token);
  }

  onAsset(hash: string, bytes: Uint8Array): void {
    this.#parts.assets.takeAsset(hash, bytes);
  }

  refuse(code: string): void {
    this.#parts.core.refuse(code);
  }

  onRecord(record: RoomRecord, nowMs: number): void {
    this.#parts.core.guard.batch(() => this.#avatars?.receiver.takeRecord(record, nowMs) || this.#take(record, nowMs));
  }

  #take(record: RoomRecord, nowMs: number): void {
    const { core, players, publisher, assets, messenger } = this.#parts;
    if (this.#uplink.takeRecord(record)) return;
    switch (record.kind) {
      case 'join':
        return this.#addPlayer(record);
      case 'leave':
        return this.#removePlayer(record.player);
      case 'rename':
        return this.#renamePlayer(record);
      case 'ack':
        return messenger.sender.confirm(record.number, nowMs);
      case 'line':
      case 'tell':
      case 'refused':
      case 'returned':
      case 'missed':
        return messenger.take(record);
      case 'reject': {
        // The game need not hear of an avatar that it has unpublished meanwhile.
        const id = publisher.reject(record.slot, nowMs);
        return id === undefined ? undefined : this.#notify(record.code, `avatar ${id} is not shown: ${record.reason}`);
      }
      case 'verdict': {
        const { slot, prop, won, waitMs } = record;
        if (!won) publisher.reject(slot, nowMs);
        return core.props.takeVerdict(publisher.idOf(slot), prop, won ? waitMs : undefined);
      }
      case 'lags': {
        const lags = decodeLags(record);
        if (lags === 'malformed') return this.refuse(lags);
        for (const [id, lagMs] of lags) if (players.has(id)) this.#avatars?.lagsMs.set(id, lagMs);
        return;
      }
      case 'thinned':
        return void (this.#thinned = THINNING_CODES.find((code) => code === record.code));
      case 'notice':
        return this.#notify(record.code, record.reason);
      case 'chat':
      case 'broadcast':
        return this.#hear(record);
      case 'want':
      case 'held':
      case 'decline':
      case 'missing':
        return assets.takeRecord(record);
      default:
        return this.refuse('unexpected');
    }
  }

  #addPlayer({ player: id, name }: RoomRecord<'join'>): void {
    const { core, players } = this.#parts;
    if (players.has(id) || players.size >= MAX_PLAYERS) return this.refuse('unexpected');
    const player = { id, name };
    players.set(id, player);
    core.emit('playerJoin', player);
  }

  #renamePlayer({ player: id, name }: RoomRecord<'rename'>): void {
    const player = this.#parts.players.get(id);
    if (!player) return this.refuse('unexpected');
    const oldName = player.name;
    player.name = name;
    this.#parts.core.emit('playerRename', player, oldName);
  }

  #removePlayer(id: string): void {
    const { core, players } = this.#parts;
    const player = players.get(id);
    this.#avatars?.lagsMs.delete(id);
    if (players.delete(id)) core.emit('playerLeave', player!);
  }

  /** Takes a volatile event, or a line of chat as a host of the first release sends it. */
  #hear(record: RoomRecord<'chat' | 'broadcast'>): void {
    const { core, players } = this.#parts;
    const from = players.get(record.player);
    // A volatile event can overtake its sender's joining, and must not pass for the host's.
    if (!from && record.player !== '') return this.refuse('unexpected');
    if (record.kind === 'chat') {
      if (record.player === this.#parts.id) this.#parts.messenger.sender.takeEcho(record.text);
      return core.emit('chat', from, record.text);
    }
    const event = decodeBroadcast(record.event);
    if (event) core.emit('broadcast', from, event.name, event.data);
    else this.refuse('malformed');
  }

  /** Reports a host's notice. Unknown codes share one entry, so that a host cannot fill the tables that count them. */
  #notify(code: string, message: string): void {
    const known = NOTICE_CODES.includes(code) ? code : 'refused';
    this.refuse(known);
    this.#parts.core.report(known, message);
  }
}
