import { TokenBucket } from '../../base/index.js';
import { type AvatarLink, BundleWriter, encodeRecord } from '../../hosted/index.js';
import { PriorityScheduler } from '../../net/index.js';
import type { Counters } from '../counters.js';
import { type AvatarTable, grown, QUIET, type Watcher } from './avatar-table.js';
import { Holdings, NONE, type Receipt } from './holdings.js';
import { HIDDEN, type Interest } from './interest.js';
import type { RelayedAvatar } from './relayed-avatar.js';

const REVIEW_MS = 500;
const BURST_SECONDS = 0.15;
/** What a bundle costs beside its entries: its own header, the connection's, a share of pings, and a WebSocket's. */
const BUNDLE_OVERHEAD_BYTES = 14;
/** When many avatars are owed a frame, a round ranks only about as many as could fit, were each this small. */
const SMALL_ENTRY_BYTES = 64;
/** But never fewer than this, since going by turn and not by urgency makes some wait longer. */
const MIN_RANKED = 64;

/** An avatar that waits for one receiver's budget. */
interface Turn {
  slot: number;
  urgency: number;
}

/** What the viewers of one host share. They send one at a time, so one set of scratch serves them all. */
export class FanOut {
  readonly writer = new BundleWriter<Receipt>();
  readonly scheduler = new PriorityScheduler<Turn>();
  readonly turns: Turn[] = [];
  /** The host's ticks a second. */
  readonly rate: number;
  readonly counts: Counters['poses'];

  constructor(rate: number, counts: Counters['poses']) {
    this.rate = rate;
    this.counts = counts;
  }
}

/** Where one receiver's avatars go. */
export interface ViewerLink extends AvatarLink {
  /** Whether all that is sent arrives, in order. */
  readonly ordered: boolean;
  /** What the link is believed to carry, and how much of that may go now. */
  readonly bytesPerSecond: number;
  allowance(nowMs: number): number;
  /** Hears of each description before it is sent. */
  onDescribe?(avatar: RelayedAvatar): void;
}

/** Sends one receiver the avatars that it should see, each at its tier's rate and all within its budget. */
export class Viewer implements Watcher {
  readonly #fanOut: FanOut;
  readonly #table: AvatarTable;
  readonly #link: ViewerLink;
  readonly #interest: Interest;
  /** The most that the host lets one receiver have, however good its link. */
  readonly #bytesPerSecond: number;
  readonly #budget: TokenBucket;
  readonly #holdings: Holdings;
  readonly #phase: number;
  #tiers = new Int8Array(0);
  /** The least rank that earns each avatar a turn: its tier, or QUIET while it is owed a frame whatever comes. */
  #thresholds = new Int8Array(0);
  /** Of the avatars that are owed a frame. */
  #urgencies = new Float32Array(0);
  /** Where the last round stopped looking for avatars that are owed a frame. */
  #owedCursor = 0;
  #reviewedAtMs = -Infinity;
  #reviewAtMs = -Infinity;
  #spentBytes = 0;
  /** What was left out, less what went on showing new avatars: that is paid once, and is no reason to slow the rest. */
  #skippedBytes = 0;

  constructor(fanOut: FanOut, table: AvatarTable, link: ViewerLink, interest: Interest, bytesPerSecond: number) {
    this.#table = table;
    this.#fanOut = fanOut;
    this.#link = link;
    this.#interest = interest;
    this.#bytesPerSecond = bytesPerSecond;
    this.#budget = new TokenBucket(bytesPerSecond, Math.max(BURST_SECONDS, 1.5 / fanOut.rate));
    this.#holdings = new Holdings(table.steps, fanOut.writer, fanOut.counts);
    this.#phase = (table.watchers.size * 0.618) % 1;
    table.watchers.add(this);
  }

