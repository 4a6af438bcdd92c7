import { ByteReader } from '../../bits/index.js';
import { isClipHash } from '../../clip/index.js';
import { Joiner } from '../../net/index.js';
import { MAX_RIG_BYTES, type Rig } from '../../pose/index.js';
import { bytesOf, decodeResource, isClip, type Resource } from '../library.js';
import { decodeDescription, decodeEvent, type Description, isNewer, type PoseMessage } from '../messages.js';
import { AvatarStream, type ReceiverRoom, type StreamSink } from './avatar-stream.js';
import type { Requests } from './requests.js';

/** A keyframe with other settings has a lattice built, which takes about as long as decoding this many poses. */
const POSES_PER_SET_UP = 64;

/** Whose an avatar is, as its carriage knows. */
export interface AvatarIdentity {
  readonly id: string;
  readonly peer: string;
}

/** A new or changed avatar, for a policy to admit or refuse. */
export interface Candidate extends AvatarIdentity {
  readonly slot: number;
  readonly description: Description;
  /** Its rig, if that is here. `clash` means that its sender gave another rig than the room has under that hash. */
  readonly rig: Rig | 'clash' | undefined;
}

/** What a sender can make a receiver work on. `setup` is a new rig, clip or stream of poses. */
export type Work = 'pose' | 'event' | 'setup';

/** What a receiver admits from its sender, and how it asks that sender for more. */
export interface ReceiverPolicy<Sink extends StreamSink> {
  /** Tells this sender's requests from those of others that share the list. */
  readonly key: string;
  /** How long an avatar is lost before a keyframe is asked for, and how long an answer then gets. */
  readonly askAfterMs: number;
  readonly askAgainMs: number;
  askForKeyframe(slot: number): void;
  /** Whether the sender gives each rig unasked, just before the description that names it. */
  readonly takesOffers?: boolean;
  /** How long the answer to a request for a rig or a clip gets. */
  readonly fetchAgainMs: number;
  fetch(hash: number): void;
  /** Whether the sender may be asked for this now, and whether what it gave may be kept. */
  mayFetch?(hash: number): boolean;
  mayKeep?(resource: Resource): boolean;
  /** The sink for a candidate: that of `known`, if it is not new. Undefined refuses it, and removes `known`. */
  admit(candidate: Candidate, known: AvatarStream<Sink> | undefined, nowMs: number): Sink | undefined;
  onRemove?(slot: number, stream: AvatarStream<Sink>): void;
  /** Whether the sender may cause this work now. */
  may?(work: Work): boolean;
  /** Hears that work which `may` allowed was done for `resource`, or for one that proved malformed. */
  charge?(work: Work, resource: Resource | undefined, times?: number): void;
}

/** The one receiver of avatars: it holds one sender's, by slot, joins their rigs and clips, and asks for what they lack. */
export class Receiver<Sink extends StreamSink, Policy extends ReceiverPolicy<Sink> = ReceiverPolicy<Sink>> {
  readonly streams = new Map<number, AvatarStream<Sink>>();
  protected readonly room: ReceiverRoom;
  protected readonly policy: Policy;
  readonly #requests: Requests;
  #joiner: Joiner | undefined;
  /** The rig that the next description will name. */
  #offered: Rig | undefined;

  constructor(room: ReceiverRoom, policy: Policy, requests: Requests) {
    this.room = room;
    this.policy = policy;
    this.#requests = requests;
  }

