import { checkNumber } from '../../base/index.js';
import { checkText } from '../../bits/index.js';
import {
  type Disconnection,
  dismissal,
  encodeRecord,
  levelOf,
  type RoomLanes,
  TEXT_BYTES,
} from '../../hosted/index.js';
import type { Position, RelayAvatar, RelayPlayer, RelayRoom } from '../api.js';

/** How a player is reached: by their own connection, or through their node. */
export interface MemberRoute {
  /** Undefined for a player on another node. */
  readonly lanes?: RoomLanes;
  readonly connection?: RelayPlayer['connection'];
  /** Undefined for a player on this node. */
  readonly node?: string;
  /** Bans them too, unless `banMs` is 0. */
  kick(member: Member, reason: string, banMs: number): void;
  /** Takes them out of the room at once. */
  evict(member: Member, disconnection: Disconnection): void;
}

/** Who a player is. `attempt` counts their client's connections, so the higher of two is the live one. */
export interface Identity {
  readonly id: string;
  readonly name: string;
  /** Whether `admit` gave the name, which then stays. */
  readonly isNameGiven?: boolean;
  readonly attempt: number;
  readonly user?: string;
  readonly context?: unknown;
}

/** A player in a room, on this node or another. */
export class Member implements RelayPlayer {
  readonly [Symbol.toStringTag] = 'RelayPlayer';
  readonly id: string;
  name: string;
  readonly isNameGiven: boolean;
  readonly attempt: number;
  readonly user: string | undefined;
  readonly context: unknown;
  readonly room: RelayRoom;
  readonly route: MemberRoute;
  readonly avatars = new Set<RelayAvatar>();
  viewpoint: Position | undefined;
  clientViewpoint: Position | undefined;
  focus: ReadonlySet<string> = new Set();
  /** How long their poses take to reach their node, as the others were last told. */
  lagMs: number | undefined;
  #record: { readonly name: string; readonly bytes: Uint8Array } | undefined;

  constructor(room: RelayRoom, route: MemberRoute, identity: Identity) {
    this.room = room;
    this.route = route;
    ({ id: this.id, name: this.name, attempt: this.attempt, user: this.user, context: this.context } = identity);
    this.isNameGiven = identity.isNameGiven ?? false;
  }

  /** Tells others that they have joined. */
  get record(): Uint8Array {
    const { id: player, name, attempt } = this;
    if (this.#record?.name !== name) this.#record = { name, bytes: encodeRecord('join', { player, name, attempt }) };
    return this.#record.bytes;
  }

  /** The level of the protocol that their client speaks. */
  get level(): number {
    return levelOf(this.attempt);
  }

  /** Undefined for a player on another node. */
  get lanes(): RoomLanes | undefined {
    return this.route.lanes;
  }

  get connection(): RelayPlayer['connection'] {
    return this.route.connection;
  }

  kick(reason = 'you were removed from the room'): void {
    this.#sendAway(reason, 0);
  }

  ban(reason = 'you are banned', durationMs = Infinity): void {
    this.#sendAway(reason, checkNumber('durationMs', durationMs, 1, Infinity));
  }

  #sendAway(reason: string, banMs: number): void {
    // They may have connected again, here or at another node, since the game took hold of this.
    const member = (this.room.players.get(this.id) as Member | undefined) ?? this;
    member.route.kick(member, checkText('reason', reason, TEXT_BYTES.reason), banMs);
  }
}

/** Sends a player away under a ban that the caller keeps, and the host does not. */
export function evictBanned(player: RelayPlayer, reason: string): void {
  const member = player as Member;
  member.route.evict(member, dismissal('banned', reason));
}
