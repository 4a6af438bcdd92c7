import type { Host, RelayPlayer } from '../relay/index.js';
import { isLoopback } from './addresses.js';
import type { Ban, BanList, BanTarget } from './bans.js';
import type { Log } from './log.js';
import type { NatsBus } from './nats-bus.js';
import type { ClientInfo } from './options.js';

/** What one relay tells the others. */
type Order = { readonly ban: Ban } | { readonly unban: BanTarget };

/** Kicks and bans, by account and by address, here and on every relay on the bus. */
export class Moderation {
  readonly #host: Host<ClientInfo>;
  readonly #bans: BanList;
  readonly #bus: NatsBus | undefined;
  readonly #log: Log;

  constructor(host: Host<ClientInfo>, bans: BanList, bus: NatsBus | undefined, log: Log) {
    this.#host = host;
    this.#bans = bans;
    this.#bus = bus;
    this.#log = log;
    bus?.onNotice((order) => this.#obey(order as Order));
    // Afterwards, so that the player leaves as the host's ban has it, and not by our kick.
    host.on('ban', ({ user, context }, reason, durationMs) => {
      queueMicrotask(() => this.#extend(user, context?.address, { reason, durationMs }));
    });
  }

  /** The players on this node. */
  get players(): RelayPlayer<ClientInfo>[] {
    const all = [...this.#host.rooms.values()].flatMap((room) => [...room.players.values()]);
    return all.filter((player) => player.connection);
  }

  ban(ban: Ban): void {
    this.#give({ ban });
  }

  unban(target: BanTarget): void {
    this.#give({ unban: target });
  }

  /** A player with no account gets a new id by reloading the page, so their address is banned as well. */
  #extend(user: string | undefined, address: string | undefined, terms: Ban): void {
    if (user) this.ban({ ...terms, user });
    else if (address && address !== 'unknown' && !isLoopback(address)) this.ban({ ...terms, address });
  }

  #give(order: Order): void {
    this.#obey(order);
    this.#bus?.notify(order);
  }

  #obey(order: Order): void {
    if ('unban' in order) {
      this.#bans.remove(order.unban);
      const { user, address } = order.unban;
      if (user !== undefined) this.#host.unban(user);
      return this.#log('info', 'unban', { user, address });
    }
    const nowMs = performance.now();
    this.#bans.add(order.ban, nowMs);
    const { user, address, reason, durationMs } = order.ban;
    this.#log('info', 'ban', { user, address, reason, durationMs });
    for (const player of this.players) {
      const ban = this.#bans.reasonFor({ user: player.user, address: player.context?.address }, nowMs);
      if (ban !== undefined) player.kick(ban);
    }
  }
}
