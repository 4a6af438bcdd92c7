import { decodeRecord, MAX_PLAYERS, type RoomRecord } from '../../hosted/index.js';
import { Member } from '../room/member.js';
import { type NodePost, returnToSender, sendToPlayer } from '../room/messenger.js';
import type { HostRoom } from '../room/room.js';
import { NodeStreams } from './node-streams.js';
import type { RemoteNode } from './remote-node.js';

/** What is said reliably in a room, on its way to and from the other nodes. */
export class BusPost implements NodePost {
  readonly streams: NodeStreams;
  readonly #room: HostRoom;
  readonly #sendRecord: (record: Uint8Array) => void;
  /** The nodes of players who have lately left, and may be reconnecting there. The oldest come first. */
  readonly #departed = new Map<string, { readonly node: string; readonly atMs: number }>();

  constructor(room: HostRoom, sendRecord: (record: Uint8Array) => void) {
    this.#room = room;
    this.#sendRecord = sendRecord;
    this.streams = new NodeStreams(room.services, {
      sendRecord,
      onLost: (parcel) => returnToSender(room, parcel),
      onGap: () => room.messenger.reportGap(),
    });
  }

  sendToAll(record: Uint8Array, plain?: Uint8Array): void {
    if (plain) this.#sendRecord(plain);
    this.streams.send(record);
  }

  sendToNodeOf(player: string, record: Uint8Array): boolean {
    const member = this.#room.members.get(player);
    const node = member ? (member.level > 1 ? member.route.node : undefined) : this.#departed.get(player)?.node;
    if (node === undefined || !this.streams.has(node)) return false;
    this.streams.send(record, node);
    return true;
  }

  noteDeparture({ id, level, route: { node } }: Member): void {
    this.#departed.delete(id);
    if (node !== undefined && level > 1) this.#departed.set(id, { node, atMs: this.#room.services.loop.nowMs });
  }

  update(nowMs: number, uptimeMs: number): void {
    for (const [id, { atMs }] of this.#departed) {
      if (nowMs - atMs <= this.streams.patienceMs && this.#departed.size <= MAX_PLAYERS) break;
      this.#departed.delete(id);
    }
    this.streams.update(uptimeMs);
  }

  take(node: RemoteNode, wrapped: RoomRecord<'nodeRecord' | 'nodeStatus'>): void {
    const room = this.#room;
    const bytes = this.streams.take(node.node, wrapped);
    if (!bytes) return;
    const record = decodeRecord(bytes);
    if (record?.kind === 'line') room.messenger.chat(this.#speakerOf(node, record), record.text, false);
    else if (record?.kind === 'tell') {
      if (!room.messenger.tell(this.#speakerOf(node, record), record, false)) returnToSender(room, { bytes });
    } else if (record?.kind === 'rename') {
      const member = room.members.get(record.player);
      if (member?.route === node) room.messenger.rename(member, record.name);
    } else if (record?.kind === 'returned') {
      const told = decodeRecord(record.record);
      if (told?.kind === 'tell') sendToPlayer(room, told.player, new Uint8Array(bytes), false);
    } else room.services.counters.refuse('unexpected');
  }

  /** They may have left while the bus was down. */
  #speakerOf(node: RemoteNode, { player: id, name }: RoomRecord<'line' | 'tell'>): Member | undefined {
    if (id === '') return undefined;
    return this.#room.members.get(id) ?? new Member(this.#room.handle, node, { id, name, attempt: 0 });
  }
}
