import type { AnimationMixer, Camera, Object3D, Vector3 } from 'three';
import type { Subscribe } from '../base/index.js';
import type { CodecOptions } from '../codec/index.js';
import type { Rig } from '../pose/index.js';
import type { AvatarStats, BroadcastRoomOptions, Json, Meta, Room, RoomError } from '../room/index.js';

/** Nodes for posewire to leave alone: by name, each with everything below it, or as a function decides for each. */
export type Mask = readonly string[] | ((node: Object3D) => boolean);

/** How poses are sent. Give these to `createPoseSync` for every object, or to `publish` for one. */
export interface StreamOptions extends CodecOptions {
  /** How many poses are sent a second. 30 by default. */
  readonly rate?: number;
}

/**
 * What `createPoseSync` takes. Give it `send` to use your own socket, or else `room`. These options go with `send`:
 * `canSend`, `delivery`, `maxPacketBytes`, `timeoutMs`, `maxAvatarsPerPeer`, `maxAvatars` and `random`.
 */
export interface PoseSyncOptions extends StreamOptions, Partial<BroadcastRoomOptions> {
  /** A hosted room or a replay, in place of `send` and `receive`. It stays yours to close. */
  readonly room?: Room;
  /**
   * Makes the object that shows another player's avatar. Add it to the scene, and return it or a promise of it. With
   * undefined, nothing is shown. It is called again when `meta.model` changes.
   */
  readonly spawn: (avatar: Avatar) => Object3D | undefined | PromiseLike<Object3D | undefined>;
  /**
   * Disposes of an object that is no longer needed, for a game that pools objects or owns their textures. By default
   * posewire detaches the object, and frees what the renderer holds for it.
   */
  readonly despawn?: (avatar: Avatar, object: Object3D) => void;
  /**
   * Gives real time in milliseconds. `performance.now` by default. If your game's time can slow down or pause, pass
   * that time to `capture` instead.
   */
  readonly clock?: () => number;
  /**
   * A fixed playout delay for every avatar, which is how long a pose waits before it is shown. By default the delay
   * adapts to the link.
   */
  readonly delayMs?: number;
  /** Nodes of other players' avatars that posewire must not write, because this game moves them itself. */
  readonly mask?: Mask;
  /**
   * The object whose own space, scale included, counts as the world, for both sending and showing. By default it is the
   * world itself.
   */
  readonly origin?: Object3D;
  /** The length of the game's unit: 0.01 for centimetres. 1 by default. Lengths given to posewire stay in metres. */
  readonly metresPerUnit?: number;
  /**
   * The camera that this screen is drawn with. An avatar that is hidden or out of its view still moves from place to
   * place, but its bones are not posed. A relay measures distances from this camera, or from the first of several, as
   * on a split screen. By default there is none, and every avatar is posed.
   */
  readonly camera?: Camera | readonly Camera[] | null;
}

/** What `publish` and `prop` take. */
export interface PublishOptions extends StreamOptions {
  /** Up to 2 KiB of JSON that `spawn` receives, such as a name and a `model`. */
  readonly meta?: Meta;
  /**
   * The mixer that poses the object. With it, each clip is sent once, and a pose then needs bytes only where it differs
   * from the clips.
   */
  readonly mixer?: AnimationMixer;
  /** Nodes not to send. A masked node is still sent if it has an unmasked node below it. */
  readonly mask?: Mask;
  /**
   * Sends animated scale from the start. False by default, and then the rig is sent again when a scale first changes.
   */
  readonly scales?: boolean;
  /** Nodes whose scale stays on this screen, for a first-person player who shrinks their own head. */
  readonly unscaled?: Mask;
  /** Whether `visible` is sent. True by default. Use false for a first-person player who hides their own body. */
  readonly visibility?: boolean;
  /** The least distance around each node, in metres, that `maxError` covers. 3 cm by default. */
  readonly minRadius?: number;
}

