import type { Subscribe } from '../base/index.js';
import type { CodecOptions } from '../codec/index.js';
import type { Traffic } from '../net/index.js';
import type { Pose, Rig } from '../pose/index.js';
import type { Json, Meta, Parent } from '../recording/index.js';

export type { Json, Meta, Parent };

/** An avatar that this player sends. */
export interface Publication {
  /** The `id` that it has on other screens. */
  readonly id: string;
  /** Whether the send rate wants a pose stamped `timeMs`. Ask first, and skip the capture when it does not. */
  isDue(timeMs: number): boolean;
  /**
   * Queues the pose of `timeMs` for the next `update`. `pose` is not kept. Throws on a pose that cannot be coded.
   * `timeMs` may start anywhere, but must run at the pace of the room's clock, in slow motion too. If it is on a clock
   * of its own, `roomTimeMs` gives recorders the same moment on the room's.
   */
  send(pose: Pose, timeMs: number, parent?: Parent, roomTimeMs?: number): void;
  /** Makes the next pose a jump, with nothing shown in between. */
  teleport(): void;
  /** Swaps the skeleton, keeping the avatar's identity. */
  setRig(rig: Rig): void;
  setMeta(meta: Meta): void;
  /** Fires on other screens when they show the pose of `timeMs`. `roomTimeMs` is as in `send`. */
  emit(name: string, data: Json | undefined, timeMs: number, roomTimeMs?: number): void;
  unpublish(): void;
}

/** How an avatar is arriving. */
export interface AvatarStats {
  /** How long a pose waits between its usual arrival and being shown. */
  readonly delayMs: number;
  /**
   * How old the pose on screen is, from its capture to its display. Undefined where the room cannot know: a broadcast
   * room times no round trips, and a relay needs about a second to.
   */
  readonly ageMs?: number | undefined;
  /** The recent share of poses that were lost, 0 to 1. */
  readonly loss: number;
  /** Bytes received for this avatar in all. */
  readonly bytes: number;
  readonly bytesPerSecond: number;
}

/**
 * What to show for an avatar now: `from` blended towards `to` by `amount`. The two are left for the caller to blend,
 * so that it can write straight into its bones. The object and its poses are reused by the next `sample`.
 */
export interface Sample {
  readonly from: Pose;
  readonly to: Pose;
  /** 0 to 1, or above 1 while extrapolating. */
  readonly amount: number;
  /** What each end is relative to. An unchanged parent keeps its identity; when they differ, blend in world space. */
  readonly fromParent: Parent;
  readonly toParent: Parent;
  /** The moment shown: on the sender's clock, or in a hosted room on the host's. */
  readonly timeMs: number;
  /** True on the first sample, and on the first after a teleport. */
  readonly jumped: boolean;
  /** True when there was no data for this moment, so that it is extrapolated or held. */
  readonly starved: boolean;
}

/** Somebody else's avatar. It joins once its rig, its meta and a first pose are all here. */
export interface RemoteAvatar {
  readonly id: string;
  /** Who sends it. */
  readonly peer: string;
  readonly meta: Meta;
  /** The rig of the poses that `sample` gives. Avatars with the same skeleton share one. */
  readonly rig: Rig;
  readonly stats: AvatarStats;
  /** Pins the playout delay, or lets it adapt again with undefined. */
  setDelay(delayMs: number | undefined): void;
  /** Advances playout to `nowMs`, fires the events that fall due, and says what to show. */
  sample(nowMs: number): Sample;
}

/** One pose as it was sent or arrived, before any buffering. `pose` is valid only during the call. */
export interface PoseRecord {
  readonly id: string;
  readonly peer: string;
  /** Whether this player sent it. */
  readonly local: boolean;
  readonly rig: Rig;
  readonly meta: Meta;
  /** The pose that receivers rebuild. */
  readonly pose: Pose;
  /** Its moment, mapped to this room's clock. */
  readonly timeMs: number;
  readonly parent: Parent;
  /** Whether the avatar enters the room with this pose. */
  readonly first: boolean;
  readonly teleported: boolean;
  /** The pose has stopped changing. It holds until one send interval before the next pose that is not still. */
  readonly still: boolean;
  /** For a local pose: what the game gave, and the codec's packet for it, which has 0 bytes while clips run on. */
  readonly sent?: { readonly source: Pose; readonly bytes: number; readonly keyframe: boolean };
}

/** One emitted event as it was sent or arrived, before its moment is shown. */
export interface EmitRecord {
  /** The avatar's. */
  readonly id: string;
  readonly peer: string;
  readonly local: boolean;
  readonly name: string;
  readonly data: Json | undefined;
  /** Its moment, on the same clock as that of a `PoseRecord`. */
  readonly timeMs: number;
}

/** Something that went wrong outside the caller's control. Each cause is reported once. */
export interface RoomError extends Error {
  readonly code: string;
}

export interface RoomEvents {
  join: [avatar: RemoteAvatar];
  leave: [avatar: RemoteAvatar];
  change: [avatar: RemoteAvatar, what: 'meta' | 'rig'];
  event: [avatar: RemoteAvatar, name: string, data: Json | undefined];
  /** Every pose, local ones too, for recorders. It costs nothing while nobody listens. */
  pose: [record: PoseRecord];
  /** Every emitted event, local ones too, for recorders. */
  emit: [record: EmitRecord];
  /** One of this player's own avatars has gone. */
  unpublish: [id: string];
  error: [error: RoomError];
}

export type { Traffic };

/**
 * Why poses are being left out. `link`: it carries less than they need. `stall`: nothing gets through it just now.
 * `socket`: the game's `canSend` says no. `limit`: the host allows no more. `strain`: the host is too busy.
 */
export type HoldReason = 'link' | 'stall' | 'socket' | 'limit' | 'strain';

/** Whether poses flow as the game asked. Each field is undefined while they do. */
export interface PoseFlow {
  /** Why this player's poses have lately been held back, and why a host holds back those of others. */
  readonly up: HoldReason | undefined;
  readonly down: HoldReason | undefined;
  /** Why poses are sent in the larger form that survives loss: it was `chosen`, or a receiver has told of `loss`. */
  readonly lossy: 'chosen' | 'loss' | undefined;
}

/** Running totals, from which a monitor works out rates. */
export interface RoomStats {
  readonly packets: Traffic;
  /** Bytes by what they carried, such as `poses`, `rigs` or `headers`. Together they are all the bytes. */
  readonly channels: Readonly<Record<string, Traffic>>;
  /** Undefined until measured. */
  readonly roundTripMs: number | undefined;
  readonly jitterMs: number;
  /** The recent share of packets lost, 0 to 1. */
  readonly loss: number;
  /** Packets and poses refused, by code. */
  readonly refused: Readonly<Record<string, number>>;
  /** Undefined in a replay. */
  readonly flow?: PoseFlow;
}

/** How an avatar is sent. */
export interface PublishOptions extends CodecOptions {
  readonly meta?: Meta;
  /** Poses a second. 30 by default. */
  readonly rate?: number;
}

/** The avatars that a player can see, whatever carries them. All times are on one clock, the caller's. */
export interface Room {
  readonly avatars: ReadonlyMap<string, RemoteAvatar>;
  readonly stats: RoomStats;
  readonly on: Subscribe<RoomEvents>;
  publish(rig: Rig, options?: PublishOptions): Publication;
  /** Sends what is queued, and runs heartbeats, requests and time-outs. Call it every frame. */
  update(nowMs: number): void;
  /** Says goodbye, and lets every avatar leave. */
  close(): void;
}
