import type { Json, Meta, Publication, PublishOptions } from '../avatar/index.js';
import type { Subscribe } from '../base/index.js';
import type { Attachment, Disconnection, Player, Sending } from '../hosted/index.js';
import type { Connection, Link, Reply, Traffic } from '../net/index.js';
import type { Pose, Rig } from '../pose/index.js';
import type { Declaration, Message, Rpc } from '../schema/index.js';
import type { Authority, Entity, EntityType } from '../state/index.js';
import type { RelayLimits } from './limits.js';

/** A point in metres. A `THREE.Vector3` is one. */
export interface Position {
  /** Metres along the X axis. */
  readonly x: number;
  /** Metres along the Y axis. */
  readonly y: number;
  /** Metres along the Z axis. */
  readonly z: number;
}

/** What a client asks for when it joins. The client can put anything here. */
export interface JoinRequest {
  /** The name of the room that it wants to join. */
  readonly room: string;
  /** The name that the player wants. */
  readonly name: string;
  /** The join token that it brought, if any. */
  readonly token: string | undefined;
}

/** The answer to a join request: true or who the player is to let them in, and false or a reason to turn them away. */
export type Admission =
  | boolean
  | { readonly refuse: string }
  | {
      /** The player's account, which bans go by. Other players never see it. */
      readonly user?: string;
      /** Takes the place of the name asked for. */
      readonly name?: string;
    };

/** A player as the host sees them. */
export interface RelayPlayer<Context = unknown> extends Player {
  /** The room that they are in. */
  readonly room: RelayRoom<Context>;
  /** The account that `admit` gave them. Undefined for a player on another node. */
  readonly user: string | undefined;
  /** What their link was accepted with. Undefined for a player on another node. */
  readonly context: Context | undefined;
  /**
   * For declared messages and calls to this player alone. Undefined for a player on another node. A reliable message
   * still reaches them if it is sent while they reconnect, or after.
   */
  readonly connection: Pick<Connection, 'send' | 'transfer' | 'call' | 'stats' | 'ordered'> | undefined;
  /** The avatars that they send. Props that they own are not among them. */
  readonly avatars: ReadonlySet<RelayAvatar>;
  /**
   * Set this to choose where distances are measured from for this player. While it is undefined, they are measured from
   * `clientViewpoint`, or else from the nearest of the player's own avatars.
   */
  viewpoint: Position | undefined;
  /** Where their client says that it looks from, after `filterViewpoint`. */
  readonly clientViewpoint: Position | undefined;
  /** The ids of the avatars that their client has asked for at full rate. */
  readonly focus: ReadonlySet<string>;
  /** Sends them away, with a reason of up to 256 bytes. Their client does not come back by itself. */
  kick(reason?: string): void;
  /**
   * Kicks them and their `user`'s other sessions on their node, and refuses their id and `user` in every room for
   * `durationMs`, by default for ever.
   */
  ban(reason?: string, durationMs?: number): void;
}

/**
 * Why a bone cannot be located.
 * - `too-old`, `future`, `bad-time`: the time is over a second ago, has not come yet, or is not a number.
 * - `no-pose`, `no-bone`: the avatar has not sent a pose yet, or had no such bone.
 * - `on-anchor`: it rode one of the game's anchors, and the host does not know where those are.
 * - `no-mount`: what it rode is not in the room, or is under more than eight levels of riders.
 */
export type BoneRefusal = 'too-old' | 'future' | 'bad-time' | 'no-pose' | 'no-bone' | 'on-anchor' | 'no-mount';

/** Where a bone was in the room, or why the host cannot say. */
export type BoneLocation =
  | { readonly ok: true; readonly position: Position }
  | { readonly ok: false; readonly code: BoneRefusal };

