import { codedError, Emitter, explain, ReentryGuard } from '../base/index.js';
import { Library } from './library.js';
import { ROOM_LIMITS } from './limits.js';
import { PropTable } from './props/prop-table.js';
import type { RemoteAvatar, RoomEvents } from './room.js';

/** What every room keeps, whatever carries its avatars. */
export class RoomCore {
  /** The remote avatars that have joined. */
  readonly avatars = new Map<string, RemoteAvatar>();
  readonly library = new Library(this);
  /** Avatars that stand for props go here instead. A room that carries props gives it a link. */
  readonly props = new PropTable(this);
  /** Packets and poses refused, by code. */
  readonly refused: Record<string, number> = {};
  /** Listeners wait here while a packet is read or written, so they never find the room half changed. */
  readonly guard = new ReentryGuard();
  /** A game's listener runs inside `receive`, which never throws, so what it throws becomes an `error` event. */
  readonly events = new Emitter<RoomEvents>((error, name) => name !== 'error' && this.reportThrow(error, name));
  /** What the remote avatars and the library's clips count against `ROOM_LIMITS.poseMemoryBytes`. */
  poseMemoryBytes = 0;
  clipBytes = 0;
  /** How far the game's clock is ahead of the link's, where the link has one of its own. */
  clockSkewMs = 0;
  readonly #reported = new Set<string>();

  /** Whether anyone listens for `pose` records. */
  get isRecorded(): boolean {
    return this.events.has('pose');
  }

  /** Fires an event, as soon as the work in hand is done. */
  emit<Name extends keyof RoomEvents>(name: Name, ...args: RoomEvents[Name]): void {
    this.guard.run(() => this.events.emit(name, ...args));
  }

  /** Calls a listener that is not one of the room's events, in its turn among them. */
  callListener(name: string, call: () => void): void {
    this.guard.run(() => {
      try {
        call();
      } catch (error) {
        this.reportThrow(error, name);
      }
    });
  }

  /** Whether there is memory for one more remote avatar, rig or clip. The first time that there is not, it says so. */
  hasMemory(): boolean {
    if (this.poseMemoryBytes + this.clipBytes < ROOM_LIMITS.poseMemoryBytes) return true;
    this.report('too-many-bones', "an avatar is not shown, since the room's avatars have too many bones together");
    return false;
  }

  refuse(code: string): void {
    this.refused[code] = (this.refused[code] ?? 0) + 1;
  }

  /**
   * Emits an `error` the first time for each code and `variant`, and says whether it did. Each pair is remembered for
   * good, so neither may be a value that a peer can vary freely.
   */
  report(code: string, message: string, cause?: unknown, variant: string | number = ''): boolean {
    const key = `${code} ${variant}`;
    if (this.#reported.has(key)) return false;
    this.#reported.add(key);
    this.emit('error', codedError(code, message, cause));
    return true;
  }

  /** Reports what a game's listener for `event` threw. */
  reportThrow(error: unknown, event: string): void {
    this.report('listener-threw', `a "${event}" listener threw: ${explain(error)}`, error, event);
  }

  /** Lets go of the listeners, once they have heard all that is waiting. */
  close(): void {
    this.props.close();
    this.guard.run(() => this.events.clear());
  }
}
