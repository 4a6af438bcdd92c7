import { encodeRecord, MAX_PLAYERS, type RoomRecord } from '../room/index.js';
import { AvatarIntake, type Ownership, type Sender } from './avatar-intake.js';
import type { Hall } from './hall.js';
import { HOST_PEER } from './host-avatars.js';
import { Member, type Seat } from './member.js';

const ASK_AGAIN_MS = 500;

/** What another node has in a room: its players, their avatars and their claims on assets. */
export class RemoteNode implements Seat, Sender {
  readonly local = false;
  /** The number of its last batch. */
  sequence = -1;
  heardAtMs = 0;
  /** False from a lost batch until it has sent everything again. */
  inStep = false;
  readonly #name: string;
  readonly #hall: Hall;
  readonly #send: (record: Uint8Array) => void;
  readonly #members = new Map<string, Member>();
  readonly #intake: AvatarIntake;
  #askAtMs = -Infinity;

  constructor(hall: Hall, name: string, send: (record: Uint8Array) => void) {
    this.#hall = hall;
    this.#name = name;
    this.#send = send;
    this.#intake = new AvatarIntake(hall.table, this);
  }

  update(nowMs: number): void {
    if (this.inStep) return this.#intake.update(nowMs);
    if (nowMs < this.#askAtMs) return;
    this.#askAtMs = nowMs + ASK_AGAIN_MS;
    this.#send(encodeRecord('sync', { node: this.#name }));
  }

  takeRecord(record: RoomRecord): void {
    const hall = this.#hall;
    if (this.#intake.takeRecord(record)) return;
    if (record.kind === 'join') return this.#join(record);
    if (!('player' in record)) return hall.context.refuse('unexpected');
    const member = this.#members.get(record.player);
    if (member || record.player === '') {
      if (record.kind === 'chat') hall.chat(member, record.text, false);
      else if (record.kind === 'broadcast') hall.broadcast(member, record.event, false);
    }
    if (!member) return;
    if (record.kind === 'leave') this.evict(member);
    else if (record.kind === 'offer') hall.assets.offer(member, record.hash, record.size);
    else if (record.kind === 'release') hall.assets.release(member, record.hash);
  }

  /** Lets go of whatever `records`, which are all that the node has, do not name. */
  keepOnly(records: readonly RoomRecord[]): void {
    const { assets } = this.#hall;
    const named = new Set<string>();
    for (const record of records) {
      if (record.kind === 'join') named.add(`player ${record.player}`);
      else if (record.kind === 'describe') named.add(`avatar ${record.slot} ${record.avatar}`);
      else if (record.kind === 'offer') named.add(`asset ${record.player} ${record.hash}`);
    }
    for (const [slot, { avatar }] of this.#intake.seats) {
      if (!named.has(`avatar ${slot} ${avatar.id}`)) this.#intake.remove(slot);
    }
    for (const member of this.#members.values()) {
      if (!named.has(`player ${member.id}`)) this.evict(member);
      for (const hash of assets.claims.get(member)?.keys() ?? []) {
        if (!named.has(`asset ${member.id} ${hash}`)) assets.release(member, hash);
      }
    }
  }

  kick({ id }: Member, reason: string, banMs: number): void {
    const { bans, nowMs } = this.#hall.context;
    if (banMs > 0) bans.add([id], reason, nowMs + banMs);
    this.#send(
      encodeRecord('kick', { player: id, reason, banMs: Math.min(Math.ceil(banMs), Number.MAX_SAFE_INTEGER) }),
    );
  }

  evict(member: Member): void {
    if (!this.#members.delete(member.id)) return;
    this.#intake.clear(member.id);
    this.#hall.remove(member);
  }

  identify({ avatar: id, player: peer }: RoomRecord<'describe'>): Ownership | undefined {
    const avatars = this.#members.get(peer)?.avatars;
    const owned =
      peer === HOST_PEER ? id.startsWith(`${HOST_PEER}-${this.#name}:`) : avatars && id.startsWith(`${peer}:`);
    return owned ? { id, peer, avatars } : undefined;
  }

  /** Its own node has taken the avatar, so there is nobody to tell. It is counted. */
  reject(): void {}

  askForKeyframe(slot: number): void {
    this.#send(encodeRecord('refresh', { slot, node: this.#name }));
  }

  #join({ player: id, name, attempt }: RoomRecord<'join'>): void {
    const hall = this.#hall;
    if (id === '' || id === HOST_PEER) return hall.context.refuse('malformed');
    if (!hall.makeWay(id, attempt) || hall.closed || hall.members.size >= MAX_PLAYERS) return;
    const member = new Member(hall.room, this, { id, name, attempt });
    this.#members.set(id, member);
    hall.add(member);
    hall.announce(member);
  }
}