/** An object that this player sends, as `publish` returns it. */
export interface LocalAvatar {
  /** The `id` that it has on other screens. */
  readonly id: string;
  /** The object whose poses are shared. */
  readonly object: Object3D;
  /** The skeleton as it travels. It changes when the object's tree does. */
  readonly rig: Rig;
  /** Makes the next pose a jump, with nothing shown in between. */
  teleport(): void;
  /**
   * Replaces the meta. Other screens get it with the pose of this moment. For an avatar, a new `model` in it makes them
   * call `spawn` again.
   */
  setMeta(meta: Meta): void;
  /** Fires `event` on other screens when they show the pose of this moment. */
  emit(name: string, data?: Json): void;
  /**
   * Makes the avatar ride an anchor or a node of another avatar, or nothing with null. With undefined, it rides
   * whatever the scene graph says, as it does at first. Other screens see the change with the pose of this moment.
   */
  setParent(parent: Object3D | null | undefined): void;
  /**
   * Sends another object as the same avatar, from the pose of this moment on. If `options` has a `mixer` key, even an
   * undefined one, that replaces the mixer.
   */
  setObject(object: Object3D, options?: Pick<PublishOptions, 'mixer'>): void;
  /** Stops sending the object, and removes it from other screens. */
  unpublish(): void;
}

/** Another player's avatar. */
export interface Avatar {
  /** Its id, which is also its key in `sync.avatars`. */
  readonly id: string;
  /** The id of the player who sends it. */
  readonly peer: string;
  /** The JSON that its sender gave to `publish` or `setMeta`. */
  readonly meta: Meta;
  /** What `spawn` gave, or undefined until it has. */
  readonly object: Object3D | undefined;
  /** Its delay, loss and bytes. */
  readonly stats: AvatarStats;
  /** The moment of the pose that was last shown. It is on the sender's clock, or in a hosted room on the host's. */
  readonly timeMs: number;
  /** Names of the sender's nodes that `object` has no match for. */
  readonly unmatched: readonly string[];
  /** Whether its bones were skipped this frame, since it was hidden or out of the camera's view. */
  readonly culled: boolean;
  /** With false, its bones keep moving while it is out of view, for a mirror, a shadow or a hit test. */
  setCulling(enabled: boolean): void;
  /** Fixes this avatar's playout delay, or lets it adapt again with undefined. */
  setDelay(delayMs: number | undefined): void;
  /** Replaces the `mask` option for this avatar. */
  setMask(mask: Mask | undefined): void;
  /** Calls `spawn` again. The present object stays until the new one is ready. */
  respawn(): void;
}

/**
 * An object that belongs to the room. One player at a time owns and moves it, and any player may claim it. `lock`,
 * `unlock`, `teleport`, `emit`, `setMeta` and `setParent` are for its owner, and throw unless it is `mine`.
 */
export interface Prop extends Pick<LocalAvatar, 'object' | 'teleport' | 'setMeta' | 'emit' | 'setParent'> {
  /** The id that was given to `sync.prop`. */
  readonly id: string;
  /** True while this player owns it, so that your game moves the object. While it is false, posewire does. */
  readonly mine: boolean;
  /** The id of the player who owns it, as in `avatar.peer`. Undefined while nobody does. */
  readonly owner: string | undefined;
  /** Whether its owner has locked it, so that other players cannot claim it. */
  readonly locked: boolean;
  /** The JSON that an owner last gave it. It passes from owner to owner. */
  readonly meta: Meta;
  /** The moment of the pose that was last shown, as for an avatar. NaN while it is `mine`. */
  readonly timeMs: number;
  /** Its velocity in world space, in the game's units a second. A new owner can give this to their physics. */
  readonly velocity: Vector3;
  /** Its spin in world space: the axis, multiplied by the radians a second. */
  readonly angularVelocity: Vector3;
  /**
   * Takes it, and resolves to whether the claim won. `mine` turns true at once, and turns false again if another
   * player's claim wins.
   */
  claim(): Promise<boolean>;
  /** Keeps others from claiming it, for as long as this player owns it. */
  lock(): void;
  /** Lets other players claim it again. */
  unlock(): void;
  /** Removes it from every screen. Returns false if another player has locked it, or has it while this one is at `maxAvatarsPerPeer`. */
  remove(): boolean;
  /** Stops following it on this screen alone. If this player owned it, another takes over. */
  forget(): void;
}

