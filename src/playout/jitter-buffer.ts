import type { PlayoutClock } from './playout-clock.js';
import { STALL_MS } from './sender-clock.js';
import { EXTRAPOLATION_MS, placeInSpan, type Span, startOfMove, type Timed } from './span.js';

/** Stale frames that keep coming for longer than this are a slow link, and not one burst after a stall. */
const TRICKLE_MS = 30;

/** What a jitter buffer uses of a clock. Buffers that are filled together can leave the observing to one of them. */
export type BufferClock = Pick<PlayoutClock, 'intervalMs' | 'observe' | 'timeAt'>;

/** How a jitter buffer behaves. */
export interface JitterBufferOptions<T> {
  /** The most frames held, 256 by default. The oldest make way. */
  readonly capacity?: number;
  /** How far past the newest frame motion goes on before it holds. 100 ms by default. */
  readonly extrapolationMs?: number;
  /** Sees every inserted frame once, when it is let go or refused, so that it can be reused. */
  readonly onDrop?: (frame: T) => void;
}

/** Holds a stream's frames in time order until their moment comes. It stays bounded whether or not it is sampled. */
export class JitterBuffer<T extends Timed> {
  /** Pins the delay. While undefined, the clock's own applies. */
  fixedDelayMs: number | undefined;
  /** The most frames held. */
  capacity: number;
  readonly #clock: BufferClock;
  readonly #frames: T[] = [];
  readonly #extrapolationMs: number;
  readonly #onDrop: ((frame: T) => void) | undefined;
  #span: Span<T> | undefined;
  #newestMs = -Infinity;
  #lateSinceMs = Infinity;

  constructor(clock: BufferClock, options: JitterBufferOptions<T> = {}) {
    this.#clock = clock;
    this.capacity = options.capacity ?? 256;
    this.#extrapolationMs = options.extrapolationMs ?? EXTRAPOLATION_MS;
    this.#onDrop = options.onDrop;
  }

  get length(): number {
    return this.#frames.length;
  }

  get newest(): T | undefined {
    return this.#frames.at(-1);
  }

  /** The moment to show at `nowMs`, on the sender's clock. */
  timeAt(nowMs: number): number {
    return this.#clock.timeAt(nowMs, this.fixedDelayMs);
  }

  /** Whether a frame at `timeMs` would change what the moment `shownMs` looks like. */
  alters(timeMs: number, shownMs: number): boolean {
    const before = this.#frames[this.#indexBefore(timeMs)];
    return before !== undefined && startOfMove(before, timeMs, this.#clock.intervalMs) < shownMs;
  }

  /** Adds a frame that arrived at `nowMs`, and tells the clock. False if it is a repeat or part of a stale backlog. */
  insert(frame: T, nowMs: number): boolean {
    const frames = this.#frames;
    const { timeMs } = frame;
    const awaited = frames.length > 0 && timeMs > this.#newestMs && !this.newest!.still;
    this.#clock.observe(timeMs, nowMs, awaited ? timeMs - this.#newestMs : 0);
    const isNewest = timeMs > this.#newestMs;
    this.#newestMs = Math.max(this.#newestMs, timeMs);

    const staleMs = this.timeAt(nowMs) - STALL_MS;
    // A backlog that comes all at once is skipped. One that trickles in is still better than the frame on screen.
    this.#lateSinceMs = timeMs < staleMs ? Math.min(this.#lateSinceMs, nowMs) : Infinity;
    const isStale = timeMs < staleMs && !(isNewest && nowMs - this.#lateSinceMs > TRICKLE_MS);
    const index = this.#indexBefore(timeMs);
    if (frames.length > 0 && (isStale || index < 0 || frames[index]!.timeMs === timeMs)) {
      this.#onDrop?.(frame);
      return false;
    }
    for (let at = frames.length; at > index + 1; at--) frames[at] = frames[at - 1]!;
    frames[index + 1] = frame;
    if (frames.length > this.capacity) this.#dropOldest();
    this.#dropBefore(staleMs);
    return true;
  }

  /** What to show at `nowMs`. Undefined while the buffer is empty. */
  sample(nowMs: number): Span<T> | undefined {
    return this.seek(this.timeAt(nowMs));
  }

  /** What to show for a moment on the sender's clock. Frames behind it are let go. */
  seek(timeMs: number): Span<T> | undefined {
    this.#dropBefore(timeMs);
    const frames = this.#frames;
    if (frames.length === 0) return undefined;
    const from = frames[0]!;
    const span = (this.#span ??= { from, to: from, amount: 0, starved: false });
    span.from = from;
    span.to = frames.length > 1 ? frames[1]! : from;
    return placeInSpan(span, timeMs, this.#clock.intervalMs, this.#extrapolationMs);
  }

  clear(): void {
    while (this.#frames.length > 0) this.#dropOldest();
    this.#span = undefined;
    this.#newestMs = -Infinity;
  }

  /** The index of the last frame at or before `timeMs`, or -1. */
  #indexBefore(timeMs: number): number {
    let index = this.#frames.length - 1;
    while (index >= 0 && this.#frames[index]!.timeMs > timeMs) index--;
    return index;
  }

  /** The last two frames always stay, to extrapolate from. */
  #dropBefore(timeMs: number): void {
    while (this.#frames.length > 2 && this.#frames[1]!.timeMs <= timeMs) this.#dropOldest();
  }

  #dropOldest(): void {
    const frame = this.#frames.shift()!;
    this.#onDrop?.(frame);
  }
}
