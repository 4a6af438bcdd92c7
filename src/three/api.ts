import type { AnimationMixer, Camera, Object3D, Vector3 } from 'three';
import type { Subscribe } from '../base/index.js';
import type { CodecOptions } from '../codec/index.js';
import type { Rig } from '../pose/index.js';
import type { AvatarStats, BroadcastRoomOptions, Json, Meta, Room, RoomError } from '../room/index.js';

/** Nodes for posewire to leave alone: by name, each with everything below it, or as a function decides for each. */
export type Mask = readonly string[] | ((node: Object3D) => boolean);

/** How poses are sent. `createPoseSync` takes the defaults, and `publish` can override them. */
export interface StreamOptions extends CodecOptions {
  /** Poses a second. 30 by default. */
  readonly rate?: number;
}

/** What `createPoseSync` takes. Give it `send` or `room`. */
export interface PoseSyncOptions extends StreamOptions, Partial<BroadcastRoomOptions> {
  /** A hosted room or a replay, in place of `send` and `receive`. It stays yours to close. */
  readonly room?: Room;
  /** Makes an avatar's object and adds it to the scene. Called again when `meta.model` changes. */
  readonly spawn: (avatar: Avatar) => Object3D | undefined | PromiseLike<Object3D | undefined>;
  /** Takes an object back, in place of detaching it and freeing what the renderer holds for it. */
  readonly despawn?: (avatar: Avatar, object: Object3D) => void;
  /** Real time in milliseconds, `performance.now` by default. Time that slows or pauses goes to `capture`. */
  readonly clock?: () => number;
  /** A fixed playout delay for every avatar. By default the delay adapts to the link. */
  readonly delayMs?: number;
  /** Nodes of other players' avatars that this game moves itself. */
  readonly mask?: Mask;
  /** The object whose own space, scale included, counts as the world, for both sending and showing. */
  readonly origin?: Object3D;
  /** The length of the game's unit: 0.01 for centimetres. 1 by default. Lengths given to posewire stay in metres. */
  readonly metresPerUnit?: number;
  /**
   * What this screen is drawn with. Avatars that are hidden or out of its view keep their place and skip their bones,
   * and a relay measures distances from it. Of several, as on a split screen, the relay goes by the first.
   */
  readonly camera?: Camera | readonly Camera[] | null;
}

/** What `publish` takes. */
export interface PublishOptions extends StreamOptions {
  /** Up to 2 KiB of JSON that `spawn` receives, such as a name and a `model`. */
  readonly meta?: Meta;
  /** The mixer that poses the object. Its clips then travel once, and poses cost only for how they differ from them. */
  readonly mixer?: AnimationMixer;
  /** Nodes not to send. One that has an unmasked node below it is sent all the same. */
  readonly mask?: Mask;
  /** Carry animated scale from the start. Without it, the rig is sent again when a scale first changes. */
  readonly scales?: boolean;
  /** Nodes whose scale stays on this screen, for a first-person player who shrinks their own head. */
  readonly unscaled?: Mask;
  /** False keeps `visible` to this screen, for a first-person player who hides their own body. */
  readonly visibility?: boolean;
  /** The least distance around each node, in metres, that `maxError` covers. 3 cm by default. */
  readonly minRadius?: number;
}

/** An object that this player sends. */
export interface LocalAvatar {
  /** The `id` that it has on other screens. */
  readonly id: string;
  readonly object: Object3D;
  /** The skeleton as it travels. It changes when the object's tree does. */
  readonly rig: Rig;
  /** Makes the next pose a jump, with nothing shown in between. */
  teleport(): void;
  /** Replaces the meta. A new `model` in it makes other screens spawn the avatar again. */
  setMeta(meta: Meta): void;
  /** Fires `event` on other screens when they show the pose of this moment. */
  emit(name: string, data?: Json): void;
  /** Rides an anchor or a node of another avatar, or nothing with null. Undefined follows the scene graph again. */
  setParent(parent: Object3D | null | undefined): void;
  /** Sends another object as the same avatar. A `mixer` key, even an undefined one, replaces the mixer. */
  setObject(object: Object3D, options?: Pick<PublishOptions, 'mixer'>): void;
  unpublish(): void;
}

/** Another player's avatar. */
export interface Avatar {
  readonly id: string;
  /** Who sends it. */
  readonly peer: string;
  readonly meta: Meta;
  /** What `spawn` gave, or undefined until it has. */
  readonly object: Object3D | undefined;
  /** Its delay, loss and bytes. */
  readonly stats: AvatarStats;
  /** The moment last shown: on the sender's clock, or in a hosted room on the host's. */
  readonly timeMs: number;
  /** Names of the sender's nodes that `object` has no match for. */
  readonly unmatched: readonly string[];
  /** Whether its bones were skipped this frame, since it was hidden or out of the camera's view. */
  readonly culled: boolean;
  /** False keeps its bones moving out of view, for a mirror, a shadow or a hit test. */
  setCulling(enabled: boolean): void;
  /** Pins the playout delay, or lets it adapt again with undefined. */
  setDelay(delayMs: number | undefined): void;
  /** Replaces the `mask` option for this avatar. */
  setMask(mask: Mask | undefined): void;
  /** Calls `spawn` again. The present object stays until the new one is ready. */
  respawn(): void;
}

