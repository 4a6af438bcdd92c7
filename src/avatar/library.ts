import { encodeRig, type Rig } from '../pose/index.js';

/** An avatar that needs a rig of the library. */
export interface LibraryUser {
  readonly id: string;
  /** Hears that a rig which it was waiting for is here. */
  onSupplied?(): void;
}

const encodings = /* @__PURE__ */ new WeakMap<Rig, Uint8Array>();

/** A rig as it travels. It is encoded once, however often it is sent. */
export function bytesOf(rig: Rig): Uint8Array {
  let bytes = encodings.get(rig);
  if (!bytes) encodings.set(rig, (bytes = encodeRig(rig)));
  return bytes;
}

/** The rigs that a room's avatars use or wait for, one of each by hash. A rig goes with its last user. */
export class Library {
  readonly #entries = new Map<number, { rig: Rig | undefined; readonly users: Set<LibraryUser> }>();

  get(hash: number): Rig | undefined {
    return this.#entries.get(hash)?.rig;
  }

  /** Whether an avatar waits for this rig. */
  lacks(hash: number): boolean {
    return this.#entries.has(hash) && !this.get(hash);
  }

  /** Adds a user, whether or not the rig is here yet. */
  retain(hash: number, user: LibraryUser): void {
    const entry = this.#entries.get(hash);
    if (entry) entry.users.add(user);
    else this.#entries.set(hash, { rig: undefined, users: new Set([user]) });
  }

  release(hash: number, user: LibraryUser): void {
    const users = this.#entries.get(hash)?.users;
    if (users?.delete(user) && users.size === 0) this.#entries.delete(hash);
  }

  /** Keeps `rig` if anyone waits for it, and tells them. */
  supply(rig: Rig): void {
    const entry = this.#entries.get(rig.hash);
    if (!entry || entry.rig) return;
    entry.rig = rig;
    for (const user of entry.users) user.onSupplied?.();
  }
}
