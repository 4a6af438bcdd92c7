import { type BufferClock, JitterBuffer, type Timed } from '../playout/index.js';
import type { CellValue } from '../schema/index.js';
import { type EntityFrame, REFERENCE_FRAMES } from './entity-delta.js';
import { type EntityType, isOfType } from './entity-type.js';
import type { EntityUpdate, Identity } from './snapshot-reader.js';
import type { Layout } from './world-schema.js';

/** Frames are kept up to this many ticks behind the reference in use, because a late snapshot may need them. */
const REORDER_TICKS = 16;

/** An entity as a client sees it. */
export interface EntityView<T = unknown> {
  /** The entity's id at the authority. A later entity may have it too, with a view of its own. */
  readonly id: number;
  /** The type that it was spawned with. */
  readonly type: EntityType;
  /** Its state at the moment that the last `update` showed, interpolated. Read it again after each `update`. */
  readonly state: Readonly<T>;
  /** The newest state received, which is ahead of `state` by the playout delay. */
  readonly latest: Readonly<T>;
  /** Whether it is of `type`, or of a type that extends it. */
  is<U>(type: EntityType<U>): this is EntityView<U>;
}

/** What the tracks of one replica share. */
export interface Playhead {
  /** The moment that the last `update` showed, on the authority's clock. */
  readonly shownMs: number;
  /** The replica's timeline. The replica feeds it once for each snapshot, so `observe` here does nothing. */
  readonly clock: BufferClock;
}

interface Sample extends Timed {
  readonly values: readonly CellValue[];
  /** Restored when first needed. */
  state: unknown;
}

const sampleOf = (timeMs: number, values: readonly CellValue[], state?: unknown): Sample => ({
  timeMs,
  cut: values.at(-1) as number,
  values,
  state,
});

/** One entity at a replica: the frames that deltas refer to, and the samples that its view is drawn from. */
export class EntityTrack implements EntityView, Identity {
  readonly [Symbol.toStringTag] = 'EntityView';
  readonly id: number;
  readonly layout: Layout;
  readonly generation: number;
  /** When it appears and when it goes, on the authority's clock. */
  startMs = Infinity;
  endMs = Infinity;
  readonly #playhead: Playhead;
  /** In order of tick. A ring indexed by tick would not do, because a still entity's reference can be hours old. */
  readonly #frames: EntityFrame[] = [];
  readonly #buffer: JitterBuffer<Sample>;
  #state: unknown;
  #stateAtMs = NaN;

  constructor(id: number, { layout, generation }: Identity, playhead: Playhead) {
    this.id = id;
    this.layout = layout;
    this.generation = generation;
    this.#playhead = playhead;
    // No extrapolation: it could carry a value out of its declared range, or a ball through a wall.
    this.#buffer = new JitterBuffer(playhead.clock, { extrapolationMs: 0 });
  }

  get type(): EntityType {
    return this.layout.type;
  }

  get state(): Readonly<unknown> {
    const { shownMs } = this.#playhead;
    if (shownMs !== this.#stateAtMs) {
      const { from, to, amount } = this.#buffer.seek(shownMs)!;
      const { blend } = this.layout.coder;
      if (amount >= 1) this.#state = this.#restore(to);
      else if (amount > 0 && blend) this.#state = blend(this.#restore(from), this.#restore(to), amount);
      else this.#state = this.#restore(from);
      this.#stateAtMs = shownMs;
    }
    return this.#state as Readonly<unknown>;
  }

  get latest(): Readonly<unknown> {
    return this.#restore(this.#buffer.newest!) as Readonly<unknown>;
  }

  is<U>(type: EntityType<U>): this is EntityView<U> {
    return isOfType(this.type, type);
  }

  frameAt(tick: number): EntityFrame | undefined {
    return this.#frames.findLast((frame) => frame.tick === tick);
  }

  /** Takes an update for the moment `timeMs`, in any order. */
  add({ frame, woke }: EntityUpdate, timeMs: number, nowMs: number): void {
    const frames = this.#frames;
    const index = frames.findLastIndex((held) => held.tick <= frame.tick) + 1;
    if (frames[index - 1]?.tick === frame.tick) return;
    const isNewest = index === frames.length;
    frames.splice(index, 0, frame);
    const oldestTick = frame.earlier ? frame.tick - frame.earlierAge - REORDER_TICKS : -Infinity;
    while (frames.length > REFERENCE_FRAMES || frames[0]!.tick < oldestTick) frames.shift();

    this.startMs = Math.min(this.startMs, timeMs);
    const sample = sampleOf(timeMs, frame.values);
    if (isNewest) this.#append(sample, woke, nowMs);
    else if (timeMs < this.#buffer.newest!.timeMs) this.#buffer.insert(sample, nowMs);
  }

  #append(sample: Sample, woke: boolean, nowMs: number): void {
    const buffer = this.#buffer;
    const last = buffer.newest;
    if (last) {
      // The last values are repeated at the moment when the move begins, so that the view does not glide through a
      // rest. That is one tick ago for an entity that has just woken, and never before the moment that is already on
      // screen.
      const { shownMs, clock } = this.#playhead;
      const heldMs = woke ? Math.max(shownMs, sample.timeMs - clock.intervalMs) : shownMs;
      if (heldMs > last.timeMs && heldMs < sample.timeMs)
        buffer.insert(sampleOf(heldMs, last.values, last.state), nowMs);
      buffer.insert(sample, nowMs);
    }
    if (buffer.newest === sample) return;
    // The buffer refuses a sample that a stall has made too late. But this one has been acknowledged and will not be
    // sent again, so the buffer starts afresh from it.
    buffer.clear();
    buffer.insert(sample, nowMs);
  }

  #restore(sample: Sample): unknown {
    return (sample.state ??= this.layout.coder.restore({ values: sample.values, at: 0 }));
  }
}
