import type { AvatarIdentity } from '../../avatar/index.js';
import { decodeLags, encodeRecord, HOST_PEER, MAX_PLAYERS, type RoomRecord } from '../../hosted/index.js';
import type { BanList } from '../admission/ban-list.js';
import type { RelayAvatar } from '../api.js';
import { AvatarIntake, type AvatarSource } from '../room/avatar-intake.js';
import { Member, type MemberRoute } from '../room/member.js';
import type { HostRoom } from '../room/room.js';

const ASK_AGAIN_MS = 500;

/** What another node has in a room: its players, their avatars and their claims on assets. */
export class RemoteNode implements MemberRoute, AvatarSource {
  readonly local = false;
  /** The number of its last batch. */
  sequence = -1;
  heardAtMs = 0;
  /** False from a lost batch until it has sent everything again. */
  inStep = false;
  readonly node: string;
  readonly sendRecord: (record: Uint8Array) => void;
  readonly #room: HostRoom;
  readonly #bans: BanList;
  readonly #members = new Map<string, Member>();
  readonly #intake: AvatarIntake;
  #askAtMs = -Infinity;

  constructor(room: HostRoom, name: string, bans: BanList, send: (record: Uint8Array) => void) {
    this.#room = room;
    this.node = name;
    this.#bans = bans;
    this.sendRecord = send;
    this.#intake = new AvatarIntake(room, this);
  }

  update(nowMs: number): void {
    if (this.inStep) return this.#intake.update(nowMs);
    if (nowMs < this.#askAtMs) return;
    this.#askAtMs = nowMs + ASK_AGAIN_MS;
    this.sendRecord(encodeRecord('sync', { node: this.node }));
  }

  takeRecord(record: RoomRecord, nowMs: number): void {
    const room = this.#room;
    if (this.#intake.receiver.takeRecord(record, nowMs)) return;
    if (record.kind === 'join') return this.#join(record);
    if (record.kind === 'lags') return this.#takeLags(record);
    if (!('player' in record)) return room.services.counters.refuse('unexpected');
    const member = this.#members.get(record.player);
    if (member || record.player === '') {
      if (record.kind === 'chat') room.messenger.chat(member, record.text, false);
      else if (record.kind === 'broadcast') room.broadcast(member, record.event, false);
    }
    if (!member) return;
    if (record.kind === 'leave') this.evict(member);
    else if (record.kind === 'offer') room.assets.offer(member, record.hash, record.size);
    else if (record.kind === 'release') room.assets.release(member, record.hash);
  }

  /** Lets go of whatever `records`, which are all that the node has, do not name. */
  keepOnly(records: readonly RoomRecord[]): void {
    const { assets } = this.#room;
    const named = new Set<string>();
    for (const record of records) {
      if (record.kind === 'join') named.add(`player ${record.player}`);
      else if (record.kind === 'describe') named.add(`avatar ${record.slot} ${record.avatar}`);
      else if (record.kind === 'offer') named.add(`asset ${record.player} ${record.hash}`);
    }
    const { receiver } = this.#intake;
    for (const [slot, { id }] of receiver.streams) if (!named.has(`avatar ${slot} ${id}`)) receiver.remove(slot);
    for (const member of this.#members.values()) {
      if (!named.has(`player ${member.id}`)) this.evict(member);
      for (const hash of assets.claims.get(member)?.keys() ?? []) {
        if (!named.has(`asset ${member.id} ${hash}`)) assets.release(member, hash);
      }
    }
  }

  kick({ id }: Member, reason: string, banMs: number): void {
    if (banMs > 0) this.#bans.add({ id }, reason, this.#room.services.loop.nowMs + banMs);
    this.#room.sessions.dismiss(id, reason, banMs > 0 ? {} : undefined);
    this.sendRecord(
      encodeRecord('kick', { player: id, reason, banMs: Math.min(Math.ceil(banMs), Number.MAX_SAFE_INTEGER) }),
    );
  }

  evict(member: Member): void {
    if (!this.#members.has(member.id)) return;
    const { receiver } = this.#intake;
    for (const [slot, { sink }] of receiver.streams) if (sink.peer === member.id) receiver.remove(slot);
    this.#members.delete(member.id);
    this.#room.remove(member);
  }

  identify({ avatar: id, player: peer }: RoomRecord<'describe'>): AvatarIdentity | undefined {
    const owner = peer === HOST_PEER ? `${HOST_PEER}-${this.node}` : this.#members.get(peer)?.id;
    return owner !== undefined && id.startsWith(`${owner}:`) ? { id, peer } : undefined;
  }

  avatarsOf(peer: string): Set<RelayAvatar> | undefined {
    return this.#members.get(peer)?.avatars;
  }

  /** Its own node has taken the avatar, so there is nobody to tell. It is counted. */
  reject(): void {}

  #takeLags(record: RoomRecord<'lags'>): void {
    const lags = decodeLags(record);
    if (lags === 'malformed') return this.#room.services.counters.refuse(lags);
    for (const [player, lagMs] of lags) {
      const member = this.#members.get(player);
      if (member) this.#room.lags.note(member, lagMs);
    }
  }

  #join({ player: id, name, attempt }: RoomRecord<'join'>): void {
    const room = this.#room;
    if (id === '' || id === HOST_PEER) return room.services.counters.refuse('malformed');
    const known = this.#members.get(id);
    if (known?.attempt === attempt) return room.messenger.rename(known, name);
    if (!room.makeWay(id, attempt) || room.closed || room.members.size >= MAX_PLAYERS) return;
    const session = room.sessions.in(room.name).get(id);
    if (session && session.member.attempt < attempt) room.sessions.end(session);
    const member = new Member(room.handle, this, { id, name, attempt });
    this.#members.set(id, member);
    room.add(member);
    room.announce(member);
  }
}
