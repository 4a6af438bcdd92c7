import {
  type AvatarStream,
  type Candidate,
  decodePoseMessage,
  type PoseHeader,
  ReceivedAvatar,
  Receiver,
  type ReceiverPolicy,
  type Requests,
  type RoomCore,
  SILENT_OWNER_MS,
  type Work,
} from '../avatar/index.js';
import type { Uptime } from '../base/index.js';
import { Joiner, type JoinResult } from '../net/index.js';
import { PlayoutClock, STALL_MS, TICK_MS, unwrapTime } from '../playout/index.js';
import type { AskQueue, Urgency } from './asks.js';
import type { AvatarQuota } from './avatar-quota.js';
import type { Address, Departures, LastPose } from './departures.js';
import { EVERY_SLOT, nameOfAvatar, nameOfPeer } from './packet-format.js';
import { PeerLink } from './peer-link.js';

/** What one peer's unfinished large messages may come to: a few poses of the largest rig. */
export const MAX_PARTED_BYTES = 262_144;
/** The same thing is not asked for again sooner than this. */
const RETRY_MS = 400;
/** While a peer's poses get lost, it is told so this often. */
const LOSS_NOTICE_MS = 2000;
/** Once this many poses are waiting for an earlier one, that one counts as lost, and not merely overtaken. */
const OVERTAKING_POSES = 4;
/** A sender is told of loss once this many poses are missing, since a single one may only have been overtaken. */
const NOTABLE_LOSSES = 2;
/** An answer that has to get through a backlog is waited for up to this much longer. */
const MAX_BACKLOG_MS = 2000;

/** What the peers of one room share. */
export interface PeerServices {
  readonly core: RoomCore;
  readonly uptime: Uptime;
  readonly departures: Departures;
  readonly quota: AvatarQuota;
  readonly requests: Requests;
  readonly asks: AskQueue;
}

/** A peer's avatar, and when it was last heard of. */
export class PeerAvatar extends ReceivedAvatar {
  sender!: Peer;
  heardAtMs = 0;
  lastPose: LastPose | undefined;
  /** The last pose that came, decoded or not. */
  lastHeader: PoseHeader | undefined;
  /** How many of its missing poses its sender has been told of, or need not be. */
  settledLosses = 0;
}

/** Another room, known by the random id in its packets. It is the policy of the receiver that takes its avatars. */
export class Peer implements Address, ReceiverPolicy<PeerAvatar> {
  readonly id: number;
  /** Packets with its id and another `from` are not its own. */
  readonly from: string | undefined;
  /** What the game calls it. */
  readonly name: string;
  readonly receiver: Receiver<PeerAvatar>;
  readonly link = new PeerLink();
  reportedAtMs = -Infinity;
  /** On the room's uptime, as are the next two. */
  heardAtMs: number;
  /** When it was last told of loss, by this room or another. */
  toldOfLossAtMs = -Infinity;
  /** When it was last asked for a rig or clip. */
  fetchedAtMs = 0;

  readonly key: string;
  readonly askAfterMs = 0;
  askAgainMs = RETRY_MS;
  fetchAgainMs = RETRY_MS;

  readonly #services: PeerServices;
  /** What it counts against the quota: its avatars, or 1 while it has none, or 0 while it is not in the room. */
  #counted = 0;
  #parts: Joiner | undefined;

  constructor(services: PeerServices, { id, from }: Address) {
    this.#services = services;
    this.id = id;
    this.from = from;
    this.key = nameOfPeer(id);
    this.name = from ?? this.key;
    this.heardAtMs = services.uptime.ms;
    this.receiver = new Receiver(services.core, this, services.requests);
  }

  /** Whether anything of its has been taken, so that the room must keep it. */
  get isPresent(): boolean {
    return this.#counted > 0;
  }

  /** Whether it has been quiet for so long that its props are taken over. */
  get isSilent(): boolean {
    return this.#services.uptime.ms - this.heardAtMs > SILENT_OWNER_MS;
  }

  /** Takes the pose in `bytes` from `start` to `end`. With its framing, it came to `size` bytes. */
  takePose(slot: number, bytes: Uint8Array, start: number, end: number, size: number, nowMs: number): string | void {
    const message = decodePoseMessage(bytes, start, end);
    if (!message) return 'malformed';
    const stream = this.#hear(slot, size);
    if (!stream) return this.#askForUnknown(slot, nowMs);
    const { sink, description } = stream;
    const { departures } = this.#services;
    if (!sink.lastPose && departures.isReplay(this, slot, description.stream, message.wireTime)) return 'departed';
    const { wireTime, still, teleports, revision } = message;
    const last = sink.lastHeader;
    const gapMs = last && !last.still ? unwrapTime(wireTime, last.wireTime * TICK_MS) - last.wireTime * TICK_MS : 0;
    if (gapMs > STALL_MS + 2 * sink.clock.intervalMs) this.link.onOutage(nowMs);
    sink.lastHeader = { wireTime, still, teleports, revision };
    this.link.onPose(wireTime, nowMs);
    if (this.receiver.takePose(slot, stream, message, nowMs)) {
      sink.lastPose = { stream: description.stream, timeMs: stream.newestMs };
    }
  }

  takeDescription(slot: number, body: Uint8Array, size: number, nowMs: number): string | void {
    if (slot === EVERY_SLOT) return 'malformed';
    this.receiver.takeDescription(slot, { id: nameOfAvatar(this.id, slot), peer: this.name }, body, nowMs);
    this.#hear(slot, size);
  }

