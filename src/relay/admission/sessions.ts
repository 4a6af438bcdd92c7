import { attemptOf, type Disconnection, type Parcel } from '../../hosted/index.js';
import type { Member } from '../room/member.js';
import type { Services } from '../services.js';
import { BanList } from './ban-list.js';
import { Session, type SessionKeeper } from './session.js';

const NONE: ReadonlyMap<string, Session> = /* @__PURE__ */ new Map();

/** Every session on a host, by room and player. They outlast a room that closes because it is empty. */
export class Sessions implements SessionKeeper {
  readonly total: { resumeBytes: number };
  readonly #services: Services;
  readonly #report: (member: Member, parcel: Parcel) => void;
  readonly #rooms = new Map<string, Map<string, Session>>();
  /** When each session without a connection ends, the soonest first. */
  readonly #away = new Map<Session, number>();
  /** A client whose link was down has not heard that it was kicked, and comes back. */
  readonly #kicks: BanList;
  /** They are reported at the next update, where a listener that sends again cuts into nothing. */
  #losses: [Session, Parcel][] = [];

  /** `report` hears of each parcel that `member` may never get. */
  constructor(services: Services, report: (member: Member, parcel: Parcel) => void) {
    this.#services = services;
    this.#report = report;
    this.total = services.counters;
    this.#kicks = new BanList(services.settings.limits.bans);
  }

  get awayCount(): number {
    return this.#away.size;
  }

  /** By player. */
  in(room: string): ReadonlyMap<string, Session> {
    return this.#rooms.get(room) ?? NONE;
  }

  /** The session that this player left, if they are still the same `user`, or else a new one. */
  find(room: string, id: string, user: string | undefined): Session {
    const session = this.in(room).get(id);
    if (session && session.member.user === user) return session;
    if (session) this.end(session);
    return new Session(this);
  }

  /** Why a client that is connecting again was kicked, if it lately was. */
  findKick(id: string, attempt: number): string | undefined {
    return attempt > attemptOf(1) ? this.#kicks.find({ id }, this.#services.loop.nowMs) : undefined;
  }

  attach(session: Session, member: Member): void {
    const { name } = member.room;
    this.#rooms.set(name, (this.#rooms.get(name) ?? new Map<string, Session>()).set(member.id, session));
    this.#away.delete(session);
    session.attach(member);
  }

  /** Keeps the session if its player may come back. */
  detach(session: Session, { code, retry }: Disconnection): void {
    const { settings, loop } = this.#services;
    session.detach();
    if (session.isEnded || (!retry && code !== 'replaced')) this.end(session);
    else this.#away.set(session, loop.nowMs + settings.limits.resumeMs);
  }

  /** Ends the sessions of a player who is kicked, or banned with their `user`, in every room. */
  dismiss(id: string, reason: string, ban?: { readonly user?: string }): void {
    const { settings, loop } = this.#services;
    if (!ban) this.#kicks.add({ id }, reason, loop.nowMs + settings.limits.resumeMs);
    for (const session of this.#away.keys()) {
      const { member } = session;
      if (member.id === id || (ban?.user !== undefined && member.user === ban.user)) this.end(session);
    }
  }

  end(session: Session): void {
    const { room, id } = session.member;
    const sessions = this.#rooms.get(room.name);
    if (sessions?.get(id) === session) sessions.delete(id);
    if (sessions?.size === 0) this.#rooms.delete(room.name);
    this.#away.delete(session);
    session.end();
  }

  trim(session: Session): void {
    const { resumeBytesPerPlayer, resumeBytesPerHost } = this.#services.settings.limits;
    if (session.queue.bytes > resumeBytesPerPlayer) session.shrink(resumeBytesPerPlayer);
    while (this.total.resumeBytes > resumeBytesPerHost) {
      // Whoever holds the most gives way, so that players who acknowledge nothing cost the others nothing.
      let largest = session;
      for (const sessions of this.#rooms.values()) {
        for (const other of sessions.values()) if (other.queue.bytes > largest.queue.bytes) largest = other;
      }
      if (largest.queue.bytes === 0) return;
      largest.shrink(largest.queue.bytes / 2);
    }
  }

  onLost(session: Session, parcel: Parcel): void {
    this.#losses.push([session, parcel]);
  }

  /** Ends the sessions that have waited too long by `nowMs`, and reports what has been lost. */
  update(nowMs: number): void {
    for (const [session, untilMs] of this.#away) {
      if (nowMs < untilMs && this.#away.size <= this.#services.settings.limits.awayPlayers) break;
      this.end(session);
    }
    for (const [{ member }, parcel] of this.#losses.splice(0)) this.#report(member, parcel);
  }
}
