import { checkNumber, checkOptionNames, describe, type OptionNames } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { TEXT_BYTES } from '../hosted/index.js';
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

const BAN_OPTIONS: OptionNames<Ban> = { user: true, address: true, reason: true, durationMs: true };
const MAX_USER_BYTES = 4096;

function checkTarget({ user, address }: BanTarget): BanTarget {
  if (user === undefined && address === undefined) throw new TypeError('give a user or an address');
  if (user !== undefined) checkText('user', user, MAX_USER_BYTES, 1);
  if (address === undefined) return { user };
  const canonical = canonicalAddress(address);
  if (canonical) return { user, address: canonical };
  throw new RangeError(`address must be an IP address, got ${describe(address)}`);
}

/** The ban with its address made canonical. Throws on one that is unsound. */
export function checkBan(ban: Ban): Ban {
  const { reason, durationMs } = checkOptionNames('ban', ban, BAN_OPTIONS);
  return {
    ...checkTarget(ban),
    reason: checkText('reason', reason ?? 'you are banned', TEXT_BYTES.reason),
    durationMs: checkNumber('durationMs', durationMs ?? Infinity, 0, Infinity),
  };
}

/** As `checkBan`. It takes a whole ban too, so that the object that gave one can lift it. */
export function checkUnban(target: Ban): BanTarget {
  return checkTarget(checkOptionNames('unban', target, BAN_OPTIONS));
}
