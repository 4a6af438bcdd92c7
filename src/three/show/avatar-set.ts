import type { Emitter } from '../../base/index.js';
import { type Json, propOfAvatarId, type RemoteAvatar } from '../../room/index.js';
import type { Avatar, PoseSyncEvents } from '../api.js';
import { DueEvents } from './due-events.js';
import type { Screen } from './screen.js';
import { ShownAvatar } from './shown-avatar.js';

/** The other players' avatars on one screen. It passes the room's news of them to the game. */
export class AvatarSet {
  readonly handles = new Map<string, Avatar>();
  readonly #shown = new Map<string, ShownAvatar>();
  readonly #screen: Screen;
  readonly #emitter: Emitter<PoseSyncEvents>;
  readonly #dueEvents = new DueEvents<PoseSyncEvents['event']>((event) => {
    this.#shown.get(event[0].id)?.writeBones();
    this.#emitter.emit('event', ...event);
  });
  #delayMs: number | undefined;

  constructor(screen: Screen, emitter: Emitter<PoseSyncEvents>) {
    this.#screen = screen;
    this.#emitter = emitter;
  }

  /** Sets the delay of every avatar, and of those that join later. */
  setDelay(delayMs: number | undefined): void {
    this.#delayMs = delayMs;
    for (const avatar of this.#shown.values()) avatar.setDelay(delayMs);
  }

  show(): void {
    for (const avatar of this.#shown.values()) avatar.show();
  }

  /** Call it once everything in the frame has been posed. */
  fireEvents(): void {
    this.#dueEvents.fire();
  }

  onJoin(remote: RemoteAvatar): void {
    // A replay lists its props among its avatars.
    if (propOfAvatarId(remote.id) !== undefined) return;
    const avatar = new ShownAvatar(remote, this.#screen);
    if (this.#delayMs !== undefined) avatar.setDelay(this.#delayMs);
    this.#shown.set(avatar.id, avatar);
    this.handles.set(avatar.id, avatar.handle);
    this.#screen.stage.actors.set(avatar.id, avatar);
    this.#emitter.emit('join', avatar.handle);
  }

  onChange(id: string, what: 'meta' | 'rig'): void {
    const avatar = this.#shown.get(id);
    if (!avatar) return;
    this.#emitter.emit('change', avatar.handle, what);
    avatar.noteChange();
  }

  onEvent(id: string, name: string, data: Json | undefined): void {
    const handle = this.handles.get(id);
    if (handle) this.#dueEvents.add([handle, name, data]);
  }

  onLeave(id: string): void {
    // Its last events must reach the game while it still has its object.
    this.fireEvents();
    const avatar = this.#shown.get(id);
    if (!avatar) return;
    this.#shown.delete(id);
    this.handles.delete(id);
    this.#screen.stage.actors.delete(id);
    avatar.writeBones();
    this.#emitter.emit('leave', avatar.handle);
    avatar.leave();
  }

  dispose(): void {
    for (const id of this.#shown.keys()) this.onLeave(id);
  }
}
