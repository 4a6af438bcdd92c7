import { type BundleWriter, COPY_STRIDE } from '../../hosted/index.js';
import { SLOWEST_TIER } from './relayed-pose.js';

const TIERS = SLOWEST_TIER + 1;
/** Room for the steps of a round. When it is full the cache starts again. */
const ARENA_BYTES = 2 ** 18;
/** Entries that are longer than this together are not kept, since a step goes whole into one bundle. */
const MAX_STEP_BYTES = 1024;

/** In place of a step. */
export const NO_STEP = -1;

/**
 * What each avatar's tier was last sent in this round, and what that did to its receiver's holding. Nearly every
 * receiver on a tier holds the same, and can take the same step without looking at the avatar. A busy relay mostly
 * waits for memory, so all of this lies in a few flat arrays that stay in the processor's cache.
 */
export class StepCache {
  /** By slot and tier: the holding that a step starts from, which is NaN where there is none, and the one it ends in. */
  #holdings = new Float64Array(0);
  /** By slot and tier: where its entries begin in the arena, and their bytes times 16 plus their number. */
  #places = new Int32Array(0);
  readonly #kept: number[] = [];
  #arena = new Uint8Array(0);
  #view = new DataView(this.#arena.buffer);
  #usedBytes = 0;

  grow(slots: number): void {
    this.#holdings = new Float64Array(2 * TIERS * slots).fill(NaN);
    this.#places = new Int32Array(2 * TIERS * slots);
    this.#arena = new Uint8Array(Math.min(ARENA_BYTES, MAX_STEP_BYTES * slots));
    this.#view = new DataView(this.#arena.buffer);
  }

  /** For the end of a round. */
  clear(): void {
    for (const step of this.#kept) this.#holdings[step] = NaN;
    this.#kept.length = this.#usedBytes = 0;
  }

  /** Notes that `entries`, which are fewer than 16, have taken a holding from `before` to `after`. */
  keep(slot: number, tier: number, before: number, after: number, entries: readonly Uint8Array[]): void {
    const bytes = entries.reduce((sum, { length }) => sum + length, 0);
    if (bytes > MAX_STEP_BYTES) return;
    if (this.#usedBytes + bytes + COPY_STRIDE > this.#arena.length) this.clear();
    const step = 2 * (TIERS * slot + tier);
    this.#kept.push(step);
    this.#holdings[step] = before;
    this.#holdings[step + 1] = after;
    this.#places[step] = this.#usedBytes;
    this.#places[step + 1] = 16 * bytes + entries.length;
    for (const entry of entries) {
      this.#arena.set(entry, this.#usedBytes);
      this.#usedBytes += entry.length;
    }
  }

  /** The tier's step, if that begins at `holding`. */
  find(slot: number, tier: number, holding: number): number {
    const step = 2 * (TIERS * slot + tier);
    return this.#holdings[step] === holding ? step : NO_STEP;
  }

  bytesOf(step: number): number {
    return this.#places[step + 1]! >> 4;
  }

  posesOf(step: number): number {
    return this.#places[step + 1]! & 15;
  }

  /** Adds a step's entries to a bundle, and returns the holding that they end in. */
  take(step: number, writer: BundleWriter<unknown>): number {
    writer.copy(this.#view, this.#places[step]!, this.bytesOf(step));
    return this.#holdings[step + 1]!;
  }
}
