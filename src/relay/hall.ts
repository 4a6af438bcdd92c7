import { Emitter } from '../base/index.js';
import { decodeBroadcast, type Disconnection, dismissal, encodeRecord, StandingListeners } from '../room/index.js';
import { type Authority, createAuthority } from '../state/index.js';
import { AssetStore } from './asset-store.js';
import { AvatarTable } from './avatar-table.js';
import { HostAvatars } from './host-avatars.js';
import type { HostContext } from './host-context.js';
import type { RelayRoom, RelayRoomEvents } from './host.js';
import type { Member } from './member.js';
import { createRelayRoom } from './relay-room.js';
import { RoomBridge } from './room-bridge.js';

/** A player on this node, as their room drives them. */
export interface Attendee {
  sendRound(nowMs: number, tick: boolean): void;
}

/** The inside of one room: who is in it, what they have brought, and the round that sends it to the others. */
export class Hall {
  readonly context: HostContext;
  readonly name: string;
  /** The game's view of it. */
  readonly room: RelayRoom;
  readonly members = new Map<string, Member>();
  readonly attendees = new Set<Attendee>();
  readonly table: AvatarTable;
  readonly assets: AssetStore;
  readonly hostAvatars: HostAvatars;
  readonly listeners: StandingListeners<Member>;
  readonly authority: Authority | undefined;
  readonly events: Emitter<RelayRoomEvents>;
  capacity: number;
  /** Whether it stays while nobody is in it. */
  kept = false;
  closed = false;
  readonly #bridge: RoomBridge | undefined;
  readonly #onClose: () => void;
  readonly #announced = new Set<Member>();

  constructor(context: HostContext, name: string, onClose: () => void) {
    const { entities, bus } = context.options;
    this.context = context;
    this.name = name;
    this.capacity = context.capacity;
    this.#onClose = onClose;
    this.events = new Emitter((error) => context.fault(error));
    this.table = new AvatarTable(context);
    this.assets = new AssetStore(context, (record) => this.#bridge?.sendRecord(record));
    this.hostAvatars = new HostAvatars(this.table);
    this.listeners = new StandingListeners(context.messages);
    this.authority = entities && createAuthority({ types: entities, rate: context.rate });
    this.room = createRelayRoom(this);
    this.#bridge = bus && new RoomBridge(this, bus);
  }

  /** Lets go of an earlier connection of this player. False when the one that is here is the later. */
  makeWay(id: string, attempt: number): boolean {
    const earlier = this.members.get(id);
    if (earlier && earlier.attempt >= attempt) return false;
    earlier?.seat.evict(earlier, dismissal('replaced', 'this player has connected again'));
    return true;
  }

  add(member: Member): void {
    const { lanes } = member.seat;
    if (lanes) for (const other of this.members.values()) lanes.sendRecord(other.record);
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
    this.#tell(encodeRecord('leave', { player: member.id }), member.seat.lanes !== undefined);
    if (this.#announced.delete(member)) this.events.emit('leave', member);
  }

  /** `from` is undefined for a host. `local` is false for what another node has passed on. */
  chat(from: Member | undefined, text: string, local: boolean): void {
    this.#tell(encodeRecord('chat', { player: from?.id, text }), local);
    if (from) this.events.emit('chat', from, text);
  }

  broadcast(from: Member | undefined, event: Uint8Array, local: boolean): void {
    const decoded = decodeBroadcast(event);
    if (!decoded) return this.context.refuse('malformed');
    const record = encodeRecord('broadcast', { player: from?.id, event });
    for (const member of this.members.values()) {
      if (member !== from) member.seat.lanes?.sendVolatile(record, this.context.nowMs);
    }
    if (local) this.#bridge?.sendRecord(record);
    if (from) this.events.emit('broadcast', from, decoded.name, decoded.data);
  }

  /** Runs one step of the game, which stands for the moment `timeMs`. */
  step(timeMs: number): void {
    this.events.emit('tick', 1 / this.context.rate, timeMs);
  }

  /** Sends everybody what is new. With `tickMs`, the moment of the last step, that includes the entities. */
  sendRound(nowMs: number, tickMs: number | undefined): void {
    const { authority, table } = this;
    const tick = tickMs !== undefined;
    if (tick) this.hostAvatars.update(nowMs);
    if (tick && authority) this.context.attempt(() => authority.tick(nowMs, tickMs));
    if (tick) this.assets.update(nowMs);
    table.beginRound(nowMs);
    for (const attendee of this.attendees) attendee.sendRound(nowMs, tick);
    this.#bridge?.sendRound(nowMs);
    table.endRound();
  }

  close(disconnection: Disconnection): void {
    if (this.closed) return;
    this.closed = true;
    this.#onClose();
    for (const member of this.members.values()) member.seat.evict(member, disconnection);
    this.hostAvatars.close();
    this.#bridge?.close();
    this.events.emit('close');
    this.events.clear();
  }

  #tell(record: Uint8Array, nodesToo: boolean): void {
    // Everybody is about to go, and telling each of all the others would take the square of their number.
    if (this.closed) return;
    for (const member of this.members.values()) member.seat.lanes?.sendRecord(record);
    if (nodesToo) this.#bridge?.sendRecord(record);
  }
}
