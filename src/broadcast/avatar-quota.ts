/** How many avatars a broadcast room shows. */
export interface AvatarLimits {
  readonly maxAvatarsPerPeer: number;
  readonly maxAvatars: number;
}

/** Counts avatars by the name of their peer, so that one connection gains nothing by using many ids. */
export class AvatarQuota {
  readonly #limits: AvatarLimits;
  readonly #counts = new Map<string, number>();
  #total = 0;

  constructor(limits: AvatarLimits) {
    this.#limits = limits;
  }

  /** Why `name` cannot have one more avatar, if it cannot. */
  findObjection(name: string): string | undefined {
    const { maxAvatarsPerPeer, maxAvatars } = this.#limits;
    if ((this.#counts.get(name) ?? 0) < maxAvatarsPerPeer && this.#total < maxAvatars) return undefined;
    return `the limits are ${maxAvatarsPerPeer} a peer (maxAvatarsPerPeer) and ${maxAvatars} in all (maxAvatars)`;
  }

  add(name: string, change: number): void {
    const count = (this.#counts.get(name) ?? 0) + change;
    if (count > 0) this.#counts.set(name, count);
    else this.#counts.delete(name);
    this.#total += change;
  }
}