/** What `sync.on` can listen to. */
export interface PoseSyncEvents {
  /** Another player's avatar has arrived. */
  join: [avatar: Avatar];
  /** The object that `spawn` gave has been matched to the avatar's bones, and posed. */
  spawn: [avatar: Avatar, object: Object3D];
  /** An avatar has new meta, or a new skeleton. */
  change: [avatar: Avatar, what: 'meta' | 'rig'];
  /** The sender called `emit`, and the pose of that moment is being shown. */
  event: [avatar: Avatar, name: string, data: Json | undefined];
  /** An avatar is leaving. This fires while `avatar.object` is still in the scene. */
  leave: [avatar: Avatar];
  /** A prop has a new owner, or has none any more. */
  owner: [prop: Prop];
  /** Another player has a prop that this screen does not have yet. Call `sync.prop` with its id to show it. */
  prop: [id: string, meta: Meta];
  /** Another player has changed a prop's meta, or has locked or unlocked it. */
  propChange: [prop: Prop];
  /** A prop's owner called `emit`, and the pose of that moment is being shown. */
  propEvent: [prop: Prop, name: string, data: Json | undefined];
  /** A prop has been removed. Its object is yours to take out of the scene. */
  propRemove: [prop: Prop];
  /** Something went wrong, and `error.code` says what. With no listener, errors go to `console.warn`. */
  error: [error: RoomError];
}

/** Sends this player's objects, and shows everyone else's. */
export interface PoseSync {
  /** The room that carries the poses. Give it to a monitor or a recorder. */
  readonly room: Room;
  /** Other players' avatars, by id. */
  readonly avatars: ReadonlyMap<string, Avatar>;
  /** The props that this screen has named with `prop`, by id. */
  readonly props: ReadonlyMap<string, Prop>;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<PoseSyncEvents>;
  /**
   * Takes a message from the socket: an ArrayBuffer, a view of one or a Blob. It ignores your game's own messages, and
   * never throws. If your transport says who sent the message, pass that as `from`, so that no player can pose as
   * another.
   */
  receive(data: unknown, from?: string | number): void;
  /** Removes a player's avatars now, without waiting for the time-out. Give the `from` that `receive` had. */
  disconnect(from: string | number): void;
  /** Starts sending an object and everything below it. */
  publish(object: Object3D, options?: PublishOptions): LocalAvatar;
  /** Shares an object that any player may move. Call it on every screen with the same id. The first to do so owns it. */
  prop(id: string, object: Object3D, options?: PublishOptions): Prop;
  /** Names a parent that every player has, such as a platform. Returns the function that forgets it. */
  anchor(id: string, object: Object3D): () => void;
  /** Fixes every avatar's playout delay, or lets them adapt again with undefined. */
  setDelay(delayMs: number | undefined): void;
  /** Replaces the `camera` option. */
  setCamera(camera: PoseSyncOptions['camera']): void;
  /**
   * Asks a relay to send up to 8 avatars at full rate, however far away they are. It takes avatars or their ids. Other
   * rooms send every avatar at full rate anyway.
   */
  setFocus(avatars: readonly (Avatar | string)[]): void;
  /** Calls `apply`, then `capture`. Call it each frame, after the game has posed its avatar and before it renders. */
  update(): void;
  /** Poses other players' avatars. */
  apply(): void;
  /**
   * Reads and sends the published objects that are due. Their poses are stamped with the present time, or with
   * `poseTimeMs` on the game's own clock, which may start anywhere and run at any pace.
   */
  capture(poseTimeMs?: number): void;
  /** Unpublishes this player's objects and despawns everyone else's. A `room` that you passed in stays open. */
  dispose(): void;
}
