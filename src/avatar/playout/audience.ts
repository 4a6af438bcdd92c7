import { avatarIdOfProp, type Claim } from '../claim.js';
import type { Description } from '../messages.js';
import type { Rival } from '../props/parts.js';
import type { PropTable } from '../props/prop-table.js';
import type { RoomCore } from '../room-core.js';
import type { Json, Meta, PoseRecord, RemoteAvatar } from '../room.js';

type Source = RemoteAvatar & Pick<Rival, 'isDue' | 'restate' | 'beginsWithJump'>;

/** Who hears what happens to a remote avatar: the room's listeners, or its table of props. */
export interface Audience {
  /** The id and peer under which the avatar is recorded. Undefined while it is not to be recorded. */
  readonly recordedAs: Pick<PoseRecord, 'id' | 'peer'> | undefined;
  describe(description: Description): void;
  join(): void;
  change(what: 'meta' | 'rig'): void;
  event(name: string, data: Json | undefined): void;
  leave(hasJoined: boolean): void;
}

/** An avatar's first description says whether it stands for a prop, and for which. */
export function audienceOf(core: RoomCore, avatar: Source, { claim }: Description): Audience {
  return claim ? new PropAudience(core.props, avatar, claim) : new RoomAudience(core, avatar);
}

class RoomAudience implements Audience {
  readonly recordedAs: Audience['recordedAs'];
  readonly #core: RoomCore;
  readonly #avatar: RemoteAvatar;

  constructor(core: RoomCore, avatar: RemoteAvatar) {
    this.#core = core;
    this.#avatar = avatar;
    this.recordedAs = { id: avatar.id, peer: avatar.peer };
  }

  describe(): void {}

  join(): void {
    const { avatars, events, guard } = this.#core;
    guard.run(() => {
      avatars.set(this.#avatar.id, this.#avatar);
      events.emit('join', this.#avatar);
    });
  }

  change(what: 'meta' | 'rig'): void {
    this.#core.emit('change', this.#avatar, what);
  }

  event(name: string, data: Json | undefined): void {
    this.#core.emit('event', this.#avatar, name, data);
  }

  leave(hasJoined: boolean): void {
    const { avatars, events, guard } = this.#core;
    if (!hasJoined) return;
    guard.run(() => {
      avatars.delete(this.#avatar.id);
      events.emit('leave', this.#avatar);
    });
  }
}

/**
 * Tells the table of props about a remote claim. A prop looks at its claims in each update, so it need not hear that
 * one has joined or changed.
 */
class PropAudience implements Audience, Rival {
  readonly id: string;
  readonly avatar: Source;
  claim: Claim;
  newestMeta: Meta = {};
  readonly #table: PropTable;

  constructor(table: PropTable, avatar: Source, claim: Claim) {
    this.id = avatar.id;
    this.avatar = avatar;
    this.claim = claim;
    this.#table = table;
  }

  get recordedAs(): Audience['recordedAs'] {
    return this.#table.isHolder(this) ? { id: avatarIdOfProp(this.claim.prop), peer: '' } : undefined;
  }

  get beginsWithJump(): boolean | undefined {
    return this.avatar.beginsWithJump;
  }

  isDue(nowMs: number): boolean {
    return this.avatar.isDue(nowMs);
  }

  restate(nowMs: number): void {
    this.avatar.restate(nowMs);
  }

  describe({ claim, meta }: Description): void {
    if (claim?.prop === this.claim.prop && claim.count >= this.claim.count) this.claim = claim;
    this.newestMeta = meta;
    this.#table.hear(this);
  }

  join(): void {}

  change(): void {}

  event(name: string, data: Json | undefined): void {
    this.#table.tellOf(this, { kind: 'event', name, data });
  }

  leave(): void {
    this.#table.drop(this);
  }
}
