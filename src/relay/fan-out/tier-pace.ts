import { TokenBucket } from '../../base/index.js';
import { SLOWEST_TIER } from './relayed-pose.js';

/** Rates are rounded to tiers, so a steady sender can be this far above a tier's share of the host's rate. */
const RATE_MARGIN = 1.5;
/** Room for the frames that every tier carries: teleports, new descriptions, and poses that stand still. */
const SPECIAL_FRAMES_PER_SECOND = 3;
const BURST_SECONDS = 2;

/**
 * Holds one avatar to each slower tier's rate. A frame's rank comes from what its sender says, so without this an
 * avatar that teleported at every frame would reach everybody at full rate, and push the others out of their budgets.
 */
export class TierPace {
  readonly #buckets: TokenBucket[];

  constructor(hostRate: number) {
    this.#buckets = Array.from({ length: SLOWEST_TIER }, (_, index) => {
      return new TokenBucket((RATE_MARGIN * hostRate) / 2 ** (index + 1) + SPECIAL_FRAMES_PER_SECOND, BURST_SECONDS);
    });
  }

  /** The slowest tier, up to `rank`, that has room for one more frame. */
  grant(rank: number, nowMs: number): number {
    let granted = 0;
    while (granted < rank && this.#buckets[granted]!.take(nowMs)) granted++;
    return granted;
  }
}
