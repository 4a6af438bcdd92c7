import { FrameStore, type ReferencePlan } from '../codec/index.js';
import { TICK_MS, wrapTime } from '../playout/index.js';
import { checkPoseLength, MATRIX_LENGTH, type Pose, RIG_LIMITS, type Rig, worldMatrices } from '../pose/index.js';
import {
  type Cell,
  type Description,
  encodeRecord,
  type Frame,
  HeldFrames,
  isCell,
  type Meta,
  placeOf,
  REVISION_MASK,
} from '../room/index.js';
import type { AvatarTable } from './avatar-table.js';
import { DeltaFeeds } from './delta-feeds.js';
import type { Position, RelayAvatar } from './host.js';
import { SenderClock } from './sender-clock.js';
import { SLOWEST_TIER, SourceFrame } from './source-frame.js';
import { TierPace } from './tier-pace.js';

/** Of a backlog, only this many frames are passed on. */
const MAX_FRESH = 8;
/** A still avatar's repeats reach every tier this often, in case its last pose was lost. */
const STILL_REPEAT_MS = 400;
/** Riders of riders are followed this far. */
const MAX_RIDER_DEPTH = 4;

let world: Float64Array | undefined;

/** One avatar as its sender describes and poses it, held so that each receiver can be sent what it can decode. */
export class SourceAvatar implements RelayAvatar {
  readonly id: string;
  readonly peer: string;
  readonly slot: number;
  /** Whether its sender is on this node. */
  readonly local: boolean;
  rig!: Rig;
  description!: Description;
  /** The record that describes it to a receiver, and how many there have been. */
  record!: Uint8Array;
  serial = 0;
  /** The frames that have come since the last round. */
  readonly fresh: SourceFrame[] = [];
  /** Set while its poses are in the `delta` codec. */
  feeds: DeltaFeeds | undefined;
  /** About what one frame takes. */
  frameBytes = 0;
  /** Since when it has been unable to go on without a keyframe; Infinity while it can. */
  lostSinceMs = Infinity;
  readonly #table: AvatarTable;
  readonly #pace: TierPace;
  /** Each tier's last frame under the present description. */
  readonly #newestByTier: SourceFrame[] = [];
  #store!: FrameStore;
  #stream: object | undefined;
  #clock!: SenderClock;
  #pose!: Pose;
  readonly #held = new HeldFrames();
  #sequence = -1;
  #stampMs = -Infinity;
  #everyTierAtMs = -Infinity;
  #centre: Position | undefined;
  #centreSequence = -1;

  constructor(table: AvatarTable, slot: number, id: string, peer: string, local: boolean) {
    this.#table = table;
    this.#pace = new TierPace(table.context.rate);
    this.slot = slot;
    this.id = id;
    this.peer = peer;
    this.local = local;
  }

  get meta(): Meta {
    return this.description.meta;
  }

  /** Undefined until a frame has come under the present description. */
  get newest(): SourceFrame | undefined {
    return this.#newestByTier[0];
  }

  /** Rises with each keyframe that brings other settings. */
  get setUps(): number {
    return this.#store.setUps;
  }

  get position(): Position | undefined {
    return this.#locate(MAX_RIDER_DEPTH);
  }

  readPose(out: Pose): boolean {
    checkPoseLength(this.rig, out, 'out');
    return this.#store.restore(this.#store.newest, out);
  }

  /** The last frame of a tier, or the newest of all if the tier's next is overdue. */
  newestOn(tier: number): SourceFrame | undefined {
    const { newest } = this;
    const frame = this.#newestByTier[tier];
    return frame && newest!.sequence - frame.sequence < 1 << tier ? frame : newest;
  }

