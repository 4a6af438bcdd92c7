import type { PoseSync } from '../three/index.js';

/** After an avatar's last move has been shown, a correction or a change of parent may take this long to settle. */
const SETTLE_MS = 400;
/** With no frames, the room is served this often. */
const IDLE_MS = 50;

/** What only a replay has. A replay fires no `pose` events, so these say when it needs a frame. */
interface Playhead {
  readonly paused?: boolean;
  readonly timeMs?: number;
}

/** For a canvas that draws on demand: asks for frames while avatars or props move, and keeps the room going between them. */
export class FrameDemand {
  readonly #sync: PoseSync;
  readonly #clock: () => number;
  readonly #invalidate: () => void;
  readonly #pinnedDelayMs: () => number | undefined;
  readonly #undo: (() => void)[];
  #drawUntilMs = -Infinity;
  #servedMs = -Infinity;
  #playheadMs: number | undefined;
  #seenClaims: unknown[] = [];

  constructor(sync: PoseSync, clock: () => number, invalidate: () => void, pinnedDelayMs: () => number | undefined) {
    this.#sync = sync;
    this.#clock = clock;
    this.#invalidate = invalidate;
    this.#pinnedDelayMs = pinnedDelayMs;
    const moving = new Set<string>();
    const wake = ({ id }: { readonly id: string }): void => this.#wake(id);
    const timer = setInterval(() => this.serve(), IDLE_MS);
    this.#undo = [
      () => clearInterval(timer),
      sync.room.on('join', wake),
      sync.room.on('change', wake),
      sync.room.on('emit', wake),
      sync.room.on('leave', ({ id }) => moving.delete(id)),
      sync.room.on('unpublish', (id) => moving.delete(id)),
      // An avatar that stands still goes on sending heartbeats, which need no frame.
      sync.room.on('pose', ({ id, still }) => {
        if (moving.delete(id) || !still) this.#wake(id);
        if (!still) moving.add(id);
      }),
    ];
    sync.avatars.forEach(wake);
  }

  /** Takes the place of `sync.update`. */
  update(): void {
    this.#servedMs = this.#clock();
    this.#sync.update();
    this.#playheadMs = (this.#sync.room as Playhead).timeMs;
    this.#noteClaims();
    if (this.#wantsFrame()) this.#invalidate();
  }

  /** Sends what is waiting, such as the answer to a newcomer, unless a frame lately has. */
  serve(): void {
    if (this.#wantsFrame()) this.#invalidate();
    if (this.#clock() - this.#servedMs < IDLE_MS / 2) return;
    this.#servedMs = this.#clock();
    this.#sync.capture();
    this.#noteClaims();
  }

  dispose(): void {
    for (const undo of this.#undo) undo();
  }

  #wantsFrame(): boolean {
    const { paused, timeMs } = this.#sync.room as Playhead;
    return this.#clock() < this.#drawUntilMs || paused === false || timeMs !== this.#playheadMs;
  }

  /** A prop that is named, changes hands, is locked or gets new meta has something new to show, even with no pose that moves. */
  #noteClaims(): void {
    const claims = [...this.#sync.props.values()].flatMap(({ owner, locked, meta }) => [owner, locked, meta]);
    const seen = this.#seenClaims;
    if (claims.length !== seen.length || claims.some((value, at) => value !== seen[at])) this.#wake();
    this.#seenClaims = claims;
  }

  #wake(id = ''): void {
    const delayMs = this.#sync.avatars.get(id)?.stats.delayMs ?? this.#pinnedDelayMs() ?? 0;
    this.#drawUntilMs = Math.max(this.#drawUntilMs, this.#clock() + delayMs + SETTLE_MS);
    this.#invalidate();
  }
}
