import { dismissal } from '../../hosted/index.js';
import type { Member } from '../room/member.js';
import type { HostRoom } from '../room/room.js';
import type { Services } from '../services.js';
import { BanList } from './ban-list.js';
import type { Sessions } from './sessions.js';

/** Sends this node's players away, and keeps the bans. */
export class Moderator {
  readonly bans: BanList;
  readonly #services: Services;
  readonly #rooms: ReadonlyMap<string, HostRoom>;
  readonly #sessions: Sessions;

  constructor(services: Services, rooms: ReadonlyMap<string, HostRoom>, sessions: Sessions) {
    this.bans = new BanList(services.settings.limits.bans);
    this.#services = services;
    this.#rooms = rooms;
    this.#sessions = sessions;
  }

  /** Bans them too, unless `banMs` is 0. */
  kick(member: Member, reason: string, banMs: number): void {
    const { faults, loop } = this.#services;
    const { id, user } = member;
    if (banMs > 0) {
      this.bans.add({ id, user }, reason, loop.nowMs + banMs);
      faults.events.emit('ban', member, reason, banMs);
    }
    this.#sessions.dismiss(id, reason, banMs > 0 ? { user } : undefined);
    const farewell = dismissal(banMs > 0 ? 'banned' : 'kicked', reason);
    member.route.evict(member, farewell);
    // Their room may have closed and opened again since, and a ban is for all of a user's sessions.
    const isMeant = (other: Member): boolean =>
      other.id === id || (banMs > 0 && user !== undefined && other.user === user);
    for (const { members } of this.#rooms.values()) {
      for (const other of members.values()) if (other.lanes && isMeant(other)) other.route.evict(other, farewell);
    }
  }
}
