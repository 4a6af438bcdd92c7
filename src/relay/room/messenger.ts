import type { Emitter } from '../../base/index.js';
import {
  decodeRecord,
  encodeRecord,
  packMessage,
  type Parcel,
  readTell,
  type Tell,
  unpack,
} from '../../hosted/index.js';
import type { Message } from '../../schema/index.js';
import type { Sessions } from '../admission/sessions.js';
import type { RelayRoomEvents } from '../api.js';
import type { Services } from '../services.js';
import type { Member } from './member.js';

/** The other nodes, as a messenger reaches them. */
export interface NodePost {
  /** Sends every node a record, once and in order. Nodes of level 1 get `plain` in its place, and may lose it. */
  sendToAll(record: Uint8Array, plain?: Uint8Array): void;
  /** The same for the node that a player is on, or has lately left. False when there is none of level 2. */
  sendToNodeOf(player: string, record: Uint8Array): boolean;
}

/** What a messenger reaches of its room. */
export interface MessengerRoom {
  readonly name: string;
  readonly closed: boolean;
  readonly services: Services;
  readonly sessions: Sessions;
  readonly members: ReadonlyMap<string, Member>;
  readonly events: Emitter<RelayRoomEvents>;
  readonly otherNodes: { readonly post: NodePost } | undefined;
}

/**
 * Passes on all that is said reliably in one room: to players, to those who are reconnecting, and to other nodes.
 * `from` is undefined for a host, and `local` is false for what another node has passed on.
 */
export class Messenger {
  readonly #room: MessengerRoom;

  constructor(room: MessengerRoom) {
    this.#room = room;
  }

  chat(from: Member | undefined, text: string, local: boolean): void {
    const room = this.#room;
    if (room.closed) return;
    const line = encodeRecord('line', { player: from?.id, name: from?.name, text });
    const plain = encodeRecord('chat', { player: from?.id, text });
    for (const member of room.members.values()) if (member.level < 2) member.lanes?.sendRecord(plain);
    this.#sendToAll({ bytes: line });
    if (local) room.otherNodes?.post.sendToAll(line, plain);
    if (from) room.events.emit('chat', from, text);
  }

  /** False when it is malformed, or for a player who cannot be reached. */
  tell(from: Member | undefined, { event, to }: Tell, local: boolean): boolean {
    const room = this.#room;
    const told = readTell({ event, to });
    if (!told || room.closed) return false;
    const bytes = encodeRecord('tell', { player: from?.id, name: from?.name, to, event });
    if (to === '') {
      this.#sendToAll({ bytes }, from?.id);
      if (local) room.otherNodes?.post.sendToAll(bytes);
    } else if (!sendToPlayer(room, to, bytes, local)) return false;
    if (from) room.events.emit('tell', from, told.name, told.data, told.to);
    return true;
  }

  /** A name is state, which a new connection is told with the list of players. So for clients it is no parcel. */
  rename(member: Member, name: string): void {
    const room = this.#room;
    const oldName = member.name;
    if (name === oldName) return;
    member.name = name;
    const record = encodeRecord('rename', { player: member.id, name });
    for (const other of room.members.values()) if (other.level > 1) other.lanes?.sendRecord(record);
    if (member.lanes) room.otherNodes?.post.sendToAll(record);
    room.events.emit('rename', member, oldName);
  }

  send<T>(message: Message<T>, value: T): void {
    const isParcel = message.channel === 'reliable';
    if (isParcel && !this.#room.closed) this.#sendToAll(packMessage(message, value));
    for (const { level, lanes } of this.#room.members.values()) {
      if (!isParcel || level < 2) lanes?.connection.send(message, value);
    }
  }

  /** Tells everybody here that something from another node may never come. */
  reportGap(): void {
    this.#sendToAll({ bytes: encodeRecord('missed', {}) });
    this.#room.events.emit('missed');
  }

  #sendToAll(parcel: Parcel, exceptId?: string): void {
    for (const [id, session] of this.#room.sessions.in(this.#room.name)) if (id !== exceptId) session.send(parcel);
  }
}

/** What it takes to reach one player. Their room may have closed. */
type Reach = Pick<MessengerRoom, 'name' | 'services' | 'sessions' | 'otherNodes'>;

/** Says whether there was a way to them. With `mayForward`, that may lead through another node. */
export function sendToPlayer(room: Reach, id: string, bytes: Uint8Array, mayForward: boolean): boolean {
  const session = room.sessions.in(room.name).get(id);
  session?.send({ bytes });
  return session !== undefined || (mayForward && (room.otherNodes?.post.sendToNodeOf(id, bytes) ?? false));
}

/** Tells the sender of a parcel that it may not have reached `member`, or with none, the players of another node. */
export function returnToSender(room: Reach, parcel: Parcel, member?: Member): void {
  const record = parcel.message ? undefined : decodeRecord(parcel.bytes);
  const isSpeech = record?.kind === 'line' || record?.kind === 'tell';
  if (record && !isSpeech) return;
  if (isSpeech && record.player !== '') {
    // What a player says to everybody is not lost because one listener has gone for good.
    if (member && (record.kind === 'line' || record.to === '')) return;
    sendToPlayer(room, record.player, encodeRecord('returned', { record: parcel.bytes }), true);
  } else if (room.services.faults.events.has('lost')) {
    const sending = unpack(parcel);
    if (sending) room.services.faults.events.emit('lost', sending, member, room.name);
  }
}
