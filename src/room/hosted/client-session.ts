import type { Emitter } from '../../base/index.js';
import type { Connection } from '../../net/index.js';
import { TIME_BITS } from '../../playout/index.js';
import { createReplica, type EntityType, type Replica, type ReplicaEvents } from '../../state/index.js';
import type { RoomCore } from '../room-core.js';
import type { AssetExchange } from './asset-exchange.js';
import { type ClockSkew, HostTimeline } from './host-timeline.js';
import type { HostedRoomEvents, Player } from './hosted-room.js';
import type { OwnAvatars } from './own-avatars.js';
import { decodeBroadcast, decodeRecord, type RoomRecord } from './records.js';
import { RemoteAvatars } from './remote-avatars.js';
import { type LaneListener, RoomLanes } from './room-lanes.js';

/** The most players that a room can have, and so that a host can make a client hold. */
export const MAX_PLAYERS = 16_384;
/** What a host may tell a client that it has dropped or refused. */
const NOTICE_CODES = ['rate-limited', 'too-many-avatars', 'too-many-bones', 'wrong-rig'];

/** What outlives a client's connections. */
export interface ClientParts {
  readonly core: RoomCore;
  readonly events: Emitter<HostedRoomEvents>;
  readonly worldEvents: Emitter<ReplicaEvents>;
  readonly players: Map<string, Player>;
  readonly own: OwnAvatars;
  readonly assets: AssetExchange;
  readonly skew: ClockSkew;
  readonly entities: readonly EntityType[] | undefined;
}

/** One connection of a client: it turns what the host says into the room's players, avatars and events. */
export class ClientSession implements LaneListener {
  readonly lanes: RoomLanes;
  replica: Replica | undefined;
  readonly #parts: ClientParts;
  #avatars: RemoteAvatars | undefined;

  constructor(parts: ClientParts, connection: Connection) {
    this.#parts = parts;
    this.lanes = new RoomLanes(connection, this);
  }

  /** Starts from the host's greeting. False when that is malformed. */
  open(greeting: Uint8Array, nowMs: number): boolean {
    const { core, skew, entities, worldEvents } = this.#parts;
    const welcome = decodeRecord(greeting);
    if (welcome?.kind !== 'welcome' || welcome.rate < 1 || welcome.rate > 128) return false;
    const timeline = new HostTimeline(welcome.rate, welcome.wireTime % 2 ** TIME_BITS, nowMs);
    this.#avatars = new RemoteAvatars(core, this.lanes, timeline, skew);
    if (entities) this.replica = createReplica(this.lanes.connection, { types: entities, timeline });
    this.replica?.on('spawn', (entity) => worldEvents.emit('spawn', entity));
    this.replica?.on('despawn', (entity) => worldEvents.emit('despawn', entity));
    return true;
  }

  update(nowMs: number): void {
    this.#avatars?.update(nowMs);
  }

  /** Lets everything that came over the closed connection leave. */
  end(nowMs: number): void {
    this.#avatars?.clear();
    this.replica?.update(nowMs);
    for (const id of this.#parts.players.keys()) this.#removePlayer(id);
  }

  onBundle(bundle: Uint8Array, nowMs: number): boolean {
    return this.#avatars?.takeBundle(bundle, nowMs) ?? false;
  }

  onDelivered(token: unknown): void {
    this.#parts.own.acknowledge(token);
  }

  onAsset(hash: string, bytes: Uint8Array): void {
    this.#parts.assets.takeAsset(hash, bytes);
  }

  refuse(code: string): void {
    this.#parts.core.refuse(code);
  }

  onRecord(record: RoomRecord, nowMs: number): void {
    const { own, assets } = this.#parts;
    const avatars = this.#avatars;
    switch (record.kind) {
      case 'join':
        return this.#addPlayer(record);
      case 'leave':
        return this.#removePlayer(record.player);
      case 'rig':
        return avatars?.takeRig(record.part);
      case 'describe':
        return avatars?.describe(record, nowMs);
      case 'remove':
        return avatars?.remove(record.slot);
      case 'event':
        return avatars?.takeEvent(record, nowMs);
      case 'refresh':
        return own.refresh(record.slot);
      case 'reject': {
        // One that has been unpublished meanwhile is no news.
        const id = own.reject(record.slot, nowMs);
        return id === undefined ? undefined : this.#notify(record.code, `avatar ${id} is not shown: ${record.reason}`);
      }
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
    const { players, events } = this.#parts;
    if (players.has(id) || players.size >= MAX_PLAYERS) return this.refuse('unexpected');
    const player = Object.freeze({ id, name });
    players.set(id, player);
    events.emit('playerJoin', player);
  }

  #removePlayer(id: string): void {
    const { players, events } = this.#parts;
    const player = players.get(id);
    if (players.delete(id)) events.emit('playerLeave', player!);
  }

  #hear(record: RoomRecord<'chat' | 'broadcast'>): void {
    const { players, events } = this.#parts;
    const from = players.get(record.player);
    // A volatile event can overtake its sender's joining, and must not pass for the host's.
    if (!from && record.player !== '') return this.refuse('unexpected');
    if (record.kind === 'chat') return events.emit('chat', from, record.text);
    const event = decodeBroadcast(record.event);
    if (event) events.emit('broadcast', from, event.name, event.data);
    else this.refuse('malformed');
  }

  #notify(code: string, message: string): void {
    const known = NOTICE_CODES.includes(code) ? code : 'refused';
    this.refuse(known);
    this.#parts.core.report(known, message);
  }
}
