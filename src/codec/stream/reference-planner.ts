import { KEYFRAME, planOf, reachOf, type ReferencePlan, WINDOW } from './reference-plan.js';

const MOST_HELD = 8;

/**
 * What the link promises.
 * - `ordered`: every packet arrives, in order.
 * - `acked`: packets may be lost, and you tell the encoder which ones were decoded.
 * - `lossy`: packets may be lost, and nothing comes back.
 */
export type Delivery = 'ordered' | 'acked' | 'lossy';

/** Tracks which frames one receiver holds, and picks the references of its next packet. */
export class ReferencePlanner {
  readonly #delivery: Delivery;
  readonly #depth: number;
  readonly #keyframeInterval: number;
  /** Frames that the receiver holds, newest first. */
  readonly #held = [0, 0, 0, 0, 0, 0, 0, 0];
  #heldCount = 0;
  /** Receivers let go of what is older than a packet's oldest reference, so nothing before this is ever used again. */
  #floor = 0;
  #newest = -1;
  #sinceKeyframe = 0;
  #requested = true;

  /** `depth` is the most references that the codec can use. */
  constructor(delivery: Delivery, depth = 3, keyframeInterval = Infinity) {
    this.#delivery = delivery;
    this.#depth = depth;
    this.#keyframeInterval = keyframeInterval;
  }

  /** Whether a keyframe has been asked for and not yet sent. It starts true. */
  get keyframeRequested(): boolean {
    return this.#requested;
  }

  /** The oldest sequence number that a later plan may name. */
  get floor(): number {
    return this.#floor;
  }

  requestKeyframe(): void {
    this.#requested = true;
  }

  /** The best references for frame `sequence`. Changes nothing. */
  plan(sequence: number): ReferencePlan {
    const held = this.#held;
    const age = sequence - held[0]!;
    if (this.#heldCount === 0 || age >= WINDOW || this.#wantsKeyframe()) return KEYFRAME;
    const oldest = Math.max(this.#floor, sequence - WINDOW + 1);
    if (this.#depth === 1 || this.#heldCount === 1 || held[1]! < oldest) return planOf(1, age, 0);

    // Three evenly spaced frames show acceleration, which is worth a wider gap than two frames would need.
    const nearestGap = held[0]! - held[1]!;
    for (let second = 1; second < this.#heldCount; second++) {
      const gap = held[0]! - held[second]!;
      if (gap > 2 * nearestGap || held[second]! - gap < oldest) break;
      for (let third = second + 1; third < this.#heldCount; third++) {
        if (held[third] === held[second]! - gap) return planOf(3, age, gap);
      }
    }
    return planOf(2, age, nearestGap);
  }

  /** Records that frame `sequence` went out under `plan`. Sequence numbers must rise, and may skip. */
  commit(sequence: number, plan: ReferencePlan): void {
    if (plan !== KEYFRAME) this.#floor = sequence - reachOf(plan);
    else if (this.#wantsKeyframe() || this.#delivery !== 'acked') {
      // A receiver may start at this keyframe, so nothing after it may refer to anything before it.
      this.#floor = sequence;
      this.#heldCount = this.#sinceKeyframe = 0;
      this.#requested = false;
    }
    this.#newest = sequence;
    this.#sinceKeyframe++;
    if (this.#delivery === 'ordered' || (this.#delivery === 'lossy' && plan === KEYFRAME)) this.#hold(sequence);
  }

  /** Records that the receiver accepted a frame that was committed. Only `acked` delivery listens. */
  acknowledge(sequence: number): void {
    if (this.#delivery === 'acked' && sequence >= this.#floor && sequence <= this.#newest) this.#hold(sequence);
  }

  #wantsKeyframe(): boolean {
    return this.#requested || this.#sinceKeyframe >= this.#keyframeInterval;
  }

  #hold(sequence: number): void {
    const held = this.#held;
    let place = 0;
    while (place < this.#heldCount && held[place]! > sequence) place++;
    if (place === MOST_HELD || (place < this.#heldCount && held[place] === sequence)) return;
    this.#heldCount = Math.min(this.#heldCount + 1, MOST_HELD);
    for (let i = this.#heldCount - 1; i > place; i--) held[i] = held[i - 1]!;
    held[place] = sequence;
  }
}
