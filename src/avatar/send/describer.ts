import { TokenBucket } from '../../base/index.js';
import type { Claim } from '../claim.js';
import { copyMeta, type Description, isSameMeta } from '../messages.js';
import type { Meta } from '../room.js';

const REFRESHES_PER_SECOND = 4;
const REFRESH_BURST_SECONDS = 0.75;

/** Keeps an avatar's description, and knows when it is owed: after a change, and to those who ask. */
export class Describer {
  /** The description as it stands. Its revision rises only when it is sent. */
  current: Description;
  readonly #refreshes = new TokenBucket(REFRESHES_PER_SECOND, REFRESH_BURST_SECONDS);
  /** What has changed since it was last sent. */
  #change: 'nothing' | 'clips' | 'more' = 'more';
  #isAskedFor = false;

  /** `meta` is kept, so it must be a checked copy. */
  constructor(rate: number, meta: Meta, claim: Claim | undefined) {
    this.current = { revision: 0, stream: 0, rigHash: 0, rate, parent: null, meta, claim };
  }

  /** Whether it has changed since it was last sent. */
  get isRevised(): boolean {
    return this.#change !== 'nothing';
  }

  revise(changes: Partial<Description>): void {
    this.current = { ...this.current, ...changes };
    this.#change = 'more';
  }

  /** Lists more clips. That takes no new revision, so poses do not wait for a description that may have been lost. */
  extend(clips: readonly number[]): void {
    this.current = { ...this.current, clips };
    if (this.#change === 'nothing') this.#change = 'clips';
  }

  setMeta(meta: Meta): void {
    const copy = copyMeta(meta);
    if (!isSameMeta(copy, this.current.meta)) this.revise({ meta: copy });
  }

  /** Notes that a receiver is new or lost. Many calls get one reply. */
  ask(): void {
    this.#isAskedFor = true;
  }

  /** Whether the description and a keyframe are to go now, to those who asked. */
  isRefreshDue(nowMs: number): boolean {
    return this.#isAskedFor && this.#refreshes.level(nowMs) >= 1;
  }

  /** The description, if one is to go with the next pose. */
  take(nowMs: number): Description | undefined {
    if (this.isRefreshDue(nowMs)) {
      this.#refreshes.spend(1);
      this.#isAskedFor = false;
    } else if (!this.isRevised) return undefined;
    if (this.#change === 'more') this.revise({ revision: this.current.revision + 1 });
    this.#change = 'nothing';
    return this.current;
  }
}