  forget({ slot }: RelayedAvatar): void {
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
    this.#rate(0, this.#table.slots.length);
    for (const avatar of this.#table.avatars.values()) {
      this.restart(avatar.slot);
      if (this.#tiers[avatar.slot] !== HIDDEN) this.#describe(avatar);
    }
  }

  relayEvent(avatar: RelayedAvatar, record: Uint8Array): void {
    // An avatar's first event can come before any round has rated it.
    if (!(this.#tiers[avatar.slot]! < HIDDEN)) this.#rate(avatar.slot);
    if (!(this.#tiers[avatar.slot]! < HIDDEN)) return;
    if (this.#holdings.describedOf(avatar.slot) === NONE) this.#describe(avatar);
    this.#link.sendRecord(record);
  }

  /** Takes the token of a bundle that has been delivered. */
  acknowledge(token: unknown): void {
    for (const { planner, sequence } of token as Receipt[]) planner?.acknowledge(sequence);
  }

  /** Takes the token of a bundle that was lost. A slower tier's next frame is far off, so the newest is owed now. */
  makeUpFor(token: unknown): void {
    for (const { slot, sequence } of token as Receipt[]) {
      if (this.#tiers[slot]! > 1 && this.#holdings.lastOf(slot) === sequence) this.#thresholds[slot] = QUIET;
    }
  }

  /** Sends what is new since the last round. What the link has no room for is owed. */
  sendRound(nowMs: number): void {
    const { moved } = this.#table;
    const { writer } = this.#fanOut;
    if (this.#link.ordered !== this.#holdings.ordered) {
      this.#holdings.ordered = this.#link.ordered;
      for (let slot = 0; slot < this.#tiers.length; slot++) this.restart(slot);
    }
    if (nowMs >= this.#reviewAtMs) this.#review(nowMs);
    else for (const slot of moved) this.#rate(slot);
    const count = this.#findDue();
    if (count === 0) return;

    const budgetBytes = Math.min(this.#budget.level(nowMs), this.#link.allowance(nowMs));
    writer.begin(this.#link, nowMs);
    const leftBytes = this.#spend(budgetBytes, this.#shorten(count, budgetBytes));
    writer.end();
    const spentBytes = budgetBytes - leftBytes + writer.count * BUNDLE_OVERHEAD_BYTES;
    this.#budget.spend(spentBytes);
    this.#spentBytes += spentBytes;
  }

  #review(nowMs: number): void {
    const { slots } = this.#table;
    const first = this.#reviewedAtMs === -Infinity;
    const seconds = (nowMs - this.#reviewedAtMs) / 1000;
    const neededBytes = Math.max(0, this.#spentBytes + this.#skippedBytes) / seconds;
    const [carried, limit] = [this.#link.bytesPerSecond, this.#bytesPerSecond];
    this.#interest.adapt(neededBytes / Math.min(carried, limit), carried < limit ? 'link' : 'limit');
    this.#spentBytes = this.#skippedBytes = 0;
    this.#reviewedAtMs = nowMs;
    // Receivers that join together are spread over the period, so that no round has to review them all.
    this.#reviewAtMs = nowMs + REVIEW_MS * (first ? 0.5 + this.#phase : 1);
    this.#rate(0, slots.length);
  }

  /** Sets the tiers of the slots from `from` and before `to`. */
  #rate(from: number, to = from + 1): void {
    const { length } = this.#table.ranks;
    if (length > this.#tiers.length) {
      this.#tiers = grown(this.#tiers, length, HIDDEN);
      this.#thresholds = grown(this.#thresholds, length, HIDDEN);
      this.#urgencies = grown(this.#urgencies, length, 0);
      this.#holdings.grow(length);
    }
    this.#interest.rate(from, to, this.#tiers, this.#setTier);
  }

  readonly #setTier = (slot: number, tier: number): void => {
    const owed = this.#tiers[slot] === HIDDEN || this.#thresholds[slot] === QUIET;
    this.#tiers[slot] = tier;
    this.#thresholds[slot] = owed && tier !== HIDDEN ? QUIET : tier;
    if (tier !== HIDDEN) return;
    if (this.#holdings.describedOf(slot) !== NONE) this.#link.sendRecord(encodeRecord('remove', { slot }));
    this.#urgencies[slot] = 0;
    this.#holdings.setDescribed(slot, NONE);
    this.#holdings.clear(slot);
  };

  /** The one loop over every pair, which reads two bytes of each. It lists the slots with something to send. */
  #findDue(): number {
    const { ranks, slots, due } = this.#table;
    const thresholds = this.#thresholds;
    const end = Math.min(slots.length, thresholds.length);
    let count = 0;
    for (let slot = 0; slot < end; slot++) {
      // No branch, as none would predict.
      due[count] = slot;
      count += (thresholds[slot]! - ranks[slot]! - 1) >>> 31;
    }
    return count;
  }

  /** Cuts the slots that are only owed down to the next few in turn, or a backlog would make every round slow. */
  #shorten(count: number, budgetBytes: number): number {
    const { due, ranks } = this.#table;
    let places = budgetBytes > 0 ? Math.max(MIN_RANKED, budgetBytes / SMALL_ENTRY_BYTES) : 0;
    if (count <= places) return count;
    const tiers = this.#tiers;
    const cursor = this.#owedCursor;
    let kept = 0;
    for (let i = 0; i < count; i++) {
      const slot = due[i]!;
      if (ranks[slot]! < tiers[slot]!) {
        if (slot < cursor || places <= 0) continue;
        places--;
        this.#owedCursor = slot + 1;
      }
      due[kept++] = slot;
    }
    if (places > 0) this.#owedCursor = 0;
    return kept;
  }

  /** Serves the slots that are due, the most urgent first unless all fit. Returns what is left of the budget. */
  #spend(budgetBytes: number, count: number): number {
    const { due, maxBytes } = this.#table;
    let leftBytes = budgetBytes;
    let dueBytes = 0;
    // In a loop this short, the processor also fetches many holdings from memory at once.
    for (let i = 0; i < count; i++) {
      const slot = due[i]!;
      dueBytes += this.#holdings.bytesToFollow(slot, this.#tiers[slot]!) || maxBytes[slot]!;
    }
    if (dueBytes <= budgetBytes) {
      let served = 0;
      for (; served < count && leftBytes > 0; served++) leftBytes -= this.#serve(due[served]!);
      for (; served < count; served++) this.#defer(due[served]!, this.#urgencies[due[served]!]!);
      return leftBytes;
    }
    const { turns, scheduler } = this.#fanOut;
    for (let i = 0; i < count; i++) {
      const slot = due[i]!;
      const turn = (turns[i] ??= { slot, urgency: 0 });
      turn.slot = slot;
      turn.urgency = this.#urgencies[slot]!;
      scheduler.offer(turn, 1 / (1 + this.#tiers[slot]!));
    }
    leftBytes = scheduler.spend(budgetBytes, this.#serveTurn);
    for (let i = 0; i < count; i++) if (turns[i]!.urgency > 0) this.#defer(turns[i]!.slot, turns[i]!.urgency);
    return leftBytes;
  }

  readonly #serveTurn = ({ slot }: Turn): number => this.#serve(slot);

  #serve(slot: number): number {
    const tier = this.#tiers[slot]!;
    if (tier === HIDDEN) return 0;
    if (this.#thresholds[slot] === QUIET) return this.#serveOwed(slot, tier);
    return this.#holdings.follow(slot, tier) || this.#serveFresh(slot, tier);
  }

  #serveFresh(slot: number, tier: number): number {
    const avatar = this.#table.slots[slot];
    return avatar?.newest ? this.#describeIfNew(avatar) + this.#holdings.writeFresh(avatar, tier) : 0;
  }

  /** A receiver that is behind gets one pose. On an ordered link it is the tier's last, which others have had coded. */
  #serveOwed(slot: number, tier: number): number {
    const avatar = this.#table.slots[slot];
    const holdings = this.#holdings;
    const isNew = holdings.describedOf(slot) === NONE;
    // After a restart the receiver may hold later frames than the tier's last, and would refuse that one.
    const isRestart = !isNew && holdings.lastOf(slot) === NONE;
    const frame = avatar?.newestOn(holdings.ordered && !isRestart ? tier : 0);
    if (!avatar || !frame) return 0;
    let bytes = this.#describeIfNew(avatar);
    this.#urgencies[slot] = 0;
    // What is owed for a lost frame stays owed until there is a newer one.
    if (frame.sequence <= holdings.lastOf(slot)) return bytes;
    this.#thresholds[slot] = tier;
    bytes += holdings.write(avatar, frame, tier)?.length ?? 0;
    if (isNew) this.#skippedBytes -= bytes;
    return bytes;
  }

  #describeIfNew(avatar: RelayedAvatar): number {
    return this.#holdings.describedOf(avatar.slot) === avatar.serial ? 0 : this.#describe(avatar);
  }

  #describe(avatar: RelayedAvatar): number {
    this.#link.onDescribe?.(avatar);
    this.#link.sendRecord(avatar.record);
    this.#holdings.setDescribed(avatar.slot, avatar.serial);
    return avatar.record.length;
  }

  /** Notes that the budget had no room for a slot, which is then owed a frame. */
  #defer(slot: number, urgency: number): void {
    const { slots, ranks } = this.#table;
    const tier = this.#tiers[slot]!;
    if (tier === HIDDEN) return;
    const wasOwed = this.#thresholds[slot] === QUIET;
    this.#thresholds[slot] = QUIET;
    this.#urgencies[slot] = urgency;
    if (ranks[slot]! < tier) return;
    this.#skippedBytes += slots[slot]!.frameBytes;
    if (wasOwed) this.#fanOut.counts.skipped++;
  }
}
