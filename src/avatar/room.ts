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
  /** Whether the send rate calls for a pose at `timeMs`. Ask first, so as not to capture a pose that is not needed. */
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
  /** Replaces the JSON that travels with the avatar. */
  setMeta(meta: Meta): void;
  /** Fires `event` on other screens when they show the pose of `timeMs`. `roomTimeMs` is as in `send`. */
  emit(name: string, data: Json | undefined, timeMs: number, roomTimeMs?: number): void;
  /** Stops sending the avatar, and removes it from other screens. */
  unpublish(): void;
}

/** How an avatar is arriving. */
export interface AvatarStats {
  /** The playout delay: how long a pose waits between its usual arrival and being shown. */
  readonly delayMs: number;
  /**
   * How old the pose on screen is, from its capture to its display. It is undefined in a broadcast room, which measures
   * no round trips, and for about the first second on a relay.
   */
  readonly ageMs?: number | undefined;
  /** The recent share of poses that were lost, 0 to 1. */
  readonly loss: number;
  /** Bytes received for this avatar in all. */
  readonly bytes: number;
  /** The rate at which its bytes have lately arrived. */
  readonly bytesPerSecond: number;
}

/**
 * What to show for an avatar now: `from` blended towards `to` by `amount`. The two are left for the caller to blend,
 * so that it can write straight into its bones. The object and its poses are reused by the next `sample`.
 */
export interface Sample {
  /** The pose to blend from. */
  readonly from: Pose;
  /** The pose to blend towards. */
  readonly to: Pose;
  /** How far to blend: 0 to 1, or above 1 while extrapolating. */
  readonly amount: number;
  /**
   * What `from` is relative to. While the parent does not change, this is the same object as `toParent`. When the two
   * differ, blend in world space.
   */
  readonly fromParent: Parent;
  /** What `to` is relative to. */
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
  /** Its id, which is also its key in `room.avatars`. */
  readonly id: string;
  /** The id of the player who sends it. */
  readonly peer: string;
  /** The JSON that its sender gave to `publish` or `setMeta`. */
  readonly meta: Meta;
  /** The rig of the poses that `sample` gives. Avatars with the same skeleton share one. */
  readonly rig: Rig;
  /** Its delay, loss and bytes. */
  readonly stats: AvatarStats;
  /** Fixes this avatar's playout delay, or lets it adapt again with undefined. */
  setDelay(delayMs: number | undefined): void;
  /** Advances playout to `nowMs`, fires the events that fall due, and says what to show. */
  sample(nowMs: number): Sample;
}

/** One pose as it was sent or arrived, before any buffering. `pose` is valid only during the call. */
export interface PoseRecord {
  /** The avatar's id. */
  readonly id: string;
  /** The id of the player who sent it. */
  readonly peer: string;
  /** Whether this player sent it. */
  readonly local: boolean;
  /** The skeleton that the pose is of. */
  readonly rig: Rig;
  /** The avatar's meta at that moment. */
  readonly meta: Meta;
  /** The pose that receivers rebuild. */
  readonly pose: Pose;
  /** Its moment, mapped to this room's clock. */
  readonly timeMs: number;
  /** What the pose is relative to. */
  readonly parent: Parent;
  /** Whether the avatar enters the room with this pose. */
  readonly first: boolean;
  /** Whether the avatar jumps to this pose, with nothing shown in between. */
  readonly teleported: boolean;
  /**
   * True when the avatar has stopped moving. This pose then holds until one send interval before the next pose that is
   * not still.
   */
  readonly still: boolean;
  /**
   * Only for this player's own poses. `source` is the pose that the game gave, and `bytes` and `keyframe` describe the
   * packet that it became. `bytes` is 0 when no packet was needed, because only the avatar's clips have played on.
   */
  readonly sent?: { readonly source: Pose; readonly bytes: number; readonly keyframe: boolean };
}

