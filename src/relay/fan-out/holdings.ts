import { countOf, gapOf, KEYFRAME, planOf, ReferencePlanner, WINDOW } from '../../codec/index.js';
import { type BundleWriter, encodeRestart } from '../../hosted/index.js';
import type { Counters } from '../counters.js';
import { grown } from './avatar-table.js';
import { LONE_FEED } from './delta-feeds.js';
import type { RelayedAvatar } from './relayed-avatar.js';
import type { RelayedPose } from './relayed-pose.js';
import { DESCRIBED, HOLDING_LENGTH, LAST, SHAPE, type StepCache } from './step-cache.js';

/** In place of a frame, a feed or a description. */
export const NONE = -1;

/** A frame that was sent on a link that may lose it. */
export interface Receipt {
  readonly slot: number;
  /** Undefined in the `delta` codec, which needs no acks. */
  readonly planner: ReferencePlanner | undefined;
  readonly sequence: number;
}

/**
 * Which frames of each avatar one receiver holds, and so in which form it can be sent the next. On an ordered link
 * that is two numbers an avatar: receivers on the same tier come to the same plan, and share its bytes.
 */
export class Holdings {
  ordered = true;
  readonly #writer: BundleWriter<Receipt>;
  readonly #counts: Counters['poses'];
  readonly #steps: StepCache;
  /**
   * By slot: the last frame that was sent, its shape, and the serial of the description. For `predictive` the shape is
   * how many evenly spaced frames end at the last, and their gap, as a plan. For `delta` it is the feed.
   */
  #held = new Float64Array(0);
  /** Where packets may be lost, references wait for their acks. */
  readonly #planners: (ReferencePlanner | undefined)[] = [];

  constructor(steps: StepCache, writer: BundleWriter<Receipt>, counts: Counters['poses']) {
    this.#writer = writer;
    this.#counts = counts;
    this.#steps = steps;
  }

  grow(slots: number): void {
    this.#held = grown(this.#held, HOLDING_LENGTH * slots, NONE);
  }

  /** The sequence number of the last frame that was sent. */
  lastOf(slot: number): number {
    return this.#held[HOLDING_LENGTH * slot + LAST]!;
  }

  /** The serial of the description that was sent. */
  describedOf(slot: number): number {
    return this.#held[HOLDING_LENGTH * slot + DESCRIBED]!;
  }

  setDescribed(slot: number, serial: number): void {
    this.#held[HOLDING_LENGTH * slot + DESCRIBED] = serial;
  }

  /** Makes the slot's next packet a keyframe. */
  clear(slot: number): void {
    this.#held[HOLDING_LENGTH * slot + LAST] = this.#held[HOLDING_LENGTH * slot + SHAPE] = NONE;
    if (slot < this.#planners.length) this.#planners[slot] = undefined;
  }

  /** The entry that another receiver with the same holding has been sent in this round, if there is one. */
  findStep(slot: number, tier: number): Uint8Array | undefined {
    return this.ordered ? this.#steps.find(slot, tier, this.#held) : undefined;
  }

  /** Adds the entry of `findStep` to the bundle, and returns its size; 0 if there is none. */
  follow(slot: number, tier: number): number {
    const entry = this.findStep(slot, tier);
    if (!entry) return 0;
    this.#steps.take(slot, tier, this.#held);
    this.#writer.add(entry);
    this.#counts.sent++;
    return entry.length;
  }

  /** Adds `frame` to the bundle, and returns its size. With `isOnly`, the tier has no other frame in this round. */
  write(avatar: RelayedAvatar, frame: RelayedPose, tier: number, isOnly: boolean): number {
    const held = this.#held;
    const at = HOLDING_LENGTH * avatar.slot;
    const last = held[at + LAST]!;
    const shape = held[at + SHAPE]!;
    let entry: Uint8Array | undefined;
    if (avatar.feeds) entry = this.#writeDelta(avatar, frame, tier);
    else entry = this.ordered ? this.#writeOrdered(avatar, frame) : this.#writeAcked(avatar, frame);
    if (!entry) return 0;
    held[at + LAST] = frame.sequence;
    if (isOnly && this.ordered && !avatar.feeds) this.#steps.keep(avatar.slot, tier, last, shape, held, entry);
    this.#counts.sent++;
    return entry.length;
  }

  #writeOrdered(avatar: RelayedAvatar, frame: RelayedPose): Uint8Array | undefined {
    const at = HOLDING_LENGTH * avatar.slot;
    const last = this.#held[at + LAST]!;
    const shape = this.#held[at + SHAPE]!;
    const age = frame.sequence - last;
    const gap = gapOf(shape);
    let count = last === NONE ? 0 : countOf(shape);
    while (count > 0 && age + gap * (count - 1) >= WINDOW) count--;
    let entry = count > 0 ? avatar.recode(frame, planOf(count, age, count > 1 ? gap : 0)) : undefined;
    if (!entry) {
      count = 0;
      entry = avatar.recode(frame, KEYFRAME);
      if (!entry) return undefined;
    }
    this.#held[at + SHAPE] = count === 0 ? planOf(1, 0, 0) : planOf(count > 1 && age === gap ? 3 : 2, 0, age);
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
    this.#writer.add(entry, { slot: avatar.slot, planner, sequence });
    return entry;
  }

  #writeDelta(avatar: RelayedAvatar, frame: RelayedPose, tier: number): Uint8Array | undefined {
    const { slot } = avatar;
    const feeds = avatar.feeds!;
    const followed = this.#held[HOLDING_LENGTH * slot + SHAPE]!;
    let feed = tier;
    const onTier = this.ordered && frame.rank >= tier && avatar.fresh.includes(frame);
    let entry = onTier ? feeds.entry(frame, feed, feed === followed ? this.lastOf(slot) : NONE) : undefined;
    entry ??= feeds.entry(frame, (feed = LONE_FEED), NONE);
    if (!entry) return undefined;
    if (feed !== followed) this.#writer.add(encodeRestart(slot));
    this.#held[HOLDING_LENGTH * slot + SHAPE] = feed;
    this.#writer.add(entry, this.ordered ? undefined : { slot, planner: undefined, sequence: frame.sequence });
    return entry;
  }
}
