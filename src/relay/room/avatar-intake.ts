import {
  type AvatarIdentity,
  type AvatarStream,
  type Candidate,
  type Library,
  type Requests,
  type Resource,
  isClip,
  type Work,
} from '../../avatar/index.js';
import type { Clip } from '../../clip/index.js';
import { encodeRecord, type HostedPolicy, HostedReceiver, type RoomRecord } from '../../hosted/index.js';
import type { Rig } from '../../pose/index.js';
import type { RelayAvatar } from '../api.js';
import { type AvatarServices, RelayedAvatar } from '../fan-out/relayed-avatar.js';
import { PendingClips } from './pending-clips.js';
import { type ClaimRoom, isSmall, PropClaims, SMALL_RIGS_PER_SET_UP } from './prop-claims.js';

/** Why an avatar is not taken. */
export interface Rejection {
  readonly code: string;
  readonly reason: string;
}

/** What a player may make the host do and hold. */
export interface SourceQuota {
  /** Whether they may cause this work now. */
  may(work: Work): boolean;
  /** Hears that work which `may` allowed was done for `resource`, or for one that proved malformed. */
  charge(work: Work, resource: Resource | undefined, times?: number): void;
  /** Why they may not have an avatar with `rig`, in place of `replaced` if there is one. */
  findObjection(rig: Rig, replaced: RelayAvatar | undefined): Rejection | undefined;
  /** Whether they may add `clip` to the clips that their avatars have here. */
  mayKeep(clip: Clip, held: Iterable<Clip>): boolean;
}

/** A player, another node or the host itself, as a source of avatars. */
export interface AvatarSource {
  /** Whether it is on this node. */
  readonly local: boolean;
  readonly quota?: SourceQuota;
  identify(record: RoomRecord<'describe'>): AvatarIdentity | undefined;
  /** The set of a player's avatars, which the intake keeps up to date. */
  avatarsOf(peer: string): Set<RelayAvatar> | undefined;
  reject(slot: number, rejection: Rejection): void;
  /** The name by which other nodes know that a request is for them. */
  readonly node?: string;
  sendRecord(record: Uint8Array): void;
}

/** What an intake needs of its room. */
export interface IntakeRoom extends ClaimRoom {
  readonly library: Library;
  readonly requests: Requests;
  readonly slowestRoundTripMs: number;
}

/** A link to a player loses nothing, so they are seldom asked twice for a clip. Its other users get their turn first. */
const FETCH_REST_MS = 15_000;

let intakes = 0;

/** Admits one source's avatars to a room. It is the policy of the receiver that takes them. */
export class AvatarIntake implements HostedPolicy<RelayedAvatar> {
  readonly receiver: HostedReceiver<RelayedAvatar>;
  readonly key = `${intakes++}`;
  readonly takesOffers = true;
  readonly fetchAgainMs = 2000;
  readonly isFromHost: boolean;
  /** A pose that is merely behind its description gets the first wait, and an answer gets the other. */
  readonly askAfterMs = 100;
  readonly askAgainMs = 600;
  readonly #room: IntakeRoom;
  readonly #source: AvatarSource;
  /** From when each clip may be asked for again. */
  readonly #fetched = new Map<number, number>();
  readonly #pendingClips: PendingClips;
  readonly #claims: PropClaims;
  readonly #avatarServices: AvatarServices;