/** One emitted event as it was sent or arrived, before its moment is shown. */
export interface EmitRecord {
  /** The id of the avatar that emitted it. */
  readonly id: string;
  /** The id of the player who sent it. */
  readonly peer: string;
  /** Whether this player sent it. */
  readonly local: boolean;
  /** The name that was given to `emit`. */
  readonly name: string;
  /** The data that was given to `emit`. */
  readonly data: Json | undefined;
  /** Its moment, on the same clock as that of a `PoseRecord`. */
  readonly timeMs: number;
}

/** Something that went wrong outside the caller's control. Each cause is reported once. */
export interface RoomError extends Error {
  /** A fixed word for the cause, such as `wrong-version`. The message gives the details. */
  readonly code: string;
}

/** What every room reports. */
export interface RoomEvents {
  /** Another player's avatar has arrived. */
  join: [avatar: RemoteAvatar];
  /** Another player's avatar has gone. */
  leave: [avatar: RemoteAvatar];
  /** An avatar has new meta, or a new skeleton. */
  change: [avatar: RemoteAvatar, what: 'meta' | 'rig'];
  /** The sender called `emit`, and the pose of that moment is being shown. */
  event: [avatar: RemoteAvatar, name: string, data: Json | undefined];
  /** Every pose, local ones too, for recorders. It costs nothing while nobody listens. */
  pose: [record: PoseRecord];
  /** Every emitted event, local ones too, for recorders. */
  emit: [record: EmitRecord];
  /** One of this player's own avatars has gone. */
  unpublish: [id: string];
  /** Something went wrong, and `error.code` says what. */
  error: [error: RoomError];
}

export type { Traffic };

/**
 * Why poses are being left out.
 * - `link`: the link carries less than the poses need.
 * - `stall`: nothing is getting through the link just now.
 * - `socket`: the game's `canSend` returns false.
 * - `limit`: the host allows no more.
 * - `strain`: the host is too busy.
 */
export type HoldReason = 'link' | 'stall' | 'socket' | 'limit' | 'strain';

/** Whether poses are being sent as the game asked. Each field is undefined while they are. */
export interface PoseFlow {
  /** Why some of this player's poses have lately been left out. */
  readonly up: HoldReason | undefined;
  /** Why the host is leaving out some of the poses of other players. */
  readonly down: HoldReason | undefined;
  /**
   * Why poses are sent in the larger form that survives loss: `chosen` if the game asked for it, and `loss` if a
   * receiver has reported missing poses.
   */
  readonly lossy: 'chosen' | 'loss' | undefined;
}

/** Running totals, from which a monitor works out rates. */
export interface RoomStats {
  /** How many packets have been sent and received. */
  readonly packets: Traffic;
  /** Bytes by what they carried, such as `poses`, `rigs` or `headers`. Together they are all the bytes. */
  readonly channels: Readonly<Record<string, Traffic>>;
  /** The time that a packet and its answer take. Undefined until it has been measured. */
  readonly roundTripMs: number | undefined;
  /** How much the delay of packets varies. */
  readonly jitterMs: number;
  /** The recent share of packets lost, 0 to 1. */
  readonly loss: number;
  /** Packets and poses refused, by code. */
  readonly refused: Readonly<Record<string, number>>;
  /** Whether poses are being left out, and why. Undefined in a replay. */
  readonly flow?: PoseFlow;
}

/** How an avatar is sent. */
export interface PublishOptions extends CodecOptions {
  /** Up to 2 KiB of JSON that travels with the avatar, such as a name. */
  readonly meta?: Meta;
  /** How many poses are sent a second. 30 by default. */
  readonly rate?: number;
}

/** The avatars that a player can see, whatever carries them. All times are on one clock, the caller's. */
export interface Room {
  /** Other players' avatars, by id. */
  readonly avatars: ReadonlyMap<string, RemoteAvatar>;
  /** The room's traffic, and the state of its link. */
  readonly stats: RoomStats;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<RoomEvents>;
  /** Adds an avatar of this player's, with this skeleton. Give its poses to the result's `send`. A replay throws. */
  publish(rig: Rig, options?: PublishOptions): Publication;
  /** Sends what is queued, and runs heartbeats, requests and time-outs. Call it every frame. */
  update(nowMs: number): void;
  /** Tells the other players that this one is leaving, and removes every avatar. */
  close(): void;
}
