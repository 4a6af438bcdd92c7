import { describe } from '../base/index.js';
import type { Player, RemoteAvatar, Room, RoomStats } from '../room/index.js';

/** What a monitor can watch: a `PoseSync`, any room, or a bare connection. */
export type MonitorSource = { readonly room: Room } | { readonly stats: RoomStats };

/** What the monitor reads. A connection has no avatars, and only a hosted room has players. */
export interface Watched {
  readonly stats: RoomStats;
  /** A hosted room's or a connection's. */
  readonly state?: string;
  readonly avatars?: ReadonlyMap<string, RemoteAvatar>;
  readonly players?: ReadonlyMap<string, Player>;
}

/** The part of `source` that has the figures. Throws if none has. */
export function findWatched(source: MonitorSource): Watched {
  const watched = ((source as { room?: Room } | undefined)?.room ?? source) as Watched | undefined;
  if (watched?.stats?.channels && watched.stats.packets) return watched;
  throw new TypeError(`source must be a PoseSync, a room or a connection, got ${describe(source)}`);
}

/** An avatar's `meta.name`, or else its player's name, or else its id. */
export function nameOf(avatar: RemoteAvatar, { players }: Watched): string {
  const { name } = avatar.meta;
  return (typeof name === 'string' && name) || players?.get(avatar.peer)?.name || avatar.id;
}
