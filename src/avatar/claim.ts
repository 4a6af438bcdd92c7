// A prop is an avatar whose sender can change. Whoever wants one publishes an avatar that carries a claim on it.

import type { ByteReader, ByteWriter } from '../bits/index.js';
import { ROOM_LIMITS } from './limits.js';

/** Riders and recordings know a prop by one id, whoever sends it: this prefix and then its name. */
const PREFIX = 'prop:';
const FLAGS = ['weak', 'locked', 'vacant', 'removed'] as const;

/** No honest room gets near it: a thousand claims a second would take thousands of years. */
export const MAX_CLAIM_COUNT = 2 ** 48;

/** One player's claim on one prop. */
export interface Claim {
  readonly prop: string;
  /** Higher than that of any claim on the prop that the player had heard of. */
  readonly count: number;
  /** Made only because the prop seemed to have no owner. It gives way to an owner that turns out to be there. */
  readonly weak: boolean;
  /** Nobody else may claim it. */
  readonly locked: boolean;
  /** Its owner has stopped moving it, as in a hidden tab, and wants somebody to take over. */
  readonly vacant: boolean;
  /** The prop is gone. */
  readonly removed: boolean;
}

/** A claim, and the id of the avatar that carries it, which begins with its peer's. */
export interface Bid {
  readonly id: string;
  readonly claim: Claim;
}

/** The one rule of ownership: the higher count wins, then a claim that is not weak, and then the higher id. */
export function beats(bid: Bid, other: Bid | undefined): boolean {
  if (!other) return true;
  const lead = bid.claim.count - other.claim.count || Number(other.claim.weak) - Number(bid.claim.weak);
  return lead === 0 ? bid.id > other.id : lead > 0;
}

/** The bid that beats all the others. */
export function winnerOf<T extends Bid>(bids: Iterable<T>): T | undefined {
  let winner: T | undefined;
  for (const bid of bids) if (beats(bid, winner)) winner = bid;
  return winner;
}

export const avatarIdOfProp = (name: string): string => PREFIX + name;

/** The name of the prop that an avatar's id stands for, if it stands for one. */
export const propOfAvatarId = (id: string): string | undefined =>
  id.startsWith(PREFIX) ? id.slice(PREFIX.length) : undefined;

export function writeClaim(out: ByteWriter, claim: Claim): void {
  const flags = FLAGS.reduce((bits, flag, bit) => bits | (Number(claim[flag]) << bit), 0);
  out.text(claim.prop).varint(claim.count).u8(flags);
}

export function readClaim(reader: ByteReader): Claim {
  const prop = reader.text(ROOM_LIMITS.propIdBytes);
  const count = reader.varint(MAX_CLAIM_COUNT);
  const flags = reader.u8();
  if (prop === '' || flags >> FLAGS.length) reader.fail();
  const [weak = false, locked = false, vacant = false, removed = false] = FLAGS.map((_, bit) => !!((flags >> bit) & 1));
  return { prop, count, weak, locked, vacant, removed };
}