/** An avatar as the host sees it. */
export interface RelayAvatar {
  /** Its id, which is the same as on the players' screens. */
  readonly id: string;
  /** Its player's id, or `host`. */
  readonly peer: string;
  /** If this avatar is a prop, the prop's id, and `peer` is then its owner. Undefined for other avatars. */
  readonly prop: string | undefined;
  /** Its skeleton. */
  readonly rig: Rig;
  /** The JSON that its sender gave to `publish` or `setMeta`. */
  readonly meta: Meta;
  /** The middle of its bones in its newest pose. Undefined before the first, and while it rides an anchor of the game's. */
  readonly position: Position | undefined;
  /**
   * Writes its newest pose into `out`, or with `timeMs`, the pose that a client of this host showed at that
   * `avatar.timeMs`. It gives false, and leaves `out` alone, before the first pose, for a time that is not within the
   * last second, and for one at which the avatar had another rig.
   */
  readPose(out: Pose, timeMs?: number): boolean;
  /**
   * Where a client of this host showed a bone at its `avatar.timeMs`, in the room's metres, also while the avatar rides
   * another. `bone` is a name or an index in `rig.names`. It reaches back one second. A client may show another
   * player's mount at a slightly different moment than its rider: `mountTimeMs` is for that mount's `timeMs`.
   */
  locateBone(bone: string | number, timeMs: number, mountTimeMs?: number): BoneLocation;
}

/** What one room reports. */
export interface RelayRoomEvents<Context = unknown> {
  /** A tick is about to be sent: move entities, and pose the host's avatars with `timeMs`. */
  tick: [stepSeconds: number, timeMs: number];
  /** A player has joined, on this node or another. */
  join: [player: RelayPlayer<Context>];
  /** A player has left, on this node or another. */
  leave: [player: RelayPlayer<Context>];
  /** A player's line of chat has been passed on. */
  chat: [from: RelayPlayer<Context>, text: string];
  /** A player called `broadcast`. */
  broadcast: [from: RelayPlayer<Context>, name: string, data: Json | undefined];
  /** A player called `tell`. If it is for a single player, this fires only on the sender's node and on theirs. */
  tell: [from: RelayPlayer<Context>, name: string, data: Json | undefined, to: string | undefined];
  /** A player has taken another name. */
  rename: [player: RelayPlayer<Context>, oldName: string];
  /** Chat or tells from another node may have been lost. */
  missed: [];
  /** The room has closed. */
  close: [];
}

/** One named room on a host. */
export interface RelayRoom<Context = unknown> {
  /** The name that players join it by. */
  readonly name: string;
  /** The most players, on all nodes together. Lowering it sends nobody away. */
  capacity: number;
  /** Its players on every node, by id. */
  readonly players: ReadonlyMap<string, RelayPlayer<Context>>;
  /** Its avatars and props, by their avatar ids. */
  readonly avatars: ReadonlyMap<string, RelayAvatar>;
  /** The room's entities, of which the game is the authority. Reading it throws if the host lists no `entities`. */
  readonly world: Pick<Authority, 'entities' | 'spawn' | 'all'>;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<RelayRoomEvents<Context>>;
  /** Adds an avatar that the host animates. Send its poses from the `tick` event. */
  publish(rig: Rig, options?: PublishOptions): Publication;
  /** Sends every player a line of chat from the host. */
  chat(text: string): void;
  /** Sends every player an event that is fine to lose, such as a spark. */
  broadcast(name: string, data?: Json): void;
  /** Sends every player, or the one whose id is `to`, a reliable message. False if that one cannot be reached. */
  tell(name: string, data?: Json, to?: string): boolean;
  /** Sends a declared message to every player on this node, and if it is reliable, to those who are reconnecting. */
  send<T>(message: Message<T>, value: NoInfer<T>): void;
  /** Listens for a declared message from every player on this node. Returns the function that stops that. */
  onMessage<T>(message: Message<T>, listener: (value: T, player: RelayPlayer<Context>) => void): () => void;
  /** Answers a call from every player on this node. Returns the function that stops that. */
  handle<Request, Result>(
    rpc: Rpc<Request, Result>,
    handler: (
      request: Request,
      player: RelayPlayer<Context>,
    ) => Reply<NoInfer<Result>> | PromiseLike<Reply<NoInfer<Result>>>,
  ): () => void;
  /** Sends this node's players away, and forgets the room. */
  close(reason?: string): void;
}

