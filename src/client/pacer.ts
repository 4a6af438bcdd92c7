import { TokenBucket } from '../base/index.js';
import { BURST_SECONDS } from '../hosted/index.js';

/** How much of the host's rate is used, since this clock may run a little faster than the host's. */
const SHARE = 0.98;

/**
 * Keeps one kind of parcel within a host's rate. Each is paid for when it is confirmed, and reserved until then,
 * because a link that stalls hands the host all that was sent meanwhile at once.
 */
export class Pacer {
  readonly #bucket: TokenBucket | undefined;
  #reserved = 0;

  constructor(perSecond: number) {
    // At a rate of 0 the host refuses every parcel, so there is nothing to wait for.
    this.#bucket = perSecond > 0 ? new TokenBucket(SHARE * perSecond, BURST_SECONDS / SHARE + 1e-9) : undefined;
  }

  hasRoom(nowMs: number): boolean {
    return !this.#bucket || this.#bucket.level(nowMs) >= this.#reserved + 1;
  }

  reserve(): void {
    this.#reserved++;
  }

  pay(nowMs: number): void {
    this.#reserved--;
    this.#bucket?.refill(nowMs);
    this.#bucket?.spend(1);
  }
}
