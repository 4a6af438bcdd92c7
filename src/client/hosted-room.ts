import type { Subscribe } from '../base/index.js';
import type { Attachment, Disconnection, Player, Sending } from '../hosted/index.js';
import type { Connection, Link } from '../net/index.js';
import type { Declaration } from '../schema/index.js';
import type { EntityType, Replica } from '../state/index.js';
import type { Json, Room, RoomEvents } from '../avatar/index.js';

/** What a hosted room reports, beside what every room does. */
export interface HostedRoomEvents extends RoomEvents {
  /** The host has let this player in, for the first time or again. */
  connect: [];
  /** A connection or an attempt at one has ended. Other players, their avatars and the entities have left. */
  disconnect: [disconnection: Disconnection];
  /** A player has been added to `players`. */
  playerJoin: [player: Player];
  /** A player has been removed from `players`. */
  playerLeave: [player: Player];
  /** A player, this one too, has taken another name. */
  playerRename: [player: Player, oldName: string];
  /** A line of chat, this player's own too. `from` is undefined when the host speaks. */
  chat: [from: Player | undefined, text: string];
  /** Another player, or the host, called `broadcast`. `from` is undefined for the host. */
  broadcast: [from: Player | undefined, name: string, data: Json | undefined];
  /** Another player's reliable message, or the host's. `to` is this player's id if it is for them alone. */
  tell: [from: Player | undefined, name: string, data: Json | undefined, to: string | undefined];
  /** Something that this player sent reliably may not have arrived. With no listener here, `error` fires once. */
  lost: [sending: Sending];
  /** Chat or reliable messages for this player may have been lost, as after a relay's restart. */
  missed: [];
}

/** How to follow an asset on its way. */
export interface AssetOptions {
  /** Called as the asset's bytes travel. */
  onProgress?(transferredBytes: number, totalBytes: number): void;
}

/** Bytes that this player offers to the room. */
export interface SharedAsset {
  /** Its SHA-256 in hexadecimal, which others fetch it by. Put it in an avatar's meta. */
  readonly hash: string;
  /** Resolves once the host holds it. Rejects with a `RoomError` if the host refuses it, or it is released first. */
  readonly ready: Promise<void>;
  /** Gives it up. The host frees it once no player owns it. */
  release(): void;
}

/** The host's entities, as a replica shows them. It lasts through reconnections, and the room's `update` moves it. */
export type HostedEntities = Pick<Replica, 'entities' | 'timeMs' | 'on' | 'all'>;

/** A room on a relay: avatars as in any room, and players, chat, events, calls, entities and assets. */
export interface HostedRoom extends Room, Pick<Connection, 'send' | 'onMessage' | 'call' | 'handle'> {
  /** Whether this player is in the room. It is also `connecting` between one connection and the next. */
  readonly state: 'connecting' | 'open' | 'closed';
  /** This player's id. */
  readonly id: string;
  /** Everybody in the room, this player too. It fills just after `connect`, and is empty unless the room is open. */
  readonly players: ReadonlyMap<string, Player>;
  /** The host's entities, as this player sees them. */
  readonly world: HostedEntities;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<HostedRoomEvents>;
  /**
   * Says up to 1,024 bytes of text to everybody, reliably. It waits while the room is connecting, and keeps to the
   * host's rate. Resolves true once the host has passed it on, and false if it was refused or may be lost.
   */
  chat(text: string): Promise<boolean>;
  /** Sends up to 1,024 bytes of JSON to the other players, or to the one whose id is `to`. It is as reliable as `chat`. */
  tell(name: string, data?: Json, to?: string): Promise<boolean>;
  /** Takes another name, of up to 64 bytes, and keeps it through reconnections. Resolves as `chat` does. */
  rename(name: string): Promise<boolean>;
  /** Says where this player looks from, in metres, for the host to measure distances. It is cheap to call each frame. */
  setViewpoint(position: readonly [x: number, y: number, z: number] | undefined): void;
  /** Asks for up to 8 avatars at full rate wherever they are, in place of those asked for before. */
  setFocus(ids: readonly string[]): void;
  /** Sends the other players an event that is fine to lose, such as a spark. */
  broadcast(name: string, data?: Json): void;
  /** Uploads `bytes` to the host for others to fetch. They are copied, and offered again after a reconnection. */
  share(bytes: Uint8Array | ArrayBuffer, options?: AssetOptions): SharedAsset;
  /** The asset with this hash, waiting for it if it is still being uploaded. Rejects with a `RoomError` if nobody has it. */
  fetch(hash: string, options?: AssetOptions): Promise<Uint8Array<ArrayBuffer>>;
}

/** Which room to join, as whom, and what the game has declared. */
export interface HostedRoomOptions {
  /** The room's name, of 1 to 128 bytes. `lobby` by default. */
  readonly room?: string;
  /** This player's name, of up to 64 bytes. Empty by default. */
  readonly name?: string;
  /** The game's messages and calls. The host must list the same. */
  readonly messages?: readonly Declaration[];
  /** The game's entity types. The host must list the same. */
  readonly entities?: readonly EntityType[];
  /** How long the host may be silent before the connection counts as lost. 10,000 by default. */
  readonly timeoutMs?: number;
}

/** What `createHostedClient` takes. */
export interface HostedClientOptions extends HostedRoomOptions {
  /**
   * Reads the clock whose time you give to `attach`, `receive` and the client's `update`. With it, the room's `update`
   * may be given the time of another clock.
   */
  linkClock?(): number;
  /** Makes the secret behind the player's id, from numbers of 0 up to 1. Give one only to make a test repeatable. */
  random?(): number;
}

/** A hosted room, and the methods with which a transport drives it. It owns no socket or timer. */
export interface HostedClient {
  /** The room, for the game or for `createPoseSync({ room })`. */
  readonly room: HostedRoom;
  /** When `update` next has work. */
  readonly deadlineMs: number;
  /**
   * Starts a connection over `link`, in place of any earlier one. The room's `disconnect` event tells of its end.
   * Prefer an ordered link, with datagrams as its side link: a goodbye or a kick waits for no acknowledgement.
   */
  attach(link: Link, nowMs: number, token?: string): Attachment;
  /** Sends what is due and runs time-outs, as the room's `update` does. Keep calling it when the game's frames stop. */
  update(nowMs: number): void;
}