/** An object that belongs to the room. One player at a time moves it, and any may claim it. */
export interface Prop extends Pick<LocalAvatar, 'object' | 'teleport' | 'setMeta' | 'emit' | 'setParent'> {
  /** The id that it was named with. */
  readonly id: string;
  /** True: this screen moves it, and may call the methods that it shares with an avatar. False: posewire does. */
  readonly mine: boolean;
  /** The `peer` of the player who moves it. Undefined while nobody does. */
  readonly owner: string | undefined;
  readonly locked: boolean;
  /** It passes from owner to owner. */
  readonly meta: Meta;
  /** The moment last shown, as for an avatar. NaN while it is this player's. */
  readonly timeMs: number;
  /** How it moves, per second in world space, for the next owner's physics. The spin is its axis times its radians. */
  readonly velocity: Vector3;
  readonly angularVelocity: Vector3;
  /** Takes it, and says whether that was won. `mine` turns true at once, and back on a loss. */
  claim(): Promise<boolean>;
  /** Keeps others from claiming it, for as long as this player owns it. */
  lock(): void;
  unlock(): void;
  /** Ends it on every screen. False if another player has locked it. */
  remove(): boolean;
  /** Ends it on this screen alone. If it was this player's, another takes over. */
  forget(): void;
}

/** What `sync.on` can listen to. */
export interface PoseSyncEvents {
  join: [avatar: Avatar];
  /** An object from `spawn` is bound and posed. */
  spawn: [avatar: Avatar, object: Object3D];
  change: [avatar: Avatar, what: 'meta' | 'rig'];
  /** The sender called `emit`, and the pose of that moment is being shown. */
  event: [avatar: Avatar, name: string, data: Json | undefined];
  /** Fires while `avatar.object` is still in the scene. */
  leave: [avatar: Avatar];
  /** A prop has another owner, or none. */
  owner: [prop: Prop];
  /** Another player has a prop that this screen has not named. Name it to show it. */
  prop: [id: string, meta: Meta];
  /** Another player has changed a prop's meta. */
  propChange: [prop: Prop];
  propEvent: [prop: Prop, name: string, data: Json | undefined];
  /** A prop has been removed. Its object is yours to take out of the scene. */
  propRemove: [prop: Prop];
  /** With no listener, errors go to `console.warn`. */
  error: [error: RoomError];
}

/** Sends this player's objects, and shows everyone else's. */
export interface PoseSync {
  /** For a monitor or a recorder. */
  readonly room: Room;
  readonly avatars: ReadonlyMap<string, Avatar>;
  /** The props that this screen has named. */
  readonly props: ReadonlyMap<string, Prop>;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<PoseSyncEvents>;
  /**
   * Takes a message from the socket: an ArrayBuffer, a view of one or a Blob. It ignores the game's own, and never
   * throws. `from` is the transport's own word on the sender, and stops one peer from posing as another.
   */
  receive(data: unknown, from?: string | number): void;
  /** Removes a peer's avatars now, without waiting for the time-out. */
  disconnect(from: string | number): void;
  /** Starts sending an object and everything below it. */
  publish(object: Object3D, options?: PublishOptions): LocalAvatar;
  /** Shares an object that any player may move. Call it on every screen with the same id. The first to do so owns it. */
  prop(id: string, object: Object3D, options?: PublishOptions): Prop;
  /** Names a parent that every player has, such as a platform. Returns the function that forgets it. */
  anchor(id: string, object: Object3D): () => void;
  /** Pins every avatar's playout delay, or lets them adapt again with undefined. */
  setDelay(delayMs: number | undefined): void;
  /** Replaces the `camera` option. */
  setCamera(camera: PoseSyncOptions['camera']): void;
  /** Asks a relay for up to 8 avatars, or their ids, at full rate wherever they are. Other rooms send all at full rate. */
  setFocus(avatars: readonly (Avatar | string)[]): void;
  /** `apply`, then `capture`. Call it each frame, after the game has posed its avatar and before it renders. */
  update(): void;
  /** Poses other players' avatars. */
  apply(): void;
  /** Sends the published objects that are due, as the poses of `poseTimeMs` on the game's own clock, at any pace. */
  capture(poseTimeMs?: number): void;
  /** Unpublishes this player's objects and despawns everyone else's. */
  dispose(): void;
}
