interface Ban {
  /** The player's id, and their user if they have one. */
  readonly keys: readonly string[];
  readonly reason: string;
  readonly untilMs: number;
}

/** Who may not join, by id and by user. */
export class BanList {
  readonly #maxKeys: number;
  readonly #bans = new Map<string, Ban>();

  constructor(maxKeys: number) {
    this.#maxKeys = maxKeys;
  }

  add(id: string, user: string | undefined, reason: string, untilMs: number): void {
    const ban = { keys: user === undefined ? [id] : [id, user], reason, untilMs };
    for (const key of ban.keys) this.lift(key);
    for (const key of ban.keys) this.#bans.set(key, ban);
    for (const oldest of this.#bans.keys()) {
      if (this.#bans.size <= this.#maxKeys) break;
      this.lift(oldest);
    }
  }

  /** The reason for a ban that is in force. */
  find(key: string | undefined, nowMs: number): string | undefined {
    const ban = key === undefined ? undefined : this.#bans.get(key);
    if (!ban || nowMs < ban.untilMs) return ban?.reason;
    this.lift(key!);
    return undefined;
  }

  lift(key: string): boolean {
    const ban = this.#bans.get(key);
    for (const each of ban?.keys ?? []) this.#bans.delete(each);
    return ban !== undefined;
  }
}
