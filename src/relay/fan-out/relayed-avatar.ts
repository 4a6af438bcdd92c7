import {
  type AvatarEvent,
  type AvatarIdentity,
  type CellAnchor,
  type Description,
  encodeEvent,
  isCell,
  type Meta,
  placeOf,
  type PoseHeader,
  type PoseMessage,
  type StreamSink,
} from '../../avatar/index.js';
import { type ClipList, evaluatePose, LayeredPose } from '../../clip/index.js';
import type { FrameStore, ReferencePlan } from '../../codec/index.js';
import { encodeRecord } from '../../hosted/index.js';
import { SenderClock, TICK_MS, unwrapTime, wrapTime } from '../../playout/index.js';
import { checkPoseLength, MATRIX_LENGTH, type Pose, RIG_LIMITS, type Rig, worldMatrices } from '../../pose/index.js';
import type { BoneLocation, Position, RelayAvatar } from '../api.js';
import type { Counters } from '../counters.js';
import type { EventLoop } from '../event-loop.js';
import { DeltaFeeds } from './delta-feeds.js';
import { PoseHistory, toHostTime } from './pose-history.js';
import { RelayedPose, SLOWEST_TIER } from './relayed-pose.js';
import { boneFrameAt, poseAt } from './rewind.js';
import { TierPace } from './tier-pace.js';

/** Of a backlog, only this many frames are passed on. */
const MAX_FRESH = 8;
/** A still avatar's repeats reach every tier this often, in case its last pose was lost. */
const STILL_REPEAT_MS = 400;
/** Riders of riders are followed this far. */
const MAX_RIDER_DEPTH = 4;

let world: Float64Array | undefined;

/** What an avatar tells its room's viewers through. */
export interface AvatarFeed {
  /** Notes a new frame. */
  announce(avatar: RelayedAvatar, rank: number, jumped: boolean): void;
  /** Says that an avatar's frames no longer build on those that receivers hold. */
  restart(avatar: RelayedAvatar): void;
  relayEvent(avatar: RelayedAvatar, record: Uint8Array): void;
  remove(avatar: RelayedAvatar, nowMs: number): void;
  find(id: string): RelayedAvatar | undefined;
  /** Who stood for a prop before `avatar`, if that was within the reach of its history. */
  formerHolder(prop: string, avatar: RelayedAvatar): RelayedAvatar | undefined;
}

/** What a room's avatars share. */
export interface AvatarServices {
  readonly feed: AvatarFeed;
  readonly counters: Counters;
  readonly loop: EventLoop;
  /** The host's ticks a second. */
  readonly rate: number;
}

/** One avatar as its sender describes and poses it, held so that each receiver can be sent what it can decode. */
export class RelayedAvatar implements RelayAvatar, StreamSink {
  readonly [Symbol.toStringTag] = 'RelayAvatar';
  readonly job = 'relay';
  readonly id: string;
  readonly peer: string;
  readonly slot: number;
  /** Whether its sender is on this node. */
  readonly local: boolean;
  rig!: Rig;
  clips: ClipList = [];
  description!: Description;
  /** The record that describes it to a receiver, and how many there have been. */
  record!: Uint8Array;
  serial = 0;
  /** The sequence number of the last frame from before that description; -1 if there is none. */
  describedAfter = -1;
  /** The frames that have come since the last round. */
  readonly fresh: RelayedPose[] = [];
  /** Set while its poses are in the `delta` codec. */
  feeds: DeltaFeeds | undefined;
  /** About what one frame takes. */
  frameBytes = 0;
  clock = new SenderClock();
  readonly #services: AvatarServices;
  readonly #pace: TierPace;
  readonly #history = new PoseHistory();
  /** Each tier's last frame under the present description. */
  readonly #newestByTier: RelayedPose[] = [];
  #store!: FrameStore;
  #stream: object | undefined;
  #pose!: Pose;
  #layers: LayeredPose | undefined;
  #sequence = -1;
  #stampMs = -Infinity;
  #everyTierAtMs = -Infinity;
  #centre: Position | undefined;
  #centreSequence = -1;

  constructor(services: AvatarServices, slot: number, { id, peer }: AvatarIdentity, local: boolean) {
    this.#services = services;
    this.#pace = new TierPace(services.rate);
    this.slot = slot;
    this.id = id;
    this.peer = peer;
    this.local = local;
  }

  get prop(): string | undefined {
    return this.description.claim?.prop;
  }

  get meta(): Meta {
    return this.description.meta;
  }

  /** Undefined until a frame has come under the present description. */
  get newest(): RelayedPose | undefined {
    return this.#newestByTier[0];
  }

  get position(): Position | undefined {
    return this.#locate(MAX_RIDER_DEPTH);
  }

