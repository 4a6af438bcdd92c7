import { Library, Requests } from '../../avatar/index.js';
import { Emitter, tagged } from '../../base/index.js';
import { decodeBroadcast, type Disconnection, dismissal, encodeRecord, StandingListeners } from '../../hosted/index.js';
import { type Authority, createAuthority } from '../../state/index.js';
import type { Sessions } from '../admission/sessions.js';
import type { RelayRoom, RelayRoomEvents } from '../api.js';
import { AssetStore } from '../assets/asset-store.js';
import { wrapRecord } from '../bus/batch.js';
import { AvatarTable } from '../fan-out/avatar-table.js';
import type { Services } from '../services.js';
import { HostAvatars } from './host-avatars.js';
import { LagReports } from './lag-reports.js';
import type { Member } from './member.js';
import { Messenger, type NodePost } from './messenger.js';
import { createRoomHandle } from './room-handle.js';

/** Whoever is sent something in each round: a player on this node, or the other nodes. */
export interface Recipient {
  sendRound(nowMs: number): void;
}

/** The other nodes that share a room. */
export interface OtherNodes extends Recipient {
  readonly post: NodePost & { noteDeparture(member: Member): void };
  /** Whether they have yet to confirm something. */
  readonly isBusy: boolean;
  sendRecord(record: Uint8Array): void;
  close(): void;
}

/** The inside of one room: who is in it, what they have brought, and the round that sends it to the others. */
export class HostRoom {
  readonly services: Services;
  readonly sessions: Sessions;
  readonly name: string;
  /** The game's view of it. */
  readonly handle: RelayRoom;
  /** Everybody in it, and those of them who are on this node. */
  readonly members = new Map<string, Member>();
  readonly localPlayers = new Set<Recipient>();
  readonly table = new AvatarTable();
  readonly library: Library;
  /** What has been asked of the avatars' sources. One answer serves the whole room. */
  readonly requests = new Requests();
  readonly assets: AssetStore;
  readonly hostAvatars: HostAvatars;
  readonly listeners: StandingListeners<Member>;
  readonly authority: Authority | undefined;
  readonly events: Emitter<RelayRoomEvents>;
  readonly messenger = new Messenger(this);
  readonly lags = new LagReports(this.members, (record) => this.otherNodes?.sendRecord(wrapRecord(record)));
  otherNodes: OtherNodes | undefined;
  capacity: number;
  /** A room that is `kept` stays while nobody is in it. */
  state: 'open' | 'kept' | 'closed' = 'open';
  readonly #onClose: () => void;
  readonly #announced = new Set<Member>();

  constructor(services: Services, sessions: Sessions, name: string, onClose: () => void) {
    const { settings, counters, faults } = services;
    const { entities, rate } = settings;
    this.services = services;
    this.sessions = sessions;
    this.name = name;
    this.capacity = settings.capacity;
    this.#onClose = onClose;
    this.library = new Library(counters);
    this.events = new Emitter(faults.report);
    this.assets = new AssetStore(settings.limits, counters, (record) => this.otherNodes?.sendRecord(record));
    this.hostAvatars = new HostAvatars(this);
    this.listeners = new StandingListeners(settings.messages);
    this.authority = entities && createAuthority({ types: entities, rate });
    this.handle = tagged('RelayRoom', createRoomHandle(this));
  }

  get closed(): boolean {
    return this.state === 'closed';
  }

  /** Whether neither a player on this node nor the game keeps it open. */
  get isEmpty(): boolean {
    return this.state !== 'kept' && this.localPlayers.size === 0;
  }

  /** The longest round trip of a player on this node. */
  get slowestRoundTripMs(): number {
    let slowestMs = 0;
    for (const { lanes } of this.members.values()) slowestMs = Math.max(slowestMs, lanes?.connection.roundTripMs ?? 0);
    return slowestMs;
  }