/** Publish and subscribe between hosts. It may lose messages, but keeps one sender's in order. */
export interface Bus {
  /** `subject` is a room's name. A message can be as large as an asset, and is the bus's to keep. */
  publish(subject: string, message: Uint8Array<ArrayBuffer>): void;
  /** Returns the function that unsubscribes. A host ignores its own messages, so they may come back to it. */
  subscribe(subject: string, listener: (message: Uint8Array, nowMs: number) => void): () => void;
}

/** How a host runs. */
export interface HostOptions<Context = unknown> {
  /** Ticks a second, up to 128. 30 by default. */
  readonly rate?: number;
  /** The most players in a room, unless it sets its own. 100 by default. */
  readonly capacity?: number;
  /** The most that is spent on sending poses to each player, headers included. 256 KiB by default. */
  readonly bytesPerSecond?: number;
  /** Avatars within this distance go at full rate, and the rate halves each time it doubles. 25 m by default. */
  readonly fullRateMetres?: number;
  /** The game's messages and calls. Clients must list the same. */
  readonly messages?: readonly Declaration[];
  /** The game's entity types. Clients that list any must list the same. */
  readonly entities?: readonly EntityType[];
  /** Changes to the limits on what clients can make the host do and hold. */
  readonly limits?: Partial<RelayLimits>;
  /** With a bus, this host shares its rooms with the other hosts on it. Each host is then called a node. */
  readonly bus?: Bus;
  /**
   * This host's name on the bus, of up to 64 bytes. No other host may have it, or ever have had it. Random by default.
   */
  readonly node?: string;
  /** Decides who may join. Without it, everybody may. */
  admit?(request: JoinRequest, context: Context): Admission | PromiseLike<Admission>;
  /**
   * Decides how often a player is sent an avatar, in place of the rule by distance. It is asked about twice a second
   * for each pair. 1 or more is full rate, 0.25 a quarter of it, and 0 hides the avatar. When the budget is short,
   * higher values keep their rate longer.
   */
  priority?(player: RelayPlayer<Context>, avatar: RelayAvatar, distanceMetres: number): number;
  /** Asked of each entity for each player at each tick. The answer multiplies its priority, and 0 hides it. */
  relevance?(player: RelayPlayer<Context>, entity: Entity): number;
  /** Gives the text to pass on in place of a player's chat, or undefined to drop it. */
  filterChat?(player: RelayPlayer<Context>, text: string): string | undefined;
  /** Whether to pass on a player's `tell`. Without it, all are. */
  allowTell?(player: RelayPlayer<Context>, name: string, data: Json | undefined, to: string | undefined): boolean;
  /**
   * Whether a player may take this name. Without this hook they may, unless you gave `admit`. A name that `admit` chose
   * cannot be changed.
   */
  allowRename?(player: RelayPlayer<Context>, name: string): boolean;
  /** Whether a player may name, claim, take over or remove the prop `id`. `held` is the prop as its owner sends it. */
  allowClaim?(player: RelayPlayer<Context>, id: string, held: RelayAvatar | undefined): boolean;
  /** Gives the viewpoint to use in place of the one that a client has sent, or undefined to refuse it. */
  filterViewpoint?(player: RelayPlayer<Context>, position: Position): Position | undefined;
}

/** What a host reports. */
export interface HostEvents<Context = unknown> {
  /** A room has been created, and nobody is in it yet. Set the game up here. */
  room: [room: RelayRoom<Context>];
  /** A player on this node has been let in. */
  join: [player: RelayPlayer<Context>];
  /** A player on this node has left, or has lost their connection. */
  leave: [player: RelayPlayer<Context>, disconnection: Disconnection];
  /** A player on this node is being banned. Listen for this if you also ban addresses. */
  ban: [player: RelayPlayer<Context>, reason: string, durationMs: number];
  /**
   * Something that the game sent reliably may not have reached `player`. If `player` is undefined, it may not have
   * reached another node.
   */
  lost: [sending: Sending, player: RelayPlayer<Context> | undefined, room: string];
  /** The game's code, or the bus, threw. With nobody listening here, the next `update` throws it after its work. */
  error: [error: unknown];
}

