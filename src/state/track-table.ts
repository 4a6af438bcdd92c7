import { EntityTrack, type Playhead } from './entity-track.js';
import type { SnapshotHeader } from './snapshot-format.js';
import type { FindReference, SnapshotRecord } from './snapshot-reader.js';

/** How many entities can queue for one id, the one on screen included, while `advance` is not called. */
const MAX_TRACKS_PER_ID = 4;

/** The entities that have had one id and have not yet left the screen, oldest first. */
interface Slot {
  readonly tracks: EntityTrack[];
  /** The newest tick with a record for this id. It outlives the tracks, so a late snapshot cannot bring one back. */
  tick: number;
}

/** Turns records, in any order, into entities that come and go at their moments on the timeline. */
export class TrackTable {
  readonly shown = new Map<number, EntityTrack>();
  readonly #playhead: Playhead;
  readonly #slots = new Map<number, Slot>();
  /** The slots with a spawn or a despawn still to show. */
  readonly #waiting = new Set<Slot>();

  constructor(playhead: Playhead) {
    this.#playhead = playhead;
  }

  readonly findReference: FindReference = (id, tick) => {
    for (const identity of this.#slots.get(id)?.tracks ?? []) {
      const frame = identity.frameAt(tick);
      if (frame) return { identity, frame };
    }
    return undefined;
  };

  apply({ id, update }: SnapshotRecord, { tick, timeMs }: SnapshotHeader, nowMs: number): void {
    let slot = this.#slots.get(id);
    if (!slot) this.#slots.set(id, (slot = { tracks: [], tick: -Infinity }));
    const identity = update?.identity;
    let track = slot.tracks.find((held) => held.generation === identity?.generation && held.layout === identity.layout);
    if (!track && tick > slot.tick) {
      const last = slot.tracks.at(-1);
      if (last) last.endMs = Math.min(last.endMs, timeMs);
      track = identity && new EntityTrack(id, identity, this.#playhead);
      // The second is the one to drop, because the first may be on screen and must still fire its despawn.
      if (track && slot.tracks.push(track) > MAX_TRACKS_PER_ID) slot.tracks.splice(1, 1);
      this.#waiting.add(slot);
    }
    slot.tick = Math.max(slot.tick, tick);
    if (update) track?.add(update, timeMs, nowMs);
  }

  /** Shows and removes what is due at `timeMs`. An entity whose whole life has passed unseen is never shown. */
  advance(timeMs: number, onChange: (change: 'spawn' | 'despawn', track: EntityTrack) => void): void {
    for (const slot of this.#waiting) {
      const { tracks } = slot;
      while (tracks[0] && tracks[0].endMs <= timeMs) {
        const ended = tracks.shift()!;
        if (this.shown.delete(ended.id)) onChange('despawn', ended);
      }
      const [track] = tracks;
      if (track && track.startMs > timeMs) continue;
      if (!track || track.endMs === Infinity) this.#waiting.delete(slot);
      if (!track || this.shown.has(track.id)) continue;
      this.shown.set(track.id, track);
      onChange('spawn', track);
    }
  }

  /** Forgets everything, and gives the entities that were on screen. */
  clear(): EntityTrack[] {
    const shown = [...this.shown.values()];
    this.shown.clear();
    this.#slots.clear();
    this.#waiting.clear();
    return shown;
  }
}
