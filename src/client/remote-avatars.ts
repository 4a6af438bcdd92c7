import {
  type AvatarIdentity,
  type AvatarStats,
  type AvatarStream,
  type Candidate,
  ReceivedAvatar,
  Requests,
  type RoomCore,
  type Work,
} from '../avatar/index.js';
import {
  encodeRecord,
  HOST_PEER,
  type HostedPolicy,
  HostedReceiver,
  MAX_SLOTS,
  type RoomLanes,
  type RoomRecord,
} from '../hosted/index.js';
import type { Connection } from '../net/index.js';
import { PlayoutClock, TICK_MS } from '../playout/index.js';

/** The host's ticks that the playout delay must cover: a pose waits up to one there, and the next pose is one behind it. */
const COVERED_TICKS = 2;
const SWEEP_MS = 100;
const ASK_AGAIN_MS = 500;
const FETCH_AGAIN_MS = 10_000;

class HostedAvatar extends ReceivedAvatar {
  connection!: Connection;
  lagsMs!: ReadonlyMap<string, number>;

  /** The host leaves poses out on purpose, so gaps in their numbers are not loss. */
  override get stats(): AvatarStats {
    const { ordered, stats } = this.connection;
    // The host stamps a pose with the moment that it came, so the way up and the way down are both still to add.
    const ageMs = this.behindMs + (this.lagsMs.get(this.peer) ?? NaN) + (stats.roundTripMs ?? NaN) / 2;
    return { ...super.stats, loss: ordered ? 0 : stats.loss, ageMs: Number.isFinite(ageMs) ? ageMs : undefined };
  }
}

/** The avatars that the host has described on one connection. It is the policy of the receiver that takes them. */
export class RemoteAvatars implements HostedPolicy<HostedAvatar> {
  readonly receiver: HostedReceiver<HostedAvatar>;
  /** The host's clock, which stamps entities and poses alike. */
  readonly hostClock: PlayoutClock;
  /** How long each player's poses take to reach the host. The host's own take no time. */
  readonly lagsMs = new Map([[HOST_PEER, 0]]);
  readonly key = 'host';
  readonly isFromHost = true;
  readonly askAfterMs = SWEEP_MS;
  readonly fetchAgainMs = FETCH_AGAIN_MS;
  readonly #core: RoomCore;
  readonly #lanes: RoomLanes;
  readonly #requests = new Requests();
  readonly #slotsById = new Map<string, number>();
  #sweptAtMs = -Infinity;

  /** `rate` is the host's, and `wireTime` what its clock read when it sent its welcome. */
  constructor(core: RoomCore, lanes: RoomLanes, rate: number, wireTime: number, nowMs: number) {
    this.#core = core;
    this.#lanes = lanes;
    this.receiver = new HostedReceiver(core, this, this.#requests);
    this.hostClock = new PlayoutClock(1000 / rate, { minGapMs: (COVERED_TICKS * 1000) / rate });
    this.hostClock.observe(wireTime * TICK_MS, nowMs, 0);
  }

  get askAgainMs(): number {
    return ASK_AGAIN_MS + (this.#lanes.connection.roundTripMs ?? 0);
  }

  update(nowMs: number): void {
    if (nowMs - this.#sweptAtMs < SWEEP_MS) return;
    this.#sweptAtMs = nowMs;
    this.#requests.sweep(nowMs, this.#core.library);
    this.receiver.update(nowMs);
    for (const { sink } of this.receiver.streams.values()) sink.update(nowMs);
  }

  identify({ slot, avatar: id, player: peer }: RoomRecord<'describe'>): AvatarIdentity | undefined {
    return slot < MAX_SLOTS ? { id, peer } : undefined;
  }

  admit(candidate: Candidate, known: AvatarStream<HostedAvatar> | undefined, nowMs: number): HostedAvatar {
    if (known) return known.sink;
    const { id, slot, description } = candidate;
    this.receiver.remove(this.#slotsById.get(id) ?? slot);
    this.#slotsById.set(id, slot);
    const clock = new PlayoutClock(1000 / description.rate, { leader: this.hostClock });
    clock.observe(this.hostClock.latestAt(nowMs), nowMs, 0);
    return Object.assign(new HostedAvatar(this.#core, candidate, clock), {
      connection: this.#lanes.connection,
      lagsMs: this.lagsMs,
    });
  }

  onRemove(_slot: number, { id }: AvatarStream<HostedAvatar>): void {
    this.#slotsById.delete(id);
  }

  may(work: Work): boolean {
    return work !== 'setup' || this.#core.hasMemory();
  }

  askForKeyframe(slot: number): void {
    this.#lanes.sendRecord(encodeRecord('refresh', { slot }));
  }

  mayFetch(): boolean {
    return this.#core.hasMemory();
  }

  fetch(hash: number): void {
    this.#lanes.sendRecord(encodeRecord('askResource', { hash }));
  }

  onBundle(wireTime: number, nowMs: number): void {
    this.hostClock.observe(this.hostClock.unwrap(wireTime, nowMs), nowMs, 0);
  }

  /** An avatar that has yet to join, or waits for its rig, asks for what it lacks and holds up no other. */
  isExcused({ sink, description }: AvatarStream<HostedAvatar>): boolean {
    return sink.state !== 'joined' || this.#core.library.lacks(description.rigHash);
  }
}
