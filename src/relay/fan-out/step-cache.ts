import { SLOWEST_TIER } from './relayed-pose.js';

const TIERS = SLOWEST_TIER + 1;
/** A step's numbers: what the receiver held before, and what it held after. */
const [LAST_BEFORE, SHAPE_BEFORE, SERIAL, LAST_AFTER, SHAPE_AFTER] = [0, 1, 2, 3, 4];
const STRIDE = 5;

/** What one receiver holds of each avatar, side by side so that a pose costs one miss of the processor's cache. */
export const [LAST, SHAPE, DESCRIBED] = [0, 1, 2];
export const HOLDING_LENGTH = 3;

/**
 * The entry that each avatar's tier was last sent in this round, and what that did to its receiver's holding. Nearly
 * every receiver on a tier holds the same, and can take the same step without looking at the avatar.
 */
export class StepCache {
  #steps = new Float64Array(0);
  #entries: (Uint8Array | undefined)[] = [];

  grow(slots: number): void {
    this.#steps = new Float64Array(STRIDE * TIERS * slots);
    this.#entries = Array<undefined>(TIERS * slots).fill(undefined);
  }

  /** For the end of a round. */
  clear(): void {
    this.#entries.fill(undefined);
  }

  /** Notes that `entry` has taken a holding from `last` and `shape` to what `holdings` now says. */
  keep(slot: number, tier: number, last: number, shape: number, holdings: Float64Array, entry: Uint8Array): void {
    const steps = this.#steps;
    const at = STRIDE * (TIERS * slot + tier);
    const held = HOLDING_LENGTH * slot;
    steps[at + LAST_BEFORE] = last;
    steps[at + SHAPE_BEFORE] = shape;
    steps[at + SERIAL] = holdings[held + DESCRIBED]!;
    steps[at + LAST_AFTER] = holdings[held + LAST]!;
    steps[at + SHAPE_AFTER] = holdings[held + SHAPE]!;
    this.#entries[TIERS * slot + tier] = entry;
  }

  /** The entry of the tier's step, if the slot's holding is where that began. */
  find(slot: number, tier: number, holdings: Float64Array): Uint8Array | undefined {
    const steps = this.#steps;
    const at = STRIDE * (TIERS * slot + tier);
    const held = HOLDING_LENGTH * slot;
    const isInStep =
      steps[at + LAST_BEFORE] === holdings[held + LAST] &&
      steps[at + SHAPE_BEFORE] === holdings[held + SHAPE] &&
      steps[at + SERIAL] === holdings[held + DESCRIBED];
    return isInStep ? this.#entries[TIERS * slot + tier] : undefined;
  }

  /** Moves the slot's holding on by the step that `find` found. */
  take(slot: number, tier: number, holdings: Float64Array): void {
    const at = STRIDE * (TIERS * slot + tier);
    holdings[HOLDING_LENGTH * slot + LAST] = this.#steps[at + LAST_AFTER]!;
    holdings[HOLDING_LENGTH * slot + SHAPE] = this.#steps[at + SHAPE_AFTER]!;
  }
}
