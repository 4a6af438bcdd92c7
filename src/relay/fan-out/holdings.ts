import { KEYFRAME, planOf, ReferencePlanner, WINDOW } from '../../codec/index.js';
import { type BundleWriter, encodeRestart } from '../../hosted/index.js';
import type { Counters } from '../counters.js';
import { grown } from './avatar-table.js';
import { LONE_FEED } from './delta-feeds.js';
import type { RelayedAvatar } from './relayed-avatar.js';
import type { RelayedPose } from './relayed-pose.js';
import { NO_STEP, type StepCache } from './step-cache.js';

/** In place of a frame, a feed or a description. */
export const NONE = -1;

/**
 * A holding is one number, so that a pose costs one read of memory: the sequence number of the last frame that was sent,
 * and a shape. For `predictive` the shape is how many evenly spaced frames end at the last, and their gap. For `delta`
 * it is the feed. Sequence numbers are below 2^43, so the sum is exact.
 */
const SHAPES = 4 * WINDOW;
const holdingOf = (last: number, shape: number): number => SHAPES * last + shape;
const lastIn = (holding: number): number => Math.floor(holding / SHAPES);
const shapeIn = (holding: number): number => holding - SHAPES * lastIn(holding);
/** The holding of a receiver that has no frame. Its `last` is NONE, and its shape is no feed. */
const NOTHING = -1;

/** A frame that was sent on a link that may lose it. */
export interface Receipt {
  readonly slot: number;
  /** Undefined in the `delta` codec, which needs no acks. */
  readonly planner: ReferencePlanner | undefined;
  readonly sequence: number;
}

/**
 * Which frames of each avatar one receiver holds, and so in which form it can be sent the next. On an ordered link
 * that is one number an avatar: receivers on the same tier come to the same plan, and share its bytes.
 */
export class Holdings {
  ordered = true;
  readonly #writer: BundleWriter<Receipt>;
  readonly #counts: Counters['poses'];
  readonly #steps: StepCache;
  /** By slot: the holding, and the serial of the description that was sent. */
  #held = new Float64Array(0);
  #described = new Float64Array(0);
  /** Where packets may be lost, references wait for their acks. */
  readonly #planners: (ReferencePlanner | undefined)[] = [];

  constructor(steps: StepCache, writer: BundleWriter<Receipt>, counts: Counters['poses']) {
    this.#writer = writer;
    this.#counts = counts;
    this.#steps = steps;
  }

  grow(slots: number): void {
    this.#held = grown(this.#held, slots, NOTHING);
    this.#described = grown(this.#described, slots, NONE);
  }

