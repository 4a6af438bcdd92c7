import { checkNumber, describe } from '../base/index.js';
import { checkTextSize, TEXT_BYTES } from '../room/index.js';
import { canonicalAddress } from './addresses.js';

/** Whom a ban keeps out: an account, an address, or either of the two. */
export interface BanTarget {
  /** The `sub` of a join token, or the `user` that `admit` gave. */
  readonly user?: string;
  /** An IP address. */
  readonly address?: string;
}

/** How to ban. */
export interface Ban extends BanTarget {
  /** What the player is told, in up to 256 bytes, now and at each attempt to join. */
  readonly reason?: string;
  /** Without it, the ban lasts for as long as the relay runs. */
  readonly durationMs?: number;
}

const MAX_NAME_BYTES = 4096;

function checkedKeys(target: BanTarget): string[] {
  const { user, address } = target ?? {};
  if (user === undefined && address === undefined) throw new TypeError('give a user or an address');
  if (user !== undefined) checkTextSize('user', user, MAX_NAME_BYTES, 1);
  const canonical = address === undefined ? undefined : canonicalAddress(address);
  if (address !== undefined && !canonical)
    throw new RangeError(`address must be an IP address, got ${describe(address)}`);
  return keysOf({ user, address: canonical });
}

function keysOf({ user, address }: BanTarget): string[] {
  return [...(user === undefined ? [] : [`user ${user}`]), ...(address ? [`address ${address}`] : [])];
}

/** Who may not join, and until when. One ban too many lifts the oldest, as in the host. */
export class BanList {
  readonly #bans = new Map<string, { readonly reason: string; readonly untilMs: number }>();
  readonly #maxBans: number;

  constructor(maxBans: number) {
    this.#maxBans = maxBans;
  }

  add(ban: Ban, nowMs: number): void {
    const keys = checkedKeys(ban);
    const reason = checkTextSize('reason', ban.reason ?? 'you are banned', TEXT_BYTES.reason);
    const untilMs = nowMs + checkNumber('durationMs', ban.durationMs ?? Infinity, 0, Infinity);
    for (const key of keys) {
      this.#bans.delete(key);
      this.#bans.set(key, { reason, untilMs });
      if (this.#bans.size > this.#maxBans) this.#bans.delete(this.#bans.keys().next().value!);
    }
  }

  remove(target: BanTarget): void {
    for (const key of checkedKeys(target)) this.#bans.delete(key);
  }

  /** Why `target` is banned; undefined when it is not. Its address must be canonical. */
  reasonFor(target: BanTarget, nowMs: number): string | undefined {
    const bans = keysOf(target).map((key) => this.#bans.get(key));
    return bans.find((ban) => ban && nowMs < ban.untilMs)?.reason;
  }
}
