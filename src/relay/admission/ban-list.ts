/** The names that a player goes by: the id of their client, their account, and where they connect from. */
export interface BanNames {
  readonly id?: string;
  readonly user?: string;
  readonly address?: string;
}

interface Ban {
  readonly keys: readonly string[];
  readonly reason: string;
  readonly untilMs: number;
}

const KINDS = ['id', 'user', 'address'] as const;

const keysOf = (names: BanNames): string[] =>
  KINDS.flatMap((kind) => (names[kind] === undefined ? [] : [`${kind} ${names[kind]}`]));

/** Who may not join, and until when. One name too many lifts the oldest ban. */
export class BanList {
  readonly #maxKeys: number;
  readonly #bans = new Map<string, Ban>();

  constructor(maxKeys: number) {
    this.#maxKeys = maxKeys;
  }

  /** Bans all of `names` as one: lifting any of them lifts them all. */
  add(names: BanNames, reason: string, untilMs: number): void {
    const ban = { keys: keysOf(names), reason, untilMs };
    this.lift(names);
    for (const key of ban.keys) this.#bans.set(key, ban);
    for (const oldest of this.#bans.values()) {
      if (this.#bans.size <= this.#maxKeys) break;
      this.#remove(oldest);
    }
  }

  /** The reason for a ban that is in force on any of `names`. */
  find(names: BanNames, nowMs: number): string | undefined {
    for (const ban of this.#bansOn(names)) {
      if (nowMs < ban.untilMs) return ban.reason;
      this.#remove(ban);
    }
    return undefined;
  }

  /** Says whether there was a ban on any of `names`. */
  lift(names: BanNames): boolean {
    const bans = this.#bansOn(names);
    for (const ban of bans) this.#remove(ban);
    return bans.length > 0;
  }

  #bansOn(names: BanNames): Ban[] {
    return keysOf(names).flatMap((key) => this.#bans.get(key) ?? []);
  }

  #remove({ keys }: Ban): void {
    for (const key of keys) this.#bans.delete(key);
  }
}
