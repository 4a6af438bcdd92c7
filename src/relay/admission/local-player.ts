import type { AvatarIdentity } from '../../avatar/index.js';
import { checkText } from '../../bits/index.js';
import {
  avatarIdOf,
  type Disconnection,
  encodeRecord,
  RESOURCE_BACKLOG_BYTES,
  type RoomLanes,
  type RoomRecord,
  TEXT_BYTES,
} from '../../hosted/index.js';
import type { RelayAvatar } from '../api.js';
import { PlayerInterest } from '../fan-out/interest.js';
import type { Strain } from '../fan-out/strain.js';
import { type FanOut, Viewer } from '../fan-out/viewer.js';
import { AskedResources } from '../room/asked-resources.js';
import { AvatarIntake, type AvatarSource, type Rejection } from '../room/avatar-intake.js';
import { type Identity, Member, type MemberRoute } from '../room/member.js';
import type { HostRoom, Recipient } from '../room/room.js';
import type { Moderator } from './moderator.js';
import { PlayerQuota } from './player-quota.js';

/** What a player needs of their link. */
export interface PlayerLink {
  readonly lanes: RoomLanes;
  dismiss(disconnection: Disconnection): void;
}

/** What a player needs of the host, beside their room. */
export interface PlayerHost {
  readonly fanOut: FanOut;
  readonly strain: Strain;
  readonly moderator: Moderator;
}

/** A player on this node: it passes what they send to their room, and sends them each round. */
export class LocalPlayer implements Recipient, MemberRoute, AvatarSource {
  readonly local = true;
  readonly room: HostRoom;
  readonly lanes: RoomLanes;
  readonly member: Member;
  readonly quota: PlayerQuota;
  readonly intake: AvatarIntake;
  readonly viewer: Viewer;
  readonly #link: PlayerLink;
  readonly #moderator: Moderator;
  readonly #asked: AskedResources;

  constructor({ fanOut, strain, moderator }: PlayerHost, room: HostRoom, link: PlayerLink, identity: Identity) {
    const { services, table } = room;
    const { bytesPerSecond, relevance } = services.settings;
    const { lanes } = link;
    this.room = room;
    this.lanes = lanes;
    this.#link = link;
    this.#moderator = moderator;
    this.#asked = new AskedResources(room.library);
    const member = (this.member = new Member(room.handle, this, identity));
    this.quota = new PlayerQuota(services, member.avatars, (notice) =>
      lanes.sendRecord(encodeRecord('notice', notice)),
    );
    this.intake = new AvatarIntake(room, this);
    const interest = new PlayerInterest({ ...services, strain }, table, member);
    if (member.level > 1) interest.onHold = (code) => lanes.sendRecord(encodeRecord('thinned', { code }));
    this.viewer = new Viewer(fanOut, table, lanes, interest, bytesPerSecond);
    room.authority?.attach(lanes.connection, {
      flush: false,
      relevance: relevance && ((entity) => relevance(member, entity)),
    });
    room.localPlayers.add(this);
    room.add(member);
  }

  /** Takes all that is theirs out of the room. */
  leave(): void {
    const { room } = this;
    room.localPlayers.delete(this);
    room.table.watchers.delete(this.viewer);
    this.intake.receiver.clear();
    room.remove(this.member);
  }

  sendRound(nowMs: number, tick: boolean): void {
    if (tick) this.intake.update(nowMs);
    if (!this.#asked.isEmpty) this.#sendResources();
    this.viewer.sendRound(nowMs);
    this.lanes.connection.flush(nowMs);
  }

  takeRecord(record: RoomRecord, nowMs: number): void {
    const { room, member } = this;
    if (this.intake.receiver.takeRecord(record, nowMs)) return;
    switch (record.kind) {
      case 'refresh':
        return this.viewer.restart(record.slot);
      case 'askResource':
        this.#asked.add(record.hash);
        return this.#sendResources();
      case 'chat':
        return this.#chat(record.text);
      case 'broadcast':
        return this.quota.may('event') ? room.broadcast(member, record.event, true) : undefined;
      case 'offer':
        return room.assets.offer(member, record.hash, record.size);
      case 'release':
        return room.assets.release(member, record.hash);
      case 'fetch':
        return room.assets.fetch(member, record.hash, nowMs);
      default:
        return room.services.counters.refuse('unexpected');
    }
  }

  kick(member: Member, reason: string, banMs: number): void {
    this.#moderator.kick(member, reason, banMs);
  }

  evict(_member: Member, disconnection: Disconnection): void {
    this.#link.dismiss(disconnection);
  }

  identify({ slot }: RoomRecord<'describe'>): AvatarIdentity {
    return { id: avatarIdOf(this.member.id, slot), peer: this.member.id };
  }

  avatarsOf(): Set<RelayAvatar> {
    return this.member.avatars;
  }

  reject(slot: number, rejection: Rejection): void {
    this.lanes.sendRecord(encodeRecord('reject', { slot, ...rejection }));
  }

  readonly sendRecord = (record: Uint8Array): void => this.lanes.sendRecord(record);

  #sendResources(): void {
    this.#asked.sendTo(this.sendRecord, () => this.lanes.queuedRecordBytes < RESOURCE_BACKLOG_BYTES);
  }

  #chat(said: string): void {
    const { room, member } = this;
    if (!this.quota.may('chat')) return;
    const { filterChat = () => said } = room.services.settings;
    const text = room.services.faults.attempt(() => {
      const filtered = filterChat(member, said);
      return filtered === undefined ? undefined : checkText('the result of filterChat', filtered, TEXT_BYTES.chat);
    });
    if (text !== undefined && room.members.get(member.id) === member) room.chat(member, text, true);
  }
}
