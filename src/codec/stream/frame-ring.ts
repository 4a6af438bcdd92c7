import { SequenceRing } from '../../bits/index.js';
import type { Frame, FrameCodec, References } from '../frame-codec.js';
import { ageOf, countOf, gapOf, KEYFRAME, type ReferencePlan, WINDOW } from './reference-plan.js';

const NO_FRAME: Frame = /* @__PURE__ */ new Int32Array(0);

/** One codec's recent frames by sequence number. Frames that drop out are used again. */
export class FrameRing {
  readonly codec: FrameCodec;
  readonly #spare: Frame[] = [];
  #spareCount = 0;
  readonly #ring = new SequenceRing<Frame>(WINDOW, (frame) => this.recycle(frame));
  readonly #references: References = { count: 0, age: 0, gap: 0, frames: [NO_FRAME, NO_FRAME, NO_FRAME] };
  #releasedBefore = 0;
  #lent: Set<Frame> | undefined;

  constructor(codec: FrameCodec) {
    this.codec = codec;
  }

  /** -Infinity while the ring is empty. */
  get newest(): number {
    return this.#ring.newest;
  }

  get(sequence: number): Frame | undefined {
    return this.#ring.get(sequence);
  }

  /** Whether `sequence` is recent enough that its frame would still be here, had it come. */
  mayHold(sequence: number): boolean {
    return sequence >= this.#releasedBefore && this.#ring.covers(sequence);
  }

  /** A frame to fill, and then to `set` or `recycle`. */
  borrow(): Frame {
    return this.#spareCount > 0 ? this.#spare[--this.#spareCount]! : new Int32Array(this.codec.frameLength);
  }

  recycle(frame: Frame): void {
    if (!this.#lent?.has(frame)) this.#spare[this.#spareCount++] = frame;
  }

  /** Keeps a frame from being used again until `takeBack`. If it drops out before then, it is left to its borrower. */
  lend(frame: Frame): void {
    (this.#lent ??= new Set()).add(frame);
  }

  takeBack(frame: Frame): void {
    this.#lent!.delete(frame);
  }

  set(sequence: number, frame: Frame): void {
    if (!this.#ring.set(sequence, frame)) this.recycle(frame);
  }

  /** Lets go of older frames, so that an ordered stream cycles through four and they stay in the cache. */
  releaseBefore(sequence: number): void {
    for (let old = Math.max(this.#releasedBefore, sequence - WINDOW); old < sequence; old++) {
      const frame = this.#ring.take(old);
      if (frame) this.recycle(frame);
    }
    if (sequence > this.#releasedBefore) this.#releasedBefore = sequence;
  }

  /** The frames that `plan` names for `sequence`, valid until the next call; undefined when one is not held. */
  references(sequence: number, plan: ReferencePlan): References | undefined {
    const references = this.#references;
    references.count = countOf(plan);
    references.age = ageOf(plan);
    references.gap = gapOf(plan);
    for (let i = 0; i < references.count; i++) {
      const frame = this.#ring.get(sequence - references.age - i * references.gap);
      if (!frame) return undefined;
      references.frames[i] = frame;
    }
    return references;
  }

  /** References to `frame` alone, as the frame just before, whether it is held or not. Valid until the next call. */
  justBefore(frame: Frame): References {
    const references = this.references(0, KEYFRAME)!;
    references.count = references.age = 1;
    references.frames[0] = frame;
    return references;
  }
}
