import type { Description, Library } from '../../avatar/index.js';

/** Viewers get this long to hear of a clip and fetch it, and longer if one of them is far away. */
const MIN_FETCH_MS = 500;
const MAX_FETCH_MS = 3000;

interface Pending {
  readonly hash: number;
  /** Undefined until the room has the clip. */
  readyAtMs?: number;
}

/** What pending clips need of their room. */
interface ClipRoom {
  readonly library: Library;
  readonly slowestRoundTripMs: number;
}

/** The clips that one source has listed and may not use yet. Each is ready once viewers have had time to fetch it. */
export class PendingClips {
  readonly #room: ClipRoom;
  readonly #onReady: (slot: number, hash: number) => void;
  readonly #bySlot = new Map<number, Set<Pending>>();

  constructor(room: ClipRoom, onReady: (slot: number, hash: number) => void) {
    this.#room = room;
    this.#onReady = onReady;
  }

  /** Notes the clips that `description` lists anew. */
  list(slot: number, { clips = [], stream }: Description, before: Description | undefined): void {
    const kept = [...(this.#bySlot.get(slot) ?? [])].filter(({ hash }) => clips.includes(hash));
    const known = [...kept.map(({ hash }) => hash), ...((before?.stream === stream && before.clips) || [])];
    const pending = [...kept, ...clips.filter((hash) => !known.includes(hash)).map((hash) => ({ hash }))];
    if (pending.length > 0) this.#bySlot.set(slot, new Set(pending));
    else this.forget(slot);
  }

  forget(slot: number): void {
    this.#bySlot.delete(slot);
  }

  update(nowMs: number): void {
    for (const [slot, clips] of this.#bySlot) {
      for (const clip of clips) {
        if (!this.#room.library.get(clip.hash)) continue;
        clip.readyAtMs ??= nowMs + Math.min(MAX_FETCH_MS, MIN_FETCH_MS + this.#room.slowestRoundTripMs);
        if (nowMs < clip.readyAtMs) continue;
        clips.delete(clip);
        this.#onReady(slot, clip.hash);
      }
      if (clips.size === 0) this.forget(slot);
    }
  }
}