  /** Lets go of an earlier connection of this player. False when the one that is here is the later. */
  makeWay(id: string, attempt: number): boolean {
    const earlier = this.members.get(id);
    if (earlier && earlier.attempt >= attempt) return false;
    earlier?.route.evict(earlier, dismissal('replaced', 'this player has connected again'));
    return true;
  }

  add(member: Member): void {
    const { lanes } = member;
    for (const { record } of lanes ? this.members.values() : []) lanes!.sendRecord(record);
    if (lanes) this.lags.greet(member);
    this.members.set(member.id, member);
    if (lanes) this.listeners.attach(member);
    this.#tell(member.record, lanes !== undefined);
  }

  /** Tells the game of a member who has been added. One who is sent away before that leaves unannounced too. */
  announce(member: Member): void {
    this.#announced.add(member);
    this.events.emit('join', member);
  }

  /** Call it once their avatars have been removed. */
  remove(member: Member): void {
    this.members.delete(member.id);
    this.listeners.detach(member);
    this.assets.forget(member);
    this.otherNodes?.post.noteDeparture(member);
    this.#tell(encodeRecord('leave', { player: member.id }), member.lanes !== undefined);
    if (this.#announced.delete(member)) this.events.emit('leave', member);
  }

  /** `from` is undefined for a host. `local` is false for what another node has passed on. */
  broadcast(from: Member | undefined, event: Uint8Array, local: boolean): void {
    const { counters, loop } = this.services;
    const decoded = decodeBroadcast(event);
    if (!decoded) return counters.refuse('malformed');
    const record = encodeRecord('broadcast', { player: from?.id, event });
    for (const member of this.members.values()) if (member !== from) member.lanes?.sendVolatile(record, loop.nowMs);
    if (local) this.otherNodes?.sendRecord(record);
    if (from) this.events.emit('broadcast', from, decoded.name, decoded.data);
  }

  /** Runs one step of the game, which stands for the moment `timeMs`. An empty room closes instead. */
  step(timeMs: number): void {
    if (!this.isEmpty) {
      this.events.emit('tick', 1 / this.services.settings.rate, timeMs);
    } else if (!this.#isNeededOnBus) this.#shut(dismissal('room-closed', 'the room is empty'));
  }

  /** Sends everybody what is new. With `tickMs`, the moment of the last step, that includes the entities. */
  sendRound(nowMs: number, tickMs: number | undefined): void {
    const { authority, table } = this;
    if (tickMs !== undefined) {
      this.requests.sweep(nowMs, this.library);
      this.hostAvatars.update(nowMs);
      if (authority) this.services.faults.attempt(() => authority.tick(nowMs, tickMs));
      this.assets.update(nowMs);
    }
    this.lags.update(nowMs);
    table.beginRound(nowMs);
    for (const player of this.localPlayers) player.sendRound(nowMs);
    this.otherNodes?.sendRound(nowMs);
    table.endRound();
  }

  close(disconnection: Disconnection): void {
    if (this.closed) return;
    const sessions = [...this.sessions.in(this.name).values()];
    this.#shut(disconnection);
    for (const session of sessions) this.sessions.end(session);
  }

  /** Only an open room hears what other nodes say to its players who are reconnecting, or repeats what they lack. */
  get #isNeededOnBus(): boolean {
    return this.otherNodes !== undefined && (this.otherNodes.isBusy || this.sessions.in(this.name).size > 0);
  }

  #shut(disconnection: Disconnection): void {
    this.state = 'closed';
    this.#onClose();
    for (const member of this.members.values()) member.route.evict(member, disconnection);
    this.hostAvatars.close();
    this.otherNodes?.close();
    this.events.emit('close');
    this.events.clear();
  }

  #tell(record: Uint8Array, nodesToo: boolean): void {
    // Everybody is about to go, and telling each of all the others would take the square of their number.
    if (this.closed) return;
    for (const member of this.members.values()) member.lanes?.sendRecord(record);
    if (nodesToo) this.otherNodes?.sendRecord(record);
  }
}
