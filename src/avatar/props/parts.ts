// What the rule of ownership needs of the room around it.

import type { Delivery } from '../../codec/index.js';
import type { Rig } from '../../pose/index.js';
import type { Bid, Claim } from '../claim.js';
import type { Json, Meta, Publication, PublishOptions, RemoteAvatar } from '../room.js';

/** One owner's poses of a prop. */
export interface PropSource {
  readonly avatar: RemoteAvatar;
  /** Whether the owner teleported the prop as they claimed it. */
  readonly beginsWithJump?: boolean;
}

/** Another player's avatar that carries a claim. */
export interface Rival extends Bid, PropSource {
  /** The newest meta that has come, which may not be shown yet. */
  readonly newestMeta: Meta;
  /** Whether its first pose is here, and that pose's moment has come. */
  isDue(nowMs: number): boolean;
  /** Tells recorders that it is still where it was, if it is at rest. */
  restate(nowMs: number): void;
}

/** This player's avatar that carries a claim. */
export interface ClaimedPublication extends Publication {
  setClaim(claim: Claim): void;
  /** Sends its description and a keyframe again. */
  refresh(): void;
  /** Sends its pose once more, though it is at rest. */
  beat(): void;
  restate(nowMs: number): void;
}

/** How props travel in one kind of room. */
export interface PropLink {
  /** This player's own id. */
  readonly peer: string;
  /** What the link promises, which limits the options that a prop can be sent with. */
  readonly delivery: Delivery;
  /** Whether others can hear this player now. */
  readonly isOpen: boolean;
  /** Whether a host decides between claims and answers each. Such a host is called the judge. */
  readonly isJudged: boolean;
  readonly isLossy: boolean;
  /** How many other players there are. */
  readonly crowd: number;
  /** Whether this player sends as many avatars as the others will take. */
  readonly isFull?: boolean;
  /** Whether the room only plays its props, so that nobody can claim them. */
  readonly isWatched?: boolean;
  /** Why props cannot be shared here, if they cannot. */
  readonly unsupported?: string | undefined;
  publish(rig: Rig, options: PublishOptions & { readonly claim: Claim }): ClaimedPublication;
  /** Whether a rival's sender has not been heard for `SILENT_OWNER_MS`. A judge sees to that itself. */
  isSilent?(rival: Rival): boolean;
}

/** What happens to one prop. `meta` is news that its owner, another player, has changed its meta or its lock. */
export type PropNews =
  | { readonly kind: 'owner' | 'meta' | 'removed' }
  | { readonly kind: 'event'; readonly name: string; readonly data: Json | undefined };

/** An owner that is silent for this long has gone. One that is there sends a pose at least once a second. */
export const SILENT_OWNER_MS = 2500;
