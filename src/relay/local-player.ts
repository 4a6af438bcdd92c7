import { TokenBucket } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { type Rig, RIG_LIMITS } from '../pose/index.js';
import {
  avatarIdOf,
  type Disconnection,
  dismissal,
  encodeRecord,
  rigRecords,
  type RoomLanes,
  type RoomRecord,
  TEXT_BYTES,
} from '../room/index.js';
import { AvatarIntake, type Ownership, type Rejection, type Sender } from './avatar-intake.js';
import type { Attendee, Hall } from './hall.js';
import type { RelayAvatar } from './host.js';
import { PlayerInterest } from './interest.js';
import { type Identity, Member, type Seat } from './member.js';
import { Viewer } from './viewer.js';

const BURST_SECONDS = 2;
/** New rigs and new streams of poses cost far more than their bytes. Every avatar can have both, twice, at once. */
const SETUP_BURST_SECONDS = 8;
const NOTICE_MS = 1000;
/** The host's work grows with the rig, so a pose or a setup counts once for each this many bones and weights. */
const BONES_PER_TOKEN = 128;
/** Rigs wait while this much is undelivered, since a room's rigs together can be more than a connection may queue. */
const RIG_BACKLOG_BYTES = 2 ** 17;

type Action = 'pose' | 'event' | 'chat' | 'setup';

/** What a player needs of their link. */
export interface Line {
  isBackedUp(): boolean;
  dismiss(disconnection: Disconnection): void;
}

const bonesOf = (rig: Rig): number => rig.boneCount + rig.weights.length;

/** A player on this node: what they may send, and what they are sent. */
export class LocalPlayer implements Attendee, Seat, Sender {
  readonly local = true;
  readonly lanes: RoomLanes;
  readonly member: Member;
  readonly intake: AvatarIntake;
  readonly viewer: Viewer;
  readonly hall: Hall;
  readonly #line: Line;
  readonly #buckets: Record<Action, TokenBucket>;
  readonly #askedRigs = new Set<number>();
  #noticeAtMs = -Infinity;

