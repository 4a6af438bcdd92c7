import { type AvatarSink, encodeRecord } from '../room/index.js';
import { type AvatarTable, grown, QUIET, type Watcher } from './avatar-table.js';
import { Holdings } from './holdings.js';
import type { Receipt, Turn } from './host-context.js';
import { HIDDEN, type Interest } from './interest.js';
import type { SourceAvatar } from './source-avatar.js';
import { SLOWEST_TIER } from './source-frame.js';
import { TokenBucket } from './token-bucket.js';

const REVIEW_MS = 500;
const BURST_SECONDS = 0.15;
/** What a bundle costs beside its entries: its own header, the connection's, a share of pings, and a WebSocket's. */
const BUNDLE_OVERHEAD_BYTES = 14;
/** How much larger a frame may come out than it came in, for a slow tier or a keyframe. */
const GROWTH_BYTES = 192;

/** Where one receiver's avatars go. */
export interface Outlet extends AvatarSink {
  /** Whether all that is sent arrives, in order. */
  readonly ordered: boolean;
  allowance(nowMs: number): number;
  /** Hears of each description before it is sent. */
  onDescribe?(avatar: SourceAvatar): void;
}

/** Sends one receiver the avatars that it should see, each at its tier's rate and all within its budget. */
export class Viewer implements Watcher {
  readonly #table: AvatarTable;
  readonly #outlet: Outlet;
  readonly #interest: Interest;
  readonly #bytesPerSecond: number;
  readonly #budget: TokenBucket;
  readonly #holdings: Holdings;
  readonly #phase: number;
  #tiers = new Int8Array(0);
  /** The least rank that earns each avatar a turn: its tier, or QUIET while it is owed a frame whatever comes. */
  #thresholds = new Int8Array(0);
  /** The serial of the description that the receiver has; 0 for none. */
  #described = new Int32Array(0);
  #urgencies = new Float32Array(0);
  #reviewedAtMs = -Infinity;
  #reviewAtMs = -Infinity;
  #spentBytes = 0;
  #skippedBytes = 0;

  constructor(table: AvatarTable, outlet: Outlet, interest: Interest, bytesPerSecond: number) {
    this.#table = table;
    this.#outlet = outlet;
    this.#interest = interest;
    this.#bytesPerSecond = bytesPerSecond;
    this.#budget = new TokenBucket(bytesPerSecond, Math.max(BURST_SECONDS, 1.5 / table.context.rate));
    this.#holdings = new Holdings(table.context);
    this.#phase = (table.watchers.size * 0.618) % 1;
    table.watchers.add(this);
  }

