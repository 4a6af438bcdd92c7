import { type BanList, bansOf, evictBanned, type Host, type RelayPlayer } from '../relay/index.js';
import { isRemote } from './addresses.js';
import { type Ban, type BanTarget, checkBan, checkUnban } from './bans.js';
import type { Log } from './log.js';
import type { NatsBus } from './nats-bus.js';
import type { ClientInfo } from './options.js';

/** What one relay tells the others. */
type Order = { readonly ban: Ban } | { readonly unban: BanTarget };

/** Undefined for a ban without end. That has Infinity, which JSON makes null on the bus. */
const durationOf = ({ durationMs }: Ban): number | undefined => (Number.isFinite(durationMs) ? durationMs : undefined);

/** A player as the log and the admin routes show them. */
export function describePlayer(player: RelayPlayer<ClientInfo>): Record<string, string | undefined> {
  const { id, name, room, user, context } = player;
  return { player: id, name, room: room.name, user, address: context?.address };
}

/** Kicks and bans, by account and by address, here and on every relay on the bus. */
export class Moderation {
  readonly #host: Host<ClientInfo>;
  readonly #bans: BanList;
  readonly #bus: NatsBus | undefined;
  readonly #log: Log;

  constructor(host: Host<ClientInfo>, bus: NatsBus | undefined, log: Log) {
    this.#host = host;
    this.#bans = bansOf(host);
    this.#bus = bus;
    this.#log = log;
    bus?.onNotice((order) => this.#obey(order as Order));
    // Afterwards, so that the host has finished with its own ban.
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
    this.#give({ ban: checkBan(ban) });
  }

  unban(target: BanTarget): void {
    this.#give({ unban: checkUnban(target) });
  }

  /** Why `target` is banned; undefined when it is not. Its address must be canonical. */
  banOn(target: BanTarget): string | undefined {
    return this.#bans.find(target, performance.now());
  }

  /** A player with no account gets a new id by reloading the page, so their address is banned as well. */
  #extend(user: string | undefined, address: string | undefined, terms: Ban): void {
    if (user) {
      // The host has banned the account here already.
      this.#logBan({ ...terms, user });
      this.#bus?.notify({ ban: { ...terms, user } });
    } else if (address && isRemote(address)) this.#give({ ban: { ...terms, address } });
  }

  #logBan(ban: Ban): void {
    this.#log('info', 'ban', { user: ban.user, address: ban.address, reason: ban.reason, durationMs: durationOf(ban) });
  }

  #give(order: Order): void {
    this.#obey(order);
    this.#bus?.notify(order);
  }

  #obey(order: Order): void {
    if ('unban' in order) {
      const { user, address } = order.unban;
      this.#bans.lift({ user, address });
      return this.#log('info', 'unban', { user, address });
    }
    const { user, address, reason } = order.ban;
    const untilMs = performance.now() + (durationOf(order.ban) ?? Infinity);
    // Each on its own, so that lifting one leaves the other.
    for (const names of [{ user }, { address }]) this.#bans.add(names, reason ?? '', untilMs);
    this.#logBan(order.ban);
    for (const player of this.players) {
      const ban = this.banOn({ user: player.user, address: player.context?.address });
      if (ban !== undefined) evictBanned(player, ban);
    }
  }
}
