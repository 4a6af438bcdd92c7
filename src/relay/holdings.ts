import { countOf, gapOf, KEYFRAME, planOf, ReferencePlanner, WINDOW } from '../codec/index.js';
import { encodeEntry } from '../room/index.js';
import { grown } from './avatar-table.js';
import { LONE_FEED } from './delta-feeds.js';
import type { HostContext } from './host-context.js';
import type { SourceAvatar } from './source-avatar.js';
import type { SourceFrame } from './source-frame.js';

const NO_FEED = -1;

/**
 * Which frames of each avatar one receiver holds, and so in which form it can be sent the next. On an ordered link
 * that is two numbers an avatar: receivers on the same tier come to the same plan, and share its bytes.
 */
export class Holdings {
  /** By slot: the last frame that was sent, or -1. */
  last = new Float64Array(0);
  ordered = true;
  readonly #context: HostContext;
  /** `predictive`: how many evenly spaced frames end at `last`, and their gap, as a plan. `delta`: the feed. */
  #shapes = new Int32Array(0);
  /** Where packets may be lost, references wait for their acks. */
  readonly #planners: (ReferencePlanner | undefined)[] = [];

  constructor(context: HostContext) {
    this.#context = context;
  }

  grow(length: number): void {
    this.last = grown(this.last, length, -1);
    this.#shapes = grown(this.#shapes, length, NO_FEED);
  }

  /** Makes the slot's next packet a keyframe. */
  clear(slot: number): void {
    this.last[slot] = -1;
    this.#shapes[slot] = NO_FEED;
    if (slot < this.#planners.length) this.#planners[slot] = undefined;
  }

  /** Adds `frame` to the bundle being written, and returns its size. */
  write(avatar: SourceAvatar, frame: SourceFrame, tier: number): number {
    let entry: Uint8Array | undefined;
    if (avatar.feeds) entry = this.#writeDelta(avatar, frame, tier);
    else entry = this.ordered ? this.#writeOrdered(avatar, frame) : this.#writeAcked(avatar, frame);
    if (!entry) return 0;
    this.last[avatar.slot] = frame.sequence;
    this.#context.totals.poses.sent++;
    return entry.length;
  }

  #writeOrdered(avatar: SourceAvatar, frame: SourceFrame): Uint8Array | undefined {
    const last = this.last[avatar.slot]!;
    const shape = this.#shapes[avatar.slot]!;
    const age = frame.sequence - last;
    const gap = gapOf(shape);
    let count = last < 0 ? 0 : countOf(shape);
    while (count > 0 && age + gap * (count - 1) >= WINDOW) count--;
    let entry = count > 0 ? avatar.recode(frame, planOf(count, age, count > 1 ? gap : 0)) : undefined;
    if (!entry) {
      count = 0;
      entry = avatar.recode(frame, KEYFRAME);
      if (!entry) return undefined;
    }
    this.#shapes[avatar.slot] = count === 0 ? planOf(1, 0, 0) : planOf(count > 1 && age === gap ? 3 : 2, 0, age);
    this.#context.writer.add(entry);
    return entry;
  }

  #writeAcked(avatar: SourceAvatar, frame: SourceFrame): Uint8Array | undefined {
    const { sequence } = frame;
    const planner = (this.#planners[avatar.slot] ??= new ReferencePlanner('acked'));
    let plan = planner.plan(sequence);
    const entry = avatar.recode(frame, plan) ?? avatar.recode(frame, (plan = KEYFRAME));
    if (!entry) return undefined;
    planner.commit(sequence, plan);
    this.#context.writer.add(entry, { slot: avatar.slot, planner, sequence });
    return entry;
  }

  #writeDelta(avatar: SourceAvatar, frame: SourceFrame, tier: number): Uint8Array | undefined {
    const { slot } = avatar;
    const feeds = avatar.feeds!;
    const followed = this.#shapes[slot]!;
    let feed = tier;
    const onTier = this.ordered && frame.rank >= tier && avatar.fresh.includes(frame);
    let entry = onTier ? feeds.entry(frame, feed, feed === followed ? this.last[slot]! : -1) : undefined;
    entry ??= feeds.entry(frame, (feed = LONE_FEED), -1);
    if (!entry) return undefined;
    if (feed !== followed) this.#context.writer.add(encodeEntry(slot));
    this.#shapes[slot] = feed;
    this.#context.writer.add(entry, this.ordered ? undefined : { slot, planner: undefined, sequence: frame.sequence });
    return entry;
  }
}