  /** Takes a newer description, and the frames that were waiting for it. */
  describe(description: Description, bytes: Uint8Array, rig: Rig): void {
    const { nowMs } = this.#table.context;
    if (description.stream !== this.description?.stream || rig !== this.rig) {
      this.rig = rig;
      this.#store = new FrameStore(rig, { keepAll: true, acceptLate: true });
      this.#clock = new SenderClock();
      this.#pose = new Float32Array(rig.poseLength);
    }
    this.description = description;
    this.record = encodeRecord('describe', { slot: this.slot, avatar: this.id, player: this.peer, description: bytes });
    this.serial++;
    this.#newestByTier.length = this.fresh.length = 0;
    this.lostSinceMs = nowMs;
    for (const { frame } of this.#held.takeAll()) this.receive(frame);
  }

  /** Takes a frame, of which nothing is kept, and says whether it was decoded. Without one, its references end. */
  receive(frame: Frame | undefined): boolean {
    const { context } = this.#table;
    const store = this.#store;
    if (!frame) {
      store.clear();
      return true;
    }
    const sentMs = this.#clock.unwrap(frame.wireTime, context.nowMs);
    const described = frame.revision === (this.description.revision & REVISION_MASK);
    const code = described ? store.accept(frame.packet) : 'undescribed';
    if (code) {
      if (code === 'undescribed') this.#held.add(frame, sentMs, context.nowMs);
      if (code !== 'stale') this.lostSinceMs = Math.min(this.lostSinceMs, context.nowMs);
      context.refuse(code);
      return false;
    }
    context.totals.poses.received++;
    if (store.stream !== this.#stream) this.#restart();
    this.#clock.observe(sentMs, context.nowMs);
    if (store.accepted > this.#sequence) this.#add(frame, this.#clock.toHost(sentMs, context.nowMs));
    return true;
  }

  /** The host's time for a moment on its sender's clock, as it goes on the wire. */
  restamp(wireTime: number): number {
    const { nowMs } = this.#table.context;
    return wrapTime(this.#clock.toHost(this.#clock.unwrap(wireTime, nowMs), nowMs));
  }

  /** The entry of a `predictive` frame against the references of `plan`. Undefined when one of them is gone. */
  recode(frame: SourceFrame, plan: ReferencePlan): Uint8Array | undefined {
    const entry = frame.find(plan);
    if (entry) return entry;
    const packet = this.#store.recode(frame.sequence, plan);
    if (!packet) return undefined;
    this.#table.context.totals.poses.encoded++;
    return frame.keep(plan, packet);
  }

  #restart(): void {
    const store = this.#store;
    const { poses } = this.#table.context.totals;
    this.#stream = store.stream;
    this.#sequence = this.#centreSequence = -1;
    this.#newestByTier.length = this.fresh.length = 0;
    this.feeds = store.recodes ? undefined : new DeltaFeeds(this.rig, store, () => poses.encoded++);
    this.#table.restart(this);
  }

  #add({ still, teleports, revision, packet }: Frame, hostMs: number): void {
    const { nowMs } = this.#table.context;
    const lastSequence = this.#sequence;
    const sequence = (this.#sequence = this.#store.accepted);
    const before = this.newest?.header;
    const jumped = teleports !== before?.teleports;
    const everyTier = jumped || (still && (!before?.still || nowMs - this.#everyTierAtMs >= STILL_REPEAT_MS));
    const rank = this.#pace.grant(everyTier ? SLOWEST_TIER : still ? 0 : this.#rankOf(lastSequence, sequence), nowMs);
    // What has missed some tiers is made up for by the next pose that stands still.
    if (everyTier) this.#everyTierAtMs = rank === SLOWEST_TIER ? nowMs : -Infinity;
    this.#stampMs = Math.max(this.#stampMs + TICK_MS, hostMs);
    const header = { wireTime: wrapTime(this.#stampMs), still, teleports, revision };
    const frame = new SourceFrame(this.slot, sequence, rank, header);
    for (let tier = 0; tier <= rank; tier++) this.#newestByTier[tier] = frame;
    // Receivers at full rate hold what the sender's packet refers to, so it serves them as it is.
    const { recodes, acceptedPlan } = this.#store;
    if (recodes && acceptedPlan !== undefined) frame.keep(acceptedPlan, packet);
    if (this.fresh.push(frame) > MAX_FRESH) this.fresh.shift();
    this.frameBytes = packet.length;
    this.lostSinceMs = Infinity;
    this.#table.announce(this, rank, jumped);
  }

  /**
   * Tiers take evenly spaced frames, which are the cheapest to code and the same for all their receivers. The slot
   * staggers avatars over the ticks, and a sender that is already slower than the host loses fewer frames. A frame
   * also takes the turns of those that were lost before it.
   */
  #rankOf(lastSequence: number, sequence: number): number {
    // The most trailing zeros of any number after the first, up to the second.
    const trailingZeros = 31 - Math.clz32((lastSequence + this.slot) ^ (sequence + this.slot));
    const headStart = Math.round(Math.log2(this.#table.context.rate / this.description.rate));
    return Math.max(0, Math.min(trailingZeros + headStart, SLOWEST_TIER));
  }

  /** A rider is where its mount is. */
  #locate(depth: number): Position | undefined {
    const { parent } = this.description;
    if (!parent || isCell(parent)) return this.#findCentre(parent);
    const mount = 'avatar' in parent && depth > 0 ? this.#table.avatars.get(parent.avatar) : undefined;
    return mount && mount.#locate(depth - 1);
  }

  #findCentre(cell: Cell | null): Position | undefined {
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