  constructor(room: IntakeRoom, source: AvatarSource) {
    const { counters, loop, settings } = room.services;
    this.#room = room;
    this.#source = source;
    this.#avatarServices = { feed: room.table, counters, loop, rate: settings.rate };
    this.isFromHost = !source.local;
    const refuse = (code: string): void => counters.refuse(code);
    this.receiver = new HostedReceiver({ library: room.library, refuse }, this, room.requests);
    this.#claims = new PropClaims(room, {
      local: source.local,
      sendRecord: (record) => source.sendRecord(record),
      remove: (slot) => this.receiver.remove(slot),
    });
    this.#pendingClips = new PendingClips(room, (slot, hash) =>
      source.sendRecord(encodeRecord('clipReady', { slot, hash })),
    );
  }

  /** Asks for what its avatars lack, and tells their sender of the clips that have got everywhere. */
  update(nowMs: number): void {
    for (const hash of this.#fetched.keys()) if (!this.#room.library.lacks(hash)) this.#fetched.delete(hash);
    this.receiver.update(nowMs);
    this.#pendingClips.update(nowMs);
    this.#claims.update(nowMs);
  }

  onBundle(_wireTime: number, nowMs: number): void {
    this.#claims.heardAtMs = nowMs;
  }

  identify(record: RoomRecord<'describe'>): AvatarIdentity | undefined {
    return this.#source.identify(record);
  }

  admit(
    candidate: Candidate,
    known: AvatarStream<RelayedAvatar> | undefined,
    nowMs: number,
  ): RelayedAvatar | undefined {
    const { table, services } = this.#room;
    const source = this.#source;
    if (!known && table.avatars.has(candidate.id)) return void services.counters.refuse('unexpected');
    const { claim } = candidate.description;
    if (known && claim?.prop !== known.sink.prop) return void services.counters.refuse('unexpected');
    const isLost = claim && !this.#claims.allows(candidate, claim, known?.sink);
    const rejection = isLost ? undefined : this.#findObjection(candidate, known?.sink);
    if (rejection) {
      services.counters.refuse(rejection.code);
      source.reject(candidate.slot, rejection);
    }
    if (isLost || rejection) return claim ? void this.#claims.refuse(candidate.slot, claim.prop) : undefined;
    if (source.local) this.#pendingClips.list(candidate.slot, candidate.description, known?.description);
    if (known) return known.sink;
    const avatars = source.avatarsOf(candidate.peer);
    const create = (slot: number): RelayedAvatar =>
      new RelayedAvatar(this.#avatarServices, slot, candidate, source.local);
    const avatar = table.add(avatars ?? this, nowMs, create);
    if (claim) this.#claims.add(candidate.slot, avatar, claim);
    else avatars?.add(avatar);
    return avatar;
  }

  onRemove(slot: number, { sink }: AvatarStream<RelayedAvatar>): void {
    this.#pendingClips.forget(slot);
    this.#claims.forget(slot);
    this.#source.avatarsOf(sink.peer)?.delete(sink);
  }

  may(work: Work): boolean {
    return this.#source.quota?.may(work) ?? true;
  }

  charge(work: Work, resource: Resource | undefined, times?: number): void {
    // Hundreds of props may each have a rig of their own, and a small one costs little to read.
    const isCheap = work === 'setup' && resource && !isClip(resource) && isSmall(resource);
    this.#source.quota?.charge(work, resource, isCheap ? 1 / SMALL_RIGS_PER_SET_UP : times);
  }

  askForKeyframe(slot: number): void {
    this.#source.sendRecord(encodeRecord('refresh', { slot, node: this.#source.node }));
  }

  mayFetch(hash: number): boolean {
    return this.#room.services.loop.nowMs >= (this.#fetched.get(hash) ?? -Infinity);
  }

  fetch(hash: number): void {
    if (this.#source.local) this.#fetched.set(hash, this.#room.services.loop.nowMs + FETCH_REST_MS);
    this.#source.sendRecord(encodeRecord('askResource', { hash }));
  }

  mayKeep(resource: Resource): boolean {
    const { counters, settings } = this.#room.services;
    if (!isClip(resource)) return true;
    this.#fetched.set(resource.hash, Infinity);
    const held = new Set(
      [...this.receiver.streams.values()].flatMap(({ sink }) => sink.clips.filter((clip) => clip !== undefined)),
    );
    if (this.#source.quota?.mayKeep(resource, held) === false) return false;
    if (counters.clipBytes + resource.memoryBytes <= settings.limits.clipBytesPerHost) return true;
    counters.refuse('too-many-clips');
    return false;
  }

  #findObjection({ rig, description }: Candidate, known: RelayedAvatar | undefined): Rejection | undefined {
    const { avatarsPerRoom } = this.#room.services.settings.limits;
    if (rig === 'clash') return { code: 'wrong-rig', reason: 'another rig in the room has the same hash' };
    if (!rig) return { code: 'wrong-rig', reason: 'the host does not have its rig' };
    if (known?.rig === rig && known.description.stream === description.stream) return undefined;
    if (!known && this.#room.table.avatars.size >= avatarsPerRoom) {
      return { code: 'too-many-avatars', reason: `a room may have ${avatarsPerRoom} avatars` };
    }
    if (description.claim) return this.#source.quota && this.#claims.findExcess(rig, known);
    const objection = this.#source.quota?.findObjection(rig, known);
    if (objection) return objection;
    if (!this.may('setup')) return { code: 'rate-limited', reason: 'avatars were added or changed too often' };
    this.#source.quota?.charge('setup', rig);
    return undefined;
  }
}