  constructor(hall: Hall, lanes: RoomLanes, identity: Identity, line: Line) {
    const { limits, bytesPerSecond, options } = hall.context;
    this.hall = hall;
    this.lanes = lanes;
    this.#line = line;
    const member = (this.member = new Member(hall.room, this, identity));
    this.intake = new AvatarIntake(hall.table, this);
    this.viewer = new Viewer(hall.table, lanes, new PlayerInterest(hall.table, member), bytesPerSecond);
    this.#buckets = {
      pose: new TokenBucket(limits.posesPerSecond, BURST_SECONDS),
      event: new TokenBucket(limits.eventsPerSecond, BURST_SECONDS),
      chat: new TokenBucket(limits.chatsPerSecond, BURST_SECONDS),
      setup: new TokenBucket(Math.max(4, limits.avatarsPerPlayer / 2), SETUP_BURST_SECONDS),
    };
    const { relevance } = options;
    hall.authority?.attach(lanes.connection, {
      flush: false,
      relevance: relevance && ((entity) => relevance(member, entity)),
    });
    hall.attendees.add(this);
    hall.add(member);
  }

  /** Takes all that is theirs out of the room. */
  leave(): void {
    const { hall } = this;
    hall.attendees.delete(this);
    hall.table.watchers.delete(this.viewer);
    this.intake.clear();
    hall.remove(this.member);
  }

  sendRound(nowMs: number, tick: boolean): void {
    if (tick) this.intake.update(nowMs);
    if (this.#askedRigs.size > 0) this.#sendRigs();
    this.viewer.sendRound(nowMs, this.#line.isBackedUp());
    this.lanes.connection.flush(nowMs);
  }

  takeRecord(record: RoomRecord): void {
    const { hall, member } = this;
    if (this.intake.takeRecord(record)) return;
    switch (record.kind) {
      case 'refresh':
        return this.viewer.restart(record.slot);
      case 'askRig':
        if (hall.table.findRig(record.hash)) this.#askedRigs.add(record.hash);
        return this.#sendRigs();
      case 'chat':
        return this.#chat(record.text);
      case 'broadcast':
        return this.may('event') ? hall.broadcast(member, record.event, true) : undefined;
      case 'offer':
        return hall.assets.offer(member, record.hash, record.size);
      case 'release':
        return hall.assets.release(member, record.hash);
      case 'fetch':
        return hall.assets.fetch(member, record.hash);
      default:
        return hall.context.refuse('unexpected');
    }
  }

  kick(member: Member, reason: string, banMs: number): void {
    const { bans, events, halls, nowMs } = this.hall.context;
    if (banMs > 0) {
      bans.add(member.user === undefined ? [member.id] : [member.id, member.user], reason, nowMs + banMs);
      events.emit('ban', member, reason, banMs);
    }
    const farewell = dismissal(banMs > 0 ? 'banned' : 'kicked', reason);
    this.#line.dismiss(farewell);
    // Their room may have closed and opened again since, and a ban is for all of a user's sessions.
    const isBanned = ({ user }: Member): boolean => banMs > 0 && user !== undefined && user === member.user;
    for (const { members } of halls.values()) {
      for (const other of members.values()) {
        if (other.connection && (other.id === member.id || isBanned(other))) other.seat.evict(other, farewell);
      }
    }
  }

  evict(_member: Member, disconnection: Disconnection): void {
    this.#line.dismiss(disconnection);
  }

  identify({ slot }: RoomRecord<'describe'>): Ownership {
    const { id, avatars } = this.member;
    return { id: avatarIdOf(id, slot), peer: id, avatars };
  }

  may(action: Action): boolean {
    const { context } = this.hall;
    if (this.#buckets[action].take(context.nowMs)) return true;
    context.refuse('rate-limited');
    if (action === 'setup' || context.nowMs < this.#noticeAtMs) return false;
    this.#noticeAtMs = context.nowMs + NOTICE_MS;
    const reason = `the host passes on ${context.limits[`${action}sPerSecond`]} ${action}s a second, and dropped the rest`;
    this.lanes.sendRecord(encodeRecord('notice', { code: 'rate-limited', reason }));
    return false;
  }

  charge(action: Action, rig: Rig | undefined, times = 1): void {
    const bones = rig ? bonesOf(rig) : RIG_LIMITS.bones + RIG_LIMITS.weights;
    // `may` has taken the first.
    this.#buckets[action].spend(times * Math.ceil(bones / BONES_PER_TOKEN) - 1);
  }

  object(rig: Rig, replaced: RelayAvatar | undefined): Rejection | undefined {
    const { avatarsPerPlayer, bones, bonesPerPlayer } = this.hall.context.limits;
    const others = [...this.member.avatars].filter((avatar) => avatar !== replaced);
    if (others.length >= avatarsPerPlayer) {
      return { code: 'too-many-avatars', reason: `a player may have ${avatarsPerPlayer} avatars` };
    }
    if (bonesOf(rig) > bones) {
      return {
        code: 'too-many-bones',
        reason: `an avatar may have ${bones} bones and weights, and this has ${bonesOf(rig)}`,
      };
    }
    if (others.reduce((sum, avatar) => sum + bonesOf(avatar.rig), bonesOf(rig)) <= bonesPerPlayer) return undefined;
    return {
      code: 'too-many-bones',
      reason: `a player's avatars may have ${bonesPerPlayer} bones and weights together`,
    };
  }

  reject(slot: number, rejection: Rejection): void {
    this.lanes.sendRecord(encodeRecord('reject', { slot, ...rejection }));
  }

  askForKeyframe(slot: number): void {
    this.lanes.sendRecord(encodeRecord('refresh', { slot }));
  }

  #sendRigs(): void {
    for (const hash of this.#askedRigs) {
      if (this.lanes.queuedRecordBytes >= RIG_BACKLOG_BYTES) return;
      this.#askedRigs.delete(hash);
      const held = this.hall.table.findRig(hash);
      if (held) for (const record of rigRecords(hash, held.bytes)) this.lanes.sendRecord(record);
    }
  }

  #chat(said: string): void {
    const { hall, member } = this;
    if (!this.may('chat')) return;
    const { filterChat = () => said } = hall.context.options;
    const text = hall.context.attempt(() => {
      const filtered = filterChat(member, said);
      return filtered === undefined ? undefined : checkText('the result of filterChat', filtered, TEXT_BYTES.chat);
    });
    if (text !== undefined && hall.members.get(member.id) === member) hall.chat(member, text, true);
  }
}