  takeEvent(slot: number, body: Uint8Array, size: number, nowMs: number): string | void {
    return this.#hear(slot, size) ? this.receiver.takeEvent(slot, body, nowMs) : this.#askForUnknown(slot, nowMs);
  }

  /** Takes a part of a message that no packet can hold. */
  takePart(part: Uint8Array, nowMs: number): JoinResult | { readonly ok: false; readonly code: string } {
    const code = this.isPresent ? undefined : this.#findRefusal(EVERY_SLOT, nowMs);
    if (code) return { ok: false, code };
    this.#count(this.#counted || 1);
    return (this.#parts ??= new Joiner(MAX_PARTED_BYTES)).add(part);
  }

  /** Removes the avatars not heard of since `cutOffMs`, and asks again for what has not come. */
  update(nowMs: number, cutOffMs: number): void {
    this.askAgainMs = this.fetchAgainMs = RETRY_MS + Math.min(this.link.lateAt(nowMs), MAX_BACKLOG_MS);
    for (const [slot, stream] of this.receiver.streams) {
      // A prop at rest is silent, and stays while its owner does.
      if (stream.sink.heardAtMs < cutOffMs && !stream.description.claim) this.receiver.remove(slot);
      stream.sink.update(nowMs);
      this.#tellOfLoss(stream, nowMs);
    }
    this.receiver.update(nowMs);
  }

  leave(): void {
    this.receiver.clear();
    this.#count(0);
  }

  /** Avatars that a peer sends at one rate share a clock, and so stay in step with each other. */
  admit(candidate: Candidate, known: AvatarStream<PeerAvatar> | undefined, nowMs: number): PeerAvatar | undefined {
    if (known) return known.sink;
    const { core } = this.#services;
    const { streams } = this.receiver;
    const refusal = this.#findRefusal(candidate.slot, nowMs);
    if (refusal) return void core.refuse(refusal);
    this.#count(streams.size + 1);
    const intervalMs = 1000 / candidate.description.rate;
    const create = (clock: PlayoutClock): PeerAvatar =>
      Object.assign(new PeerAvatar(core, candidate, clock), { sender: this });
    for (const { sink } of streams.values()) if (sink.clock.intervalMs === intervalMs) return create(sink.clock);
    return create(new PlayoutClock(intervalMs));
  }

  onRemove(slot: number, { sink }: AvatarStream<PeerAvatar>): void {
    this.#count(this.receiver.streams.size || 1);
    if (sink.lastPose) this.#services.departures.addLastPose(this, slot, sink.lastPose);
  }

  may(work: Work): boolean {
    return work !== 'setup' || this.#services.core.hasMemory();
  }

  askForKeyframe(slot: number): void {
    this.#services.asks.add({ kind: 'avatar', peerId: this.id, slot }, this.#urgency);
  }

  mayFetch(): boolean {
    return this.#services.core.hasMemory();
  }

  fetch(hash: number): void {
    this.fetchedAtMs = this.#services.uptime.ms;
    this.#services.asks.add({ kind: 'resource', peerId: this.id, hash }, this.#urgency);
  }

  /** Behind a backlog an answer is slow though the ask was heard, so having to ask again is no reason to insist. */
  get #urgency(): Urgency {
    return this.askAgainMs < 2 * RETRY_MS ? 'insist-if-repeated' : 'once';
  }

  /** Tells the peer if some of an avatar's poses have failed to arrive, and sending them twice would help. */
  #tellOfLoss({ held, newestMs, sink }: AvatarStream<PeerAvatar>, nowMs: number): void {
    const { uptime, asks } = this.#services;
    const { missing } = sink.meter;
    const isStuck = held.length >= OVERTAKING_POSES && newestMs > -Infinity;
    if (this.link.excusesLoss(nowMs) || missing < sink.settledLosses) sink.settledLosses = missing;
    else if (
      (isStuck || missing - sink.settledLosses >= NOTABLE_LOSSES) &&
      uptime.ms - this.toldOfLossAtMs >= LOSS_NOTICE_MS
    ) {
      sink.settledLosses = missing;
      this.toldOfLossAtMs = uptime.ms;
      asks.add({ kind: 'loss', peerId: this.id }, isStuck ? 'insist' : 'once');
    }
  }

  /** The avatar in `slot`, now counted as heard. */
  #hear(slot: number, size: number): AvatarStream<PeerAvatar> | undefined {
    const stream = this.receiver.streams.get(slot);
    if (!stream) return undefined;
    const { core, uptime } = this.#services;
    if (this.isSilent) core.props.refresh();
    stream.sink.heardAtMs = this.heardAtMs = uptime.ms;
    stream.sink.countBytes(size);
    return stream;
  }

  #askForUnknown(slot: number, nowMs: number): string {
    const refusal = slot === EVERY_SLOT ? 'malformed' : this.#findRefusal(slot, nowMs);
    if (!refusal) this.receiver.askForKeyframe(slot, nowMs);
    return refusal ?? 'undescribed';
  }

  /** Why it cannot add the avatar in `slot`, if it cannot. */
  #findRefusal(slot: number, nowMs: number): string | undefined {
    const { core, departures, quota } = this.#services;
    if (departures.hasLeft(this, slot, nowMs)) return 'departed';
    const objection = this.#counted > this.receiver.streams.size ? undefined : quota.findObjection(this.name);
    if (objection) core.report('too-many-avatars', `an avatar is not shown: ${objection}`);
    return objection && 'too-many-avatars';
  }

  #count(count: number): void {
    this.#services.quota.add(this.name, count - this.#counted);
    this.#counted = count;
  }
}