  forget({ slot }: SourceAvatar): void {
    if (slot < this.#tiers.length) this.#setTier(slot, HIDDEN);
  }

  /** Sends the slot's newest frame next, as a keyframe. */
  restart(slot: number): void {
    if (!(this.#tiers[slot]! < HIDDEN)) return;
    this.#holdings.clear(slot);
    this.#thresholds[slot] = QUIET;
  }

  /** Describes every avatar again, and sends each a keyframe in the next round. */
  startOver(): void {
    this.#rate(undefined, this.#table.slots.length);
    for (const avatar of this.#table.avatars.values()) {
      this.restart(avatar.slot);
      if (this.#tiers[avatar.slot] !== HIDDEN) this.#describe(avatar);
    }
  }

  relayEvent(avatar: SourceAvatar, record: Uint8Array): void {
    // An avatar's first event can come before any round has rated it.
    if (!(this.#tiers[avatar.slot]! < HIDDEN)) this.#rate([avatar.slot]);
    if (!(this.#tiers[avatar.slot]! < HIDDEN)) return;
    if (this.#described[avatar.slot] === 0) this.#describe(avatar);
    this.#outlet.sendRecord(record);
  }

  /** Takes the token of a bundle that has been delivered. */
  acknowledge(token: unknown): void {
    for (const { planner, sequence } of token as Receipt[]) planner?.acknowledge(sequence);
  }

  /** Takes the token of a bundle that was lost. A slower tier's next frame is far off, so the newest is owed now. */
  makeUpFor(token: unknown): void {
    for (const { slot, sequence } of token as Receipt[]) {
      if (this.#tiers[slot]! > 1 && this.#holdings.last[slot] === sequence) this.#thresholds[slot] = QUIET;
    }
  }

  /** Sends what is new since the last round. While the link is `backedUp`, it only notes what is owed. */
  sendRound(nowMs: number, backedUp = false): void {
    const { context, moved } = this.#table;
    if (this.#outlet.ordered !== this.#holdings.ordered) {
      this.#holdings.ordered = this.#outlet.ordered;
      for (let slot = 0; slot < this.#tiers.length; slot++) this.restart(slot);
    }
    if (nowMs >= this.#reviewAtMs) this.#review(nowMs);
    else if (moved.length > 0) this.#rate(moved);
    const count = this.#offerTurns();
    if (count === 0) return;

    const budgetBytes = backedUp ? 0 : Math.min(this.#budget.level(nowMs), this.#outlet.allowance(nowMs));
    context.writer.begin(this.#outlet, nowMs);
    const leftBytes = context.scheduler.spend(budgetBytes, this.#serve);
    context.writer.end();
    const spentBytes = budgetBytes - leftBytes + context.writer.count * BUNDLE_OVERHEAD_BYTES;
    this.#budget.spend(spentBytes);
    this.#spentBytes += spentBytes;
    if (leftBytes <= 0) this.#noteSkipped(count);
  }

  #review(nowMs: number): void {
    const { slots } = this.#table;
    const first = this.#reviewedAtMs === -Infinity;
    this.#interest.adapt(
      this.#spentBytes,
      this.#skippedBytes,
      (this.#bytesPerSecond * (nowMs - this.#reviewedAtMs)) / 1000,
    );
    this.#spentBytes = this.#skippedBytes = 0;
    this.#reviewedAtMs = nowMs;
    // Receivers that join together are spread over the period, so that no round has to review them all.
    this.#reviewAtMs = nowMs + REVIEW_MS * (first ? 0.5 + this.#phase : 1);
    this.#rate(undefined, slots.length);
  }

  /** Sets the tiers of `slots`, or else of the first `count`. */
  #rate(slots: readonly number[] | undefined, count = slots!.length): void {
    const { length } = this.#table.ranks;
    if (length > this.#tiers.length) {
      this.#tiers = grown(this.#tiers, length, HIDDEN);
      this.#thresholds = grown(this.#thresholds, length, HIDDEN);
      this.#described = grown(this.#described, length, 0);
      this.#urgencies = grown(this.#urgencies, length, 0);
      this.#holdings.grow(length);
    }
    this.#interest.look();
    for (let i = 0; i < count; i++) {
      const slot = slots ? slots[i]! : i;
      const tier = this.#interest.tierOf(slot, this.#tiers[slot]!);
      if (tier !== this.#tiers[slot]) this.#setTier(slot, tier);
    }
  }

  #setTier(slot: number, tier: number): void {
    const owed = this.#tiers[slot] === HIDDEN || this.#thresholds[slot] === QUIET;
    this.#tiers[slot] = tier;
    this.#thresholds[slot] = owed && tier !== HIDDEN ? QUIET : tier;
    if (tier !== HIDDEN) return;
    if (this.#described[slot] !== 0) this.#outlet.sendRecord(encodeRecord('remove', { slot }));
    this.#described[slot] = this.#urgencies[slot] = 0;
    this.#holdings.clear(slot);
  }

  /** The one loop over every pair. It reads two bytes of each, and touches an avatar only when it has a turn. */
  #offerTurns(): number {
    const { ranks, slots, context } = this.#table;
    const { turns, scheduler } = context;
    const thresholds = this.#thresholds;
    const end = Math.min(slots.length, thresholds.length);
    let count = 0;
    for (let slot = 0; slot < end; slot++) {
      if (ranks[slot]! < thresholds[slot]!) continue;
      const avatar = slots[slot];
      if (!avatar?.newest) continue;
      const turn = (turns[count++] ??= { slot, urgency: 0 });
      turn.slot = slot;
      turn.urgency = this.#urgencies[slot]!;
      const maxBytes = (avatar.frameBytes + GROWTH_BYTES) * (avatar.fresh.length || 1);
      scheduler.offer(turn, 1 / (1 + this.#tiers[slot]!), maxBytes);
    }
    return count;
  }

  readonly #serve = ({ slot }: Turn): number => {
    const avatar = this.#table.slots[slot];
    if (!avatar?.newest) return 0;
    const { fresh, newest } = avatar;
    const holdings = this.#holdings;
    const tier = this.#tiers[slot]!;
    let bytes = this.#described[slot] === avatar.serial ? 0 : this.#describe(avatar);
    // What is owed for a lost frame stays owed until there is a newer one.
    if (this.#thresholds[slot] === QUIET && newest.sequence <= holdings.last[slot]!) {
      this.#urgencies[slot] = 0;
      return bytes;
    }
    // A receiver that is behind gets the newest pose alone.
    if (this.#thresholds[slot] === QUIET || this.#urgencies[slot]! > 0) {
      if (newest.sequence > holdings.last[slot]!) bytes += holdings.write(avatar, newest, tier);
    } else {
      for (const frame of fresh) if (frame.rank >= tier) bytes += holdings.write(avatar, frame, tier);
    }
    this.#thresholds[slot] = tier;
    this.#urgencies[slot] = 0;
    return bytes;
  };

  #describe(avatar: SourceAvatar): number {
    this.#outlet.onDescribe?.(avatar);
    this.#outlet.sendRecord(avatar.record);
    this.#described[avatar.slot] = avatar.serial;
    return avatar.record.length;
  }

  /** A moving avatar that misses one turn waits for its tier's next. After two, or its last pose, or on the slowest tier, it is owed one. */
  #noteSkipped(count: number): void {
    const { slots, ranks, context } = this.#table;
    for (let i = 0; i < count; i++) {
      const { slot, urgency } = context.turns[i]!;
      const avatar = slots[slot];
      if (urgency === 0 || !avatar?.newest) continue;
      const isOwed = this.#urgencies[slot]! > 0 || avatar.newest.header.still || this.#tiers[slot] === SLOWEST_TIER;
      if (isOwed) this.#thresholds[slot] = QUIET;
      this.#urgencies[slot] = urgency;
      if (ranks[slot]! < this.#tiers[slot]!) continue;
      this.#skippedBytes += avatar.frameBytes;
      context.totals.poses.skipped++;
    }
  }
}