  readPose(out: Pose, timeMs?: number): boolean {
    checkPoseLength(this.rig, out, 'out');
    if (timeMs !== undefined) return this.#readPastPose(out, timeMs);
    const store = this.#store;
    if (!store.layered) return store.restore(store.newest, out);
    const layers = (this.#layers ??= new LayeredPose(this.rig));
    const runOnMs = this.newest?.header.still ? this.#services.loop.nowMs - this.#stampMs : 0;
    if (!store.restoreLayered(store.newest, layers)) return false;
    if (layers.lacks(this.clips)) out.set(this.rig.rest);
    evaluatePose(this.rig, this.clips, layers, layers, 0, Math.max(0, runOnMs), out);
    return true;
  }

  locateBone(bone: string | number, timeMs: number, mountTimeMs = timeMs): BoneLocation {
    const { feed, loop } = this.#services;
    const hostMs = toHostTime(timeMs, loop.nowMs);
    if (typeof hostMs === 'string') return { ok: false, code: hostMs };
    const mountMs = toHostTime(mountTimeMs, loop.nowMs);
    if (typeof mountMs === 'string') return { ok: false, code: mountMs };
    const moment = this.#history.momentAt(hostMs);
    if (!moment) return { ok: false, code: 'no-pose' };
    const { rig } = moment.from;
    const name = typeof bone === 'number' ? this.rig.names[bone] : bone;
    if (name === undefined || !rig.names.includes(name)) return { ok: false, code: 'no-bone' };
    // Names may repeat, so an index is the better guide for as long as it still fits.
    const index = typeof bone === 'number' && rig.names[bone] === name ? bone : rig.names.indexOf(name);
    const frame = boneFrameAt(moment, index, (id) => {
      const mount = feed.find(id);
      return mount && mount.#history.momentAt(mountMs);
    });
    if (typeof frame === 'string') return { ok: false, code: frame };
    const [x, y, z] = frame.position;
    return { ok: true, position: { x, y, z } };
  }

  /** The last frame of a tier, or the newest of all if the tier's next is overdue. */
  newestOn(tier: number): RelayedPose | undefined {
    const { newest } = this;
    const frame = this.#newestByTier[tier];
    return frame && newest!.sequence - frame.sequence < 1 << tier ? frame : newest;
  }

  describe(description: Description, bytes: Uint8Array): void {
    this.description = description;
    this.describedAfter = this.#sequence;
    this.record = encodeRecord('describe', { slot: this.slot, avatar: this.id, player: this.peer, description: bytes });
    if (this.serial++ === 0 && this.prop !== undefined) {
      const former = this.#services.feed.formerHolder(this.prop, this);
      if (former) this.#history.inherit(former.#history);
    }
    this.#newestByTier.length = this.fresh.length = 0;
  }

  start(rig: Rig, frames: FrameStore, clips: ClipList): boolean {
    this.rig = rig;
    this.clips = clips;
    this.#layers = undefined;
    this.clock = new SenderClock();
    this.#store = frames;
    this.#pose = rig.rest.slice();
    return true;
  }

  /** A host is given each rig with its description, so `start` follows at once. */
  stop(): void {}

  takePose(message: PoseMessage, sentMs: number): void {
    const { nowMs } = this.#services.loop;
    this.#services.counters.poses.received++;
    if (this.#store.stream !== this.#stream) this.#restart();
    this.clock.observe(sentMs, nowMs);
    if (this.#store.accepted > this.#sequence) this.#add(message, this.clock.toLocal(sentMs, nowMs), nowMs);
  }

  takeEvent(event: AvatarEvent, sentMs: number, nowMs: number): void {
    let restamped: Uint8Array;
    try {
      restamped = encodeEvent({ ...event, wireTime: wrapTime(this.clock.toLocal(sentMs, nowMs)) });
    } catch {
      // JSON such as 1e20 grows when it is written again, and can pass the limit.
      return this.#services.counters.refuse('malformed');
    }
    this.#services.feed.relayEvent(this, encodeRecord('event', { slot: this.slot, event: restamped }));
  }

  leave(): void {
    this.#services.feed.remove(this, this.#services.loop.nowMs);
  }

  /** The entry of a `predictive` frame against the references of `plan`. Undefined when one of them is gone. */
  recode(frame: RelayedPose, plan: ReferencePlan): Uint8Array | undefined {
    const entry = frame.find(plan);
    if (entry) return entry;
    const packet = this.#store.recode(frame.sequence, plan);
    if (!packet) return undefined;
    this.#services.counters.poses.encoded++;
    return frame.keep(plan, packet);
  }

  #readPastPose(out: Pose, timeMs: number): boolean {
    const hostMs = toHostTime(timeMs, this.#services.loop.nowMs);
    const moment = typeof hostMs === 'string' ? undefined : this.#history.momentAt(hostMs);
    if (moment?.from.rig.hash !== this.rig.hash) return false;
    poseAt(moment, out);
    return true;
  }

  #restart(): void {
    const store = this.#store;
    const { poses } = this.#services.counters;
    this.#stream = store.stream;
    this.#sequence = this.#centreSequence = this.describedAfter = -1;
    this.#newestByTier.length = this.fresh.length = 0;
    this.feeds = store.recodes ? undefined : new DeltaFeeds(this.rig, store, () => poses.encoded++);
    this.#services.feed.restart(this);
  }

  #add({ still, teleports, revision, packet }: PoseMessage, hostMs: number, nowMs: number): void {
    const lastSequence = this.#sequence;
    const sequence = (this.#sequence = this.#store.accepted);
    const before = this.newest?.header;
    const jumped = teleports !== before?.teleports;
    const everyTier = jumped || still !== before?.still || (still && nowMs - this.#everyTierAtMs >= STILL_REPEAT_MS);
    const rank = this.#pace.grant(everyTier ? SLOWEST_TIER : still ? 0 : this.#rankOf(lastSequence, sequence), nowMs);
    // What has missed some tiers is made up for by the next pose that stands still.
    if (everyTier) this.#everyTierAtMs = rank === SLOWEST_TIER ? nowMs : -Infinity;
    this.#stampMs = Math.max(this.#stampMs + TICK_MS, hostMs);
    const header = { wireTime: wrapTime(this.#stampMs), still, teleports, revision };
    this.#remember(header, nowMs);
    const frame = new RelayedPose(this.slot, sequence, rank, header);
    for (let tier = 0; tier <= rank; tier++) this.#newestByTier[tier] = frame;
    // Receivers at full rate hold what the sender's packet refers to, so it serves them as it is.
    const { recodes, acceptedPlan } = this.#store;
    if (recodes && acceptedPlan !== undefined) frame.keep(acceptedPlan, packet);
    if (this.fresh.push(frame) > MAX_FRESH) this.fresh.shift();
    this.frameBytes = packet.length;
    this.#services.feed.announce(this, rank, jumped);
  }

  /** Keeps the frame that was accepted last, at the time that receivers will read from its header. */
  #remember({ wireTime, still, teleports: cut }: PoseHeader, nowMs: number): void {
    const { rig, clips } = this;
    const { parent, rate } = this.description;
    const frame = this.#store.lendAccepted();
    const timeMs = unwrapTime(wireTime, this.#stampMs);
    this.#history.add({ timeMs, still, cut, frame, rig, clips, parent, intervalMs: 1000 / rate }, nowMs);
  }

  /**
   * Tiers take evenly spaced frames, which are the cheapest to code and the same for all their receivers. The slot
   * staggers avatars over the ticks, and a sender that is already slower than the host loses fewer frames. A frame
   * also takes the turns of those that were lost before it.
   */
  #rankOf(lastSequence: number, sequence: number): number {
    // The most trailing zeros of any number after the first, up to the second.
    const trailingZeros = 31 - Math.clz32((lastSequence + this.slot) ^ (sequence + this.slot));
    const headStart = Math.round(Math.log2(this.#services.rate / this.description.rate));
    return Math.max(0, Math.min(trailingZeros + headStart, SLOWEST_TIER));
  }

  /** A rider is where its mount is. */
  #locate(depth: number): Position | undefined {
    const { parent } = this.description;
    if (!parent || isCell(parent)) return this.#findCentre(parent);
    const mount = 'avatar' in parent && depth > 0 ? this.#services.feed.find(parent.avatar) : undefined;
    return mount && mount.#locate(depth - 1);
  }

  #findCentre(cell: CellAnchor | null): Position | undefined {
    // Until a frame has come under the present description, the newest pose may be in another space.
    if (this.#centreSequence === this.#sequence || !this.newest || !this.readPose(this.#pose)) return this.#centre;
    const { boneCount } = this.rig;
    world = worldMatrices(this.rig, this.#pose, world ?? new Float64Array(MATRIX_LENGTH * RIG_LIMITS.bones));
    const [x = 0, y = 0, z = 0] = cell ? placeOf(cell) : [];
    const centre = { x, y, z };
    for (let end = MATRIX_LENGTH; end <= MATRIX_LENGTH * boneCount; end += MATRIX_LENGTH) {
      centre.x += world[end - 3]! / boneCount;
      centre.y += world[end - 2]! / boneCount;
      centre.z += world[end - 1]! / boneCount;
    }
    this.#centreSequence = this.#sequence;
    return (this.#centre = centre);
  }
}