  /** The sequence number of the last frame that was sent. */
  lastOf(slot: number): number {
    return lastIn(this.#held[slot]!);
  }

  /** The serial of the description that was sent. */
  describedOf(slot: number): number {
    return this.#described[slot]!;
  }

  setDescribed(slot: number, serial: number): void {
    this.#described[slot] = serial;
  }

  /** Makes the slot's next packet a keyframe. */
  clear(slot: number): void {
    this.#held[slot] = NOTHING;
    if (slot < this.#planners.length) this.#planners[slot] = undefined;
  }

  /** The size of what `follow` would send; 0 if it would send nothing. */
  bytesToFollow(slot: number, tier: number): number {
    const step = this.#findStep(slot, tier);
    return step === NO_STEP ? 0 : this.#steps.bytesOf(step);
  }

  /** Sends what a receiver with the same holding was sent in this round, and returns its size; 0 if there was none. */
  follow(slot: number, tier: number): number {
    const steps = this.#steps;
    const step = this.#findStep(slot, tier);
    if (step === NO_STEP) return 0;
    this.#held[slot] = steps.take(step, this.#writer);
    this.#counts.sent += steps.posesOf(step);
    return steps.bytesOf(step);
  }

  /** Adds the tier's frames of this round to the bundle, and returns their size. Others may then follow. */
  writeFresh(avatar: RelayedAvatar, tier: number): number {
    const { slot } = avatar;
    const before = this.#held[slot]!;
    const entries: Uint8Array[] = [];
    let bytes = 0;
    for (const frame of avatar.fresh) {
      const entry = frame.rank >= tier ? this.write(avatar, frame, tier) : undefined;
      if (entry) entries.push(entry);
      bytes += entry?.length ?? 0;
    }
    // Whoever holds a frame has its description too, but would not hear of a later one by following.
    if (bytes > 0 && this.ordered && !avatar.feeds && lastIn(before) > avatar.describedAfter) {
      this.#steps.keep(slot, tier, before, this.#held[slot]!, entries);
    }
    return bytes;
  }

  /** Adds `frame` to the bundle, and returns its entry. Undefined if it cannot be sent. */
  write(avatar: RelayedAvatar, frame: RelayedPose, tier: number): Uint8Array | undefined {
    let entry: Uint8Array | undefined;
    if (avatar.feeds) entry = this.#writeDelta(avatar, frame, tier);
    else entry = this.ordered ? this.#writeOrdered(avatar, frame) : this.#writeAcked(avatar, frame);
    if (entry) this.#counts.sent++;
    return entry;
  }

  #findStep(slot: number, tier: number): number {
    return this.ordered ? this.#steps.find(slot, tier, this.#held[slot]!) : NO_STEP;
  }

  #writeOrdered(avatar: RelayedAvatar, frame: RelayedPose): Uint8Array | undefined {
    const holding = this.#held[avatar.slot]!;
    const age = frame.sequence - lastIn(holding);
    const gap = shapeIn(holding) >> 2;
    let count = holding === NOTHING ? 0 : shapeIn(holding) & 3;
    while (count > 0 && age + gap * (count - 1) >= WINDOW) count--;
    let entry = count > 0 ? avatar.recode(frame, planOf(count, age, count > 1 ? gap : 0)) : undefined;
    if (!entry) {
      count = 0;
      entry = avatar.recode(frame, KEYFRAME);
      if (!entry) return undefined;
    }
    const shape = count === 0 ? 1 : (age << 2) | (count > 1 && age === gap ? 3 : 2);
    this.#held[avatar.slot] = holdingOf(frame.sequence, shape);
    this.#writer.add(entry);
    return entry;
  }

  #writeAcked(avatar: RelayedAvatar, frame: RelayedPose): Uint8Array | undefined {
    const { sequence } = frame;
    const planner = (this.#planners[avatar.slot] ??= new ReferencePlanner('acked'));
    let plan = planner.plan(sequence);
    const entry = avatar.recode(frame, plan) ?? avatar.recode(frame, (plan = KEYFRAME));
    if (!entry) return undefined;
    planner.commit(sequence, plan);
    this.#held[avatar.slot] = holdingOf(sequence, 0);
    this.#writer.add(entry, { slot: avatar.slot, planner, sequence });
    return entry;
  }

  #writeDelta(avatar: RelayedAvatar, frame: RelayedPose, tier: number): Uint8Array | undefined {
    const { slot } = avatar;
    const feeds = avatar.feeds!;
    const followed = shapeIn(this.#held[slot]!);
    let feed = tier;
    const onTier = this.ordered && frame.rank >= tier && avatar.fresh.includes(frame);
    let entry = onTier ? feeds.entry(frame, feed, feed === followed ? this.lastOf(slot) : NONE) : undefined;
    entry ??= feeds.entry(frame, (feed = LONE_FEED), NONE);
    if (!entry) return undefined;
    if (feed !== followed) this.#writer.add(encodeRestart(slot));
    this.#held[slot] = holdingOf(frame.sequence, feed);
    this.#writer.add(entry, this.ordered ? undefined : { slot, planner: undefined, sequence: frame.sequence });
    return entry;
  }
}
