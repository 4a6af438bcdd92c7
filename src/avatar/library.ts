import { type Clip, decodeClip, isClipHash } from '../clip/index.js';
import { decodeRig, encodeRig, type Rig } from '../pose/index.js';

/** What travels once, addressed by its content. A rig's hash is below 2^32 and a clip's above 2^48. */
export type Resource = Rig | Clip;

/** An avatar that needs something of the library. */
export interface LibraryUser {
  readonly id: string;
  /** Hears that something which it was waiting for is here. */
  onSupplied?(): void;
}

const encodings = /* @__PURE__ */ new WeakMap<Rig, Uint8Array>();

export const isClip = (resource: Resource): resource is Clip => isClipHash(resource.hash);

/** A resource as it travels. A rig is encoded once, however often it is sent. */
export function bytesOf(resource: Resource): Uint8Array {
  if (isClip(resource)) return resource.bytes;
  let bytes = encodings.get(resource);
  if (!bytes) encodings.set(resource, (bytes = encodeRig(resource)));
  return bytes;
}

/** The resource in `bytes`, if it is sound and has this hash. */
export function decodeResource(hash: number, bytes: Uint8Array): Resource | undefined {
  const resource = isClipHash(hash) ? decodeClip(bytes) : decodeRig(bytes);
  return resource?.hash === hash ? resource : undefined;
}

/** The rigs and clips that a room's avatars use or wait for, one of each by hash. Each goes with its last user. */
export class Library {
  readonly #entries = new Map<number, { resource: Resource | undefined; readonly users: Set<LibraryUser> }>();
  readonly #usage: { clipBytes: number };

  /** The memory that its clips take is counted in `usage`, which several libraries may share. */
  constructor(usage: { clipBytes: number }) {
    this.#usage = usage;
  }

  get(hash: number): Resource | undefined {
    return this.#entries.get(hash)?.resource;
  }

  rig(hash: number): Rig | undefined {
    return this.get(hash) as Rig | undefined;
  }

  clip(hash: number): Clip | undefined {
    return this.get(hash) as Clip | undefined;
  }

  /** Whether an avatar waits for this. */
  lacks(hash: number): boolean {
    return this.#entries.has(hash) && !this.get(hash);
  }

  /** Adds a user, whether or not the resource is here yet. */
  retain(hash: number, user: LibraryUser): void {
    const entry = this.#entries.get(hash);
    if (entry) entry.users.add(user);
    else this.#entries.set(hash, { resource: undefined, users: new Set([user]) });
  }

  release(hash: number, user: LibraryUser): void {
    const entry = this.#entries.get(hash);
    if (!entry?.users.delete(user) || entry.users.size > 0) return;
    this.#entries.delete(hash);
    if (entry.resource && isClip(entry.resource)) this.#usage.clipBytes -= entry.resource.memoryBytes;
  }

  /** Moves a user from the hashes in `before` to those in `after`. What is in both stays. */
  exchange(user: LibraryUser, before: readonly number[], after: readonly number[]): void {
    for (const hash of after) this.retain(hash, user);
    for (const hash of before) if (!after.includes(hash)) this.release(hash, user);
  }

  /** Keeps `resource` if anyone waits for it, and tells them. */
  supply(resource: Resource): void {
    const entry = this.#entries.get(resource.hash);
    if (!entry || entry.resource) return;
    entry.resource = resource;
    if (isClip(resource)) this.#usage.clipBytes += resource.memoryBytes;
    for (const user of entry.users) user.onSupplied?.();
  }
}
