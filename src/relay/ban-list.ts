interface Ban {
  readonly keys: readonly string[];
  readonly reason: string;
  readonly untilMs: number;
}

/** Who may not join, and until when. One key too many lifts the oldest ban. */
export class BanList {
  readonly #maxKeys: number;
  readonly #bans = new Map<string, Ban>();

  constructor(maxKeys: number) {
    this.#maxKeys = maxKeys;
  }

  /** `keys` are the names that one player goes by. Lifting any of them lifts them all. */
  add(keys: readonly string[], reason: string, untilMs: number): void {
    const ban = { keys, reason, untilMs };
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
