import { BanList, evictBanned, type Host, type RelayPlayer } from '../relay/index.js';
import { isRemote } from './addresses.js';
import { type Ban, type BanTarget, checkBan, checkUnban, keysOf } from './bans.js';
import type { Log } from './log.js';
import type { NatsBus } from './nats-bus.js';
import type { ClientInfo } from './options.js';

/** What one relay tells the others. */
type Order = { readonly ban: Ban } | { readonly unban: BanTarget };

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
    this.#bans = new BanList(host.limits.bans);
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
    const reasons = keysOf(target).map((key) => this.#bans.find(key, performance.now()));
    return reasons.find((reason) => reason !== undefined);
  }

  /** A player with no account gets a new id by reloading the page, so their address is banned as well. */
  #extend(user: string | undefined, address: string | undefined, terms: Ban): void {
    if (user) this.#give({ ban: { ...terms, user } });
    else if (address && isRemote(address)) this.#give({ ban: { ...terms, address } });
  }

  #give(order: Order): void {
    this.#obey(order);
    this.#bus?.notify(order);
  }

  #obey(order: Order): void {
    if ('unban' in order) {
      for (const key of keysOf(order.unban)) this.#bans.lift(key);
      const { user, address } = order.unban;
      if (user !== undefined) this.#host.unban(user);
      return this.#log('info', 'unban', { user, address });
    }
    const { user, address, reason } = order.ban;
    // A ban without end has Infinity, which JSON makes null on the bus.
    const durationMs = Number.isFinite(order.ban.durationMs) ? order.ban.durationMs : undefined;
    const untilMs = performance.now() + (durationMs ?? Infinity);
    for (const key of keysOf(order.ban)) this.#bans.add([key], reason ?? '', untilMs);
    this.#log('info', 'ban', { user, address, reason, durationMs });
    for (const player of this.players) {
      const ban = this.banOn({ user: player.user, address: player.context?.address });
      if (ban !== undefined) evictBanned(player, ban);
    }
  }
}
