import { Emitter, explain } from '../base/index.js';
import { ROOM_LIMITS } from './limits.js';
import { RigLibrary } from './rig-library.js';
import type { RemoteAvatar, RoomEvents } from './room.js';

/** What every room keeps, whatever carries its avatars. */
export class RoomCore {
  /** The remote avatars that have joined. */
  readonly avatars = new Map<string, RemoteAvatar>();
  readonly rigs = new RigLibrary();
  /** Packets and poses refused, by code. */
  readonly refused: Record<string, number> = {};
  /** A game's listener runs inside `receive`, which never throws, so what it throws becomes an `error` event. */
  readonly events = new Emitter<RoomEvents>((error, name) => {
    if (name === 'error') return;
    const message = `a "${name}" listener threw: ${explain(error)}`;
    this.report('listener-threw', message, error, name);
  });
  /** What the remote avatars count against `ROOM_LIMITS.poseMemoryBytes`. */
  poseMemoryBytes = 0;
  readonly #reported = new Set<string>();

  /** Whether there is memory for one more remote avatar or rig. The first time that there is not, it says so. */
  hasMemory(): boolean {
    if (this.poseMemoryBytes < ROOM_LIMITS.poseMemoryBytes) return true;
    this.report('too-many-bones', "an avatar is not shown, since the room's avatars have too many bones together");
    return false;
  }

  refuse(code: string): void {
    this.refused[code] = (this.refused[code] ?? 0) + 1;
  }

  /** Emits an `error` the first time for each code and `variant`, of which there must be few. Says whether it did. */
  report(code: string, message: string, cause?: unknown, variant: string | number = ''): boolean {
    const key = `${code} ${variant}`;
    if (this.#reported.has(key)) return false;
    this.#reported.add(key);
    this.events.emit('error', Object.assign(new Error(message, cause === undefined ? {} : { cause }), { code }));
    return true;
  }
}
