import type { Context } from './context.js';
import type { Path } from './path.js';
import { PriorityScheduler, type Scheduled } from './priority-scheduler.js';
import type { Routes } from './routes.js';
import { MAX_SEGMENT_BYTES } from './wire.js';

/** A queue with frames to send. */
export interface Source extends Scheduled {
  readonly kind: 'unreliable' | 'reliable' | 'large';
  readonly priority: number;
  /** Whether it has a frame that could go now. */
  readonly ready: boolean;
  /** The packer's own note of when it began to wait; undefined while it is not waiting. */
  waitingSinceMs: number | undefined;
  /** Writes frames until it has no more, the next does not fit, or the packet has `untilBytes`. It runs none of the user's code. */
  fill(path: Path, untilBytes: number): void;
}

/** `messages` leaves transfers out, and `last-messages` the limits too. */
type PackMode = 'all' | 'messages' | 'last-messages';

/** Whatever has waited this long goes next, however far apart the priorities are. */
const MAX_WAIT_MS = 1000;
/** Links do not say when their buffer has drained, so a full one is asked again this often. */
const BUFFER_POLL_MS = 5;

/** Fills packets from the waiting sources, by priority and within the send rate. */
export class Packer {
  readonly #context: Context;
  readonly #routes: Routes;
  readonly #scheduler = new PriorityScheduler<Source>();
  readonly #waiting: Source[] = [];
  /** When the oldest waiting message has waited long enough for company. */
  #poolByMs = Infinity;
  #pooledBytes = 0;
  #heldUntilMs = -Infinity;
  /** Of the round in hand: the paths whose packet is full, and whether anything has been written. */
  readonly #full: Path[] = [];
  #wrote = false;

  constructor(context: Context, routes: Routes) {
    this.#context = context;
    this.#routes = routes;
  }

  get deadlineMs(): number {
    if (this.#waiting.length === 0) return Infinity;
    const dueMs = this.#pooledBytes >= this.#context.maxPayloadBytes ? -Infinity : this.#poolByMs;
    return Math.max(dueMs, this.#context.budget.queueReadyMs, this.#heldUntilMs);
  }

  /** Notes that `source` has `bytes` more to send, which may wait `waitMs` for a packet to fill. */
  wake(source: Source, bytes: number, waitMs: number): void {
    const { nowMs } = this.#context;
    if (source.waitingSinceMs === undefined) {
      source.waitingSinceMs = nowMs;
      this.#waiting.push(source);
    }
    this.#pooledBytes += bytes;
    this.#poolByMs = Math.min(this.#poolByMs, nowMs + waitMs);
  }

  /** Sends the packets that come out full, and leaves the last one open. */
  pack(mode: PackMode): void {
    if (this.#waiting.length === 0) return;
    const { budget, nowMs } = this.#context;
    while (mode === 'last-messages' || budget.queues.tokens > 0) {
      if (!this.#offerReady(mode)) {
        if (mode === 'all' && this.#waiting.length > 0) this.#heldUntilMs = nowMs + BUFFER_POLL_MS;
        break;
      }
      this.#wrote = false;
      // A packet may hold many seconds' worth on a slow link, and every message would wait while that debt was paid.
      const affordedBytes = mode === 'last-messages' ? Infinity : Math.max(MAX_SEGMENT_BYTES, budget.queues.tokens);
      this.#scheduler.spend(Math.min(this.#context.maxPacketBytes, affordedBytes), this.#serve);
      for (let path = this.#full.pop(); path; path = this.#full.pop()) if (path.frameBytes > 0) path.seal();
    }
    this.#dropIdle();
  }

  clear(): void {
    this.#waiting.length = 0;
  }

  #offerReady(mode: PackMode): boolean {
    const { nowMs, limits } = this.#context;
    this.#dropIdle();
    let offered = false;
    for (const source of this.#waiting) {
      const large = source.kind === 'large';
      if (large && (mode !== 'all' || this.#routes.main.transferWindow.findRoom(nowMs) <= 0)) continue;
      // Transfers leave half of the link's buffer free, so that they are never the reason that a pose is held.
      const keptBytes = large && limits.maxBufferedBytes < Infinity ? limits.maxBufferedBytes / 2 : 0;
      if (mode !== 'last-messages' && this.#pathOf(source).pollBufferRoom() <= keptBytes) continue;
      const waitedMs = nowMs - source.waitingSinceMs!;
      this.#scheduler.offer(source, waitedMs > MAX_WAIT_MS ? 1e9 * waitedMs : source.priority);
      offered = true;
    }
    return offered;
  }

  readonly #serve = (source: Source, leftBytes: number): number => {
    const path = this.#pathOf(source);
    // When the most urgent source does not fit, the packet leaves as it is, so that the next is all its own.
    if (!this.#wrote && this.#full.length > 0) return -1;
    const before = path.frameBytes;
    const windowBytes = source.kind === 'large' ? path.transferWindow.findRoom(this.#context.nowMs) : Infinity;
    source.fill(path, before + Math.min(leftBytes, windowBytes));
    const spentBytes = path.frameBytes - before;
    if (source.ready && !this.#full.includes(path)) this.#full.push(path);
    if (spentBytes === 0) return -1;
    this.#wrote = true;
    this.#context.budget.queues.spend(spentBytes);
    source.waitingSinceMs = this.#context.nowMs;
    path.sealByMs = Math.min(path.sealByMs, this.#poolByMs);
    return spentBytes;
  };

  #pathOf(source: Source): Path {
    return source.kind === 'unreliable' ? this.#routes.fast : this.#routes.main;
  }

  #dropIdle(): void {
    const waiting = this.#waiting;
    let kept = 0;
    for (const source of waiting) {
      if (source.ready) waiting[kept++] = source;
      else source.waitingSinceMs = undefined;
    }
    if (kept < waiting.length) waiting.length = kept;
    if (kept > 0) return;
    this.#poolByMs = Infinity;
    this.#pooledBytes = 0;
  }
}