/** What a host holds now, and its totals since it was created. */
export interface HostStats {
  /** Rooms that exist now. */
  readonly rooms: number;
  /** Players on this node. */
  readonly players: number;
  /** Players on other nodes, in this node's rooms. */
  readonly remotePlayers: number;
  /** Links that have not been let in yet. */
  readonly halfOpen: number;
  /** Players whose connection has broken, and whose session waits for them. */
  readonly awayPlayers: number;
  /** What is kept to be sent again, to players and to other nodes. */
  readonly resumeBytes: number;
  /** Avatars in all rooms. */
  readonly avatars: number;
  /** The memory that shared assets take. */
  readonly assetBytes: number;
  /** The memory that decoded clips take. */
  readonly clipBytes: number;
  /** Ticks taken. */
  readonly ticks: number;
  /** Ticks that were left out because `update` came too late. */
  readonly skippedTicks: number;
  /**
   * How overloaded the host is, from 0 to 4. To keep up with its ticks, it has halved this many times the rates of the
   * avatars that are not at full rate.
   */
  readonly strain: number;
  /** How many times a player has been let in. */
  readonly joins: number;
  /** Packets to and from clients. */
  readonly packets: Traffic;
  /** Bytes to and from clients. */
  readonly bytes: Traffic;
  /** Bytes to and from other nodes. */
  readonly busBytes: Traffic;
  /**
   * Poses sent and received. `encoded` counts the times that a pose had to be encoded to send them, and `skipped` the
   * poses that a budget or a slow link left out.
   */
  readonly poses: Traffic & { readonly encoded: number; readonly skipped: number };
  /** Connections that have ended, by code. */
  readonly disconnections: Readonly<Record<string, number>>;
  /** Packets, and things in them, that were refused, by code. */
  readonly refused: Readonly<Record<string, number>>;
}

/** One client's link, as its transport holds it. */
export interface HostPeer<Context = unknown> extends Attachment {
  /** The player on this link. Undefined until they have been let in. */
  readonly player: RelayPlayer<Context> | undefined;
  /**
   * Adds a listener, and returns the function that removes it. `join` fires when the player is let in. `close` fires
   * once, however the connection ends, and you should then close the link.
   */
  readonly on: Subscribe<{
    /** The player has been let in. */
    join: [player: RelayPlayer<Context>];
    /** Fires once, however the connection ends. The host has nothing more to send, so close the link. */
    close: [disconnection: Disconnection];
  }>;
}

/** The relay's logic. It owns no socket, timer or clock. */
export interface Host<Context = unknown> {
  /** How many ticks it takes a second. */
  readonly rate: number;
  /** The limits in force, with the defaults filled in. */
  readonly limits: RelayLimits;
  /** Its rooms, by name. */
  readonly rooms: ReadonlyMap<string, RelayRoom<Context>>;
  /** What it holds now, and its totals. Each read builds a new object. */
  readonly stats: HostStats;
  /** When `update` next has work: at each tick, and between ticks to pass poses on. */
  readonly deadlineMs: number;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<HostEvents<Context>>;
  /** Takes a new client's link. `context` is what the transport knows about the client, such as its address. */
  accept(link: Link, nowMs: number, context: Context): HostPeer<Context>;
  /** The room of this name, created if need be. Unlike one that a player created, it stays while empty. */
  open(name: string): RelayRoom<Context>;
  /** Lifts the ban on a player's id or `user`. Says whether there was one. */
  unban(idOrUser: string): boolean;
  /** Takes the ticks that are due, and sends each player what is new. */
  update(nowMs: number): void;
  /** Sends everybody away, telling them to try again, here or at another node. */
  close(reason?: string): void;
}
