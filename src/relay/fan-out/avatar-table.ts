import { avatarIdOfProp, type Bid, winnerOf } from '../../avatar/index.js';
import { MAX_SLOTS } from '../../hosted/index.js';
import { REACH_MS } from './pose-history.js';
import type { AvatarFeed, RelayedAvatar } from './relayed-avatar.js';
import { StepCache } from './step-cache.js';

/** The rank of an avatar with no new frame. */
export const QUIET = -1;
/** A slot rests for this long, so that a frame that is still on its way is not taken for the next avatar's. */
const SLOT_REST_MS = 2000;
const LOCATE_MS = 500;
/** How much larger a frame may come out than it came in, for a slow tier or a keyframe. */
const GROWTH_BYTES = 192;

/** A receiver, as the table tells it of changes. */
export interface Watcher {
  forget(avatar: RelayedAvatar): void;
  restart(slot: number): void;
  relayEvent(avatar: RelayedAvatar, record: Uint8Array): void;
}

/** An avatar that carries a claim on a prop. */
export interface Holding extends Bid {
  readonly avatar: RelayedAvatar;
  readonly sinceMs: number;
  /** Ends the claim, if it is this node's to end. */
  end(): void;
}

/** A copy of `array` with room for `length` values, the new ones being `value`. */
export function grown<T extends Int8Array | Int32Array | Float32Array | Float64Array>(
  array: T,
  length: number,
  value: number,
): T {
  const larger = new (array.constructor as new (length: number) => T)(length);
  larger.fill(value, array.length).set(array);
  return larger;
}

/** One room's avatars by slot. What every receiver reads of each at every round is kept in flat arrays. */
export class AvatarTable implements AvatarFeed {
  readonly avatars = new Map<string, RelayedAvatar>();
  /** The claims on each prop, by the id that its riders know it by. There are two only while nodes disagree. */
  readonly props = new Map<string, Set<Holding>>();
  readonly slots: (RelayedAvatar | undefined)[] = [];
  /** Whose each is, as an object to compare. Undefined for a free slot. */
  readonly owners: (object | undefined)[] = [];
  readonly watchers = new Set<Watcher>();
  /** The slowest tier that has a new frame of each. */
  ranks = new Int8Array(0);
  /** About the most that each takes of a budget in this round. */
  maxBytes = new Int32Array(0);
  /** Scratch for the receiver in hand: the slots that it is due. */
  due = new Int32Array(0);
  readonly steps = new StepCache();
  /** x, y and z of each, as of the last look; NaN where it is not known. */
  positions = new Float32Array(0);
  /** The slots that every receiver should rate in this round, because they are new or have jumped. */
  readonly moved: number[] = [];
  readonly #resting: { slot: number; untilMs: number }[] = [];
  /** By prop, oldest first: the last avatar to have left it. */
  readonly #formerHolders = new Map<string, { avatar: RelayedAvatar; untilMs: number }>();
  readonly #announced: RelayedAvatar[] = [];
  #locatedAtMs = -Infinity;
  #locateCursor = 0;

  /** Adds the avatar that `create` makes for a free slot. */
  add(owner: object, nowMs: number, create: (slot: number) => RelayedAvatar): RelayedAvatar {
    const rested = this.#resting[0];
    const reuse = rested && (nowMs >= rested.untilMs || this.slots.length >= MAX_SLOTS);
    const slot = reuse ? this.#resting.shift()!.slot : this.slots.length;
    if (slot >= this.ranks.length) {
      this.ranks = grown(this.ranks, Math.max(16, 2 * slot), QUIET);
      this.maxBytes = grown(this.maxBytes, this.ranks.length, 0);
      this.due = new Int32Array(this.ranks.length);
      this.steps.grow(this.ranks.length);
      this.positions = grown(this.positions, 3 * this.ranks.length, NaN);
    }
    const avatar = (this.slots[slot] = create(slot));
    this.owners[slot] = owner;
    this.avatars.set(avatar.id, avatar);
    return avatar;
  }

  remove(avatar: RelayedAvatar, nowMs: number): void {
    this.slots[avatar.slot] = this.owners[avatar.slot] = undefined;
    this.avatars.delete(avatar.id);
    this.ranks[avatar.slot] = QUIET;
    this.#resting.push({ slot: avatar.slot, untilMs: nowMs + SLOT_REST_MS });
    if (avatar.prop !== undefined) {
      this.#formerHolders.delete(avatar.prop);
      this.#formerHolders.set(avatar.prop, { avatar, untilMs: nowMs + REACH_MS });
    }
    for (const watcher of this.watchers) watcher.forget(avatar);
  }

  find(id: string): RelayedAvatar | undefined {
    return this.avatars.get(id) ?? this.holderOf(id)?.avatar;
  }

  holderOf(id: string): Holding | undefined {
    return winnerOf(this.props.get(id) ?? []);
  }

  formerHolder(prop: string, avatar: RelayedAvatar): RelayedAvatar | undefined {
    const rivals = [...(this.props.get(avatarIdOfProp(prop)) ?? [])].filter((holding) => holding.avatar !== avatar);
    return (winnerOf(rivals) ?? this.#formerHolders.get(prop))?.avatar;
  }

  relayEvent(avatar: RelayedAvatar, record: Uint8Array): void {
    for (const watcher of this.watchers) watcher.relayEvent(avatar, record);
  }

  restart(avatar: RelayedAvatar): void {
    for (const watcher of this.watchers) watcher.restart(avatar.slot);
  }

  announce(avatar: RelayedAvatar, rank: number, jumped: boolean): void {
    const { slot } = avatar;
    if (this.ranks[slot] === QUIET) this.#announced.push(avatar);
    this.ranks[slot] = Math.max(this.ranks[slot]!, rank);
    this.maxBytes[slot] = (avatar.frameBytes + GROWTH_BYTES) * avatar.fresh.length;
    if (jumped && !this.moved.includes(slot)) this.moved.push(slot);
  }

  /** Looks where the next few avatars are, so that each is looked at twice a second. */
  beginRound(nowMs: number): void {
    for (const [prop, { untilMs }] of this.#formerHolders) {
      if (untilMs > nowMs) break;
      this.#formerHolders.delete(prop);
    }
    const count = this.slots.length;
    const due = Math.floor(count * Math.min(1, (nowMs - this.#locatedAtMs) / LOCATE_MS));
    if (due > 0) this.#locatedAtMs = nowMs;
    for (let i = 0; i < due; i++) this.#locate((this.#locateCursor = (this.#locateCursor + 1) % count));
    for (const slot of this.moved) this.#locate(slot);
  }

  endRound(): void {
    for (const avatar of this.#announced) avatar.fresh.length = 0;
    this.ranks.fill(QUIET);
    this.steps.clear();
    this.#announced.length = this.moved.length = 0;
  }

  #locate(slot: number): void {
    const position = this.slots[slot]?.position;
    this.positions[3 * slot] = position?.x ?? NaN;
    this.positions[3 * slot + 1] = position?.y ?? NaN;
    this.positions[3 * slot + 2] = position?.z ?? NaN;
  }
}
