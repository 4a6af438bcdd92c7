import type { AvatarIdentity } from '../../avatar/index.js';
import {
  avatarIdOf,
  countMessages,
  type Disconnection,
  encodeRecord,
  RESOURCE_BACKLOG_BYTES,
  type RoomLanes,
  type RoomRecord,
} from '../../hosted/index.js';
import type { RelayAvatar, RelayPlayer } from '../api.js';
import { PlayerInterest } from '../fan-out/interest.js';
import type { Strain } from '../fan-out/strain.js';
import { type FanOut, Viewer } from '../fan-out/viewer.js';
import { AskedResources } from '../room/asked-resources.js';
import { AvatarIntake, type AvatarSource, type Rejection } from '../room/avatar-intake.js';
import { type Identity, Member, type MemberRoute } from '../room/member.js';
import type { HostRoom, Recipient } from '../room/room.js';
import { LagGauge } from './lag-gauge.js';
import type { Moderator } from './moderator.js';
import { playerConnection } from './player-connection.js';
import { PlayerQuota } from './player-quota.js';
import { PlayerSpeech } from './player-speech.js';
import { PlayerView } from './player-view.js';
import type { Session } from './session.js';

/** What a round does for a player beside their poses is done this often, and in the round after any record of theirs. */
const CHORES_MS = 125;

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
  readonly connection: RelayPlayer['connection'];
  /** Undefined for a client of level 1. */
  readonly session: Session | undefined;
  readonly member: Member;
  readonly quota: PlayerQuota;
  readonly intake: AvatarIntake;
  readonly viewer: Viewer;
  readonly #link: PlayerLink;
  readonly #moderator: Moderator;
  readonly #asked: AskedResources;
  readonly #speech: PlayerSpeech;
  readonly #view: PlayerView;
  readonly #lag = new LagGauge();
  #choresAtMs = -Infinity;

  constructor(
    { fanOut, strain, moderator }: PlayerHost,
    room: HostRoom,
    link: PlayerLink,
    identity: Identity,
    session: Session | undefined,
  ) {
    const { services, table } = room;
    const { bytesPerSecond, relevance } = services.settings;
    const { lanes } = link;
    this.room = room;
    this.lanes = lanes;
    this.session = session;
    this.connection = session ? playerConnection(lanes.connection, session, room.listeners) : lanes.connection;
    this.#link = link;
    this.#moderator = moderator;
    this.#asked = new AskedResources(room.library);
    const member = (this.member = new Member(room.handle, this, identity));
    this.quota = new PlayerQuota(services, member.avatars, (notice) =>
      lanes.sendRecord(encodeRecord('notice', notice)),
    );
    this.#speech = new PlayerSpeech(room, member, this.quota);
    this.#view = new PlayerView(services, member);
    this.intake = new AvatarIntake(room, this);
    const interest = new PlayerInterest({ ...services, strain }, table, member);
    if (member.level > 1) interest.onHold = (code) => lanes.sendRecord(encodeRecord('thinned', { code }));
    this.viewer = new Viewer(fanOut, table, lanes, interest, bytesPerSecond);
    room.authority?.attach(lanes.connection, {
      flush: false,
      relevance: relevance && ((entity) => relevance(member, entity)),
    });
    if (session) countMessages(lanes.connection, services.settings.messages, () => this.#count(true));
    room.localPlayers.add(this);
    room.add(member);
    if (session) room.sessions.attach(session, member);
  }

  /** Takes all that is theirs out of the room. */
  leave(disconnection: Disconnection): void {
    const { room } = this;
    if (this.session) room.sessions.detach(this.session, disconnection);
    room.localPlayers.delete(this);
    room.table.watchers.delete(this.viewer);
    this.intake.receiver.clear();
    room.remove(this.member);
  }

  sendRound(nowMs: number): void {
    if (nowMs >= this.#choresAtMs) this.#doChores(nowMs);
    this.viewer.sendRound(nowMs);
    this.lanes.connection.flush(nowMs);
  }

  takeRecord(record: RoomRecord, nowMs: number): void {
    const { room, member } = this;
    this.#choresAtMs = -Infinity;
    if (this.intake.receiver.takeRecord(record, nowMs)) return;
    switch (record.kind) {
      case 'refresh':
        return this.viewer.restart(record.slot);
      case 'askResource':
        this.#asked.add(record.hash);
        return this.#sendResources();
      case 'chat':
      case 'tell':
      case 'rename':
        return this.#count(this.#speech.take(record));
      case 'ack':
        return this.session?.confirm(record.number);
      case 'viewpoint':
      case 'focus':
        return this.#view.take(record);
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

  /** Counts a parcel, which the next round then acknowledges. */
  #count(isPassedOn: boolean): void {
    this.session?.count(isPassedOn);
    this.#choresAtMs = -Infinity;
  }

  #doChores(nowMs: number): void {
    this.intake.update(nowMs);
    const lagMs = this.#lag.read(this.lanes.connection.roundTripMs, nowMs);
    if (lagMs !== undefined) this.room.lags.note(this.member, lagMs);
    this.session?.acknowledge();
    this.#view.update();
    if (!this.#asked.isEmpty) this.#sendResources();
    this.#choresAtMs = this.#asked.isEmpty ? nowMs + CHORES_MS : nowMs;
  }

  #sendResources(): void {
    this.#asked.sendTo(this.sendRecord, () => this.lanes.queuedRecordBytes < RESOURCE_BACKLOG_BYTES);
  }
}