  /** Takes a part of a rig or a clip. */
  takePart(part: Uint8Array, nowMs: number): void {
    const { library } = this.room;
    const hash = new ByteReader(part).varint();
    const isOffer = this.policy.takesOffers && !isClipHash(hash);
    // In a broadcast room everyone hears the answer to anyone's request, so a part that nobody waits for is no fault.
    if (!isOffer && !library.lacks(hash)) return;
    const joined = (this.#joiner ??= new Joiner(MAX_RIG_BYTES)).add(part);
    if (!joined.ok) return this.room.refuse(joined.code);
    this.#requests.postpone(hash, nowMs, this.policy.fetchAgainMs);
    if (!joined.payload) return;
    const known = library.get(hash);
    const resource = known && isSame(bytesOf(known), joined.payload) ? known : this.#decode(hash, joined.payload);
    if (isOffer) this.#offered = resource && !isClip(resource) ? resource : undefined;
    else if (resource && this.policy.mayKeep?.(resource) !== false) library.supply(resource);
  }

  /** Takes a description, unless it is older than the one held. */
  takeDescription(slot: number, { id, peer }: AvatarIdentity, bytes: Uint8Array, nowMs: number): void {
    const description = decodeDescription(bytes);
    const offered = this.#offered?.hash === description?.rigHash ? this.#offered : undefined;
    this.#offered = undefined;
    if (!description) return this.room.refuse('malformed');
    if (this.streams.get(slot)?.id !== id) this.remove(slot);
    let stream = this.streams.get(slot);
    if (stream && !isNewer(description, stream.description)) return;

    const { library } = this.room;
    const held = library.rig(description.rigHash);
    const rig = held && offered && !isSame(bytesOf(held), bytesOf(offered)) ? 'clash' : (held ?? offered);
    const sink = this.policy.admit({ slot, id, peer, description, rig }, stream, nowMs);
    if (!sink) return this.remove(slot);
    if (stream) stream.describe(description, bytes);
    else this.streams.set(slot, (stream = new AvatarStream(this.room, id, sink, description, bytes)));
    // Admitting a claim can end the last other user of the rig, and the library has then let it go.
    if (typeof rig === 'object') library.supply(rig);
    if (stream.state === 'waiting') this.#fetch(stream, nowMs);
  }

  /** Takes a pose of the avatar in `slot`, which is `stream`, and says whether it was decoded. */
  takePose(slot: number, stream: AvatarStream<Sink>, message: PoseMessage, nowMs: number): boolean {
    const { policy } = this;
    if (policy.may?.('pose') === false) return false;
    const setUps = stream.frames?.setUps ?? 0;
    const isDecoded = stream.takePose(message, nowMs);
    // A stream's first set-up has been paid for with its description.
    const times = setUps > 0 && (stream.frames?.setUps ?? 0) > setUps ? POSES_PER_SET_UP : 1;
    policy.charge?.('pose', this.room.library.rig(stream.description.rigHash), times);
    if (stream.state === 'lost') this.#askIfLongLost(slot, stream, nowMs);
    if (isDecoded && stream.lacksClips) this.#fetch(stream, nowMs);
    return isDecoded;
  }

  takeEvent(slot: number, bytes: Uint8Array, nowMs: number): void {
    const stream = this.streams.get(slot);
    const event = decodeEvent(bytes);
    if (!stream || !event) this.room.refuse(event ? 'undescribed' : 'malformed');
    else if (this.policy.may?.('event') !== false) stream.takeEvent(event, nowMs);
  }

  /** Asks for the description and a keyframe of `slot`, unless that was done just now. */
  askForKeyframe(slot: number, nowMs: number): void {
    const { policy } = this;
    if (this.#requests.open(`${policy.key} ${slot}`, nowMs, policy.askAgainMs)) policy.askForKeyframe(slot);
  }

  remove(slot: number): void {
    const stream = this.streams.get(slot);
    if (!stream) return;
    this.streams.delete(slot);
    this.policy.onRemove?.(slot, stream);
    stream.end();
  }

  clear(): void {
    for (const slot of this.streams.keys()) this.remove(slot);
  }

  /** Asks again for what has not come. Call it a few times a second. */
  update(nowMs: number): void {
    for (const [slot, stream] of this.streams) {
      if (stream.state === 'waiting') stream.resume();
      if (stream.state === 'lost') this.#askIfLongLost(slot, stream, nowMs);
      if (stream.state === 'waiting' || stream.lacksClips) this.#fetch(stream, nowMs);
    }
  }

  #decode(hash: number, bytes: Uint8Array): Resource | undefined {
    if (this.policy.may?.('setup') === false) return undefined;
    const resource = decodeResource(hash, bytes);
    this.policy.charge?.('setup', resource);
    if (!resource) this.room.refuse(isClipHash(hash) ? 'wrong-clip' : 'wrong-rig');
    return resource;
  }

  #askIfLongLost(slot: number, stream: AvatarStream<Sink>, nowMs: number): void {
    stream.lostSinceMs = Math.min(stream.lostSinceMs, nowMs);
    if (nowMs - stream.lostSinceMs >= this.policy.askAfterMs) this.askForKeyframe(slot, nowMs);
  }

  /** However many avatars wait for a rig or a clip, one answer is enough. */
  #fetch(stream: AvatarStream<Sink>, nowMs: number): void {
    const { policy } = this;
    for (const hash of stream.findLacking()) {
      if (policy.mayFetch?.(hash) !== false && this.#requests.open(hash, nowMs, policy.fetchAgainMs))
        policy.fetch(hash);
    }
  }
}

function isSame(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, at) => byte === b[at]);
}
