import type { Rig } from '../pose/index.js';

/** The rigs that a room's avatars use or wait for, one of each by hash. A rig goes with its last user. */
export class RigLibrary {
  readonly #entries = new Map<number, { rig: Rig | undefined; users: number }>();

  get(hash: number): Rig | undefined {
    return this.#entries.get(hash)?.rig;
  }

  /** Whether an avatar waits for this rig. */
  lacks(hash: number): boolean {
    return this.#entries.has(hash) && !this.get(hash);
  }

  /** Counts one more user, whether or not the rig is here yet. */
  retain(hash: number): void {
    const entry = this.#entries.get(hash);
    if (entry) entry.users++;
    else this.#entries.set(hash, { rig: undefined, users: 1 });
  }

  release(hash: number): void {
    const entry = this.#entries.get(hash);
    if (entry && --entry.users === 0) this.#entries.delete(hash);
  }

  /** Keeps `rig` if an avatar waits for it. */
  supply(rig: Rig): void {
    const entry = this.#entries.get(rig.hash);
    if (entry) entry.rig ??= rig;
  }
}
