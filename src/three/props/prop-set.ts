import type { Object3D } from 'three';
import type { Emitter } from '../../base/index.js';
import {
  type Meta,
  type PropListener,
  type PropNews,
  propsOf,
  type Room,
  type RoomProps,
  type SharedProp,
} from '../../room/index.js';
import type { PoseSyncEvents, Prop, PublishOptions } from '../api.js';
import type { Sender } from '../send/published-object.js';
import { DueEvents } from '../show/due-events.js';
import type { Screen } from '../show/screen.js';
import { type PropHost, PropObject } from './prop-object.js';

/** The props that one screen has named. It passes the room's news of them to the game. */
export class PropSet implements PropListener {
  readonly handles = new Map<string, Prop>();
  readonly #props = new Map<string, PropObject>();
  readonly #roomProps: RoomProps;
  readonly #host: PropHost;
  readonly #emitter: Emitter<PoseSyncEvents>;
  readonly #dueEvents = new DueEvents<PoseSyncEvents['propEvent']>((event) =>
    this.#emitter.emit('propEvent', ...event),
  );

  constructor(room: Room, sender: Sender, screen: Screen, emitter: Emitter<PoseSyncEvents>) {
    this.#roomProps = propsOf(room);
    const { table } = this.#roomProps;
    this.#emitter = emitter;
    const onForget = ({ name }: PropObject): boolean => this.#props.delete(name) && this.handles.delete(name);
    this.#host = { sender, screen, table, onForget };
    table.listeners.add(this);
  }

  add(id: string, object: Object3D, options: PublishOptions): Prop {
    const prop = new PropObject(id, object, options, this.#host);
    this.#props.set(id, prop);
    this.handles.set(id, prop.handle);
    return prop.handle;
  }

  show(): void {
    const { table, screen } = this.#host;
    if (table.link.isWatched) table.update(screen.frame.nowMs);
    for (const prop of this.#props.values()) prop.show();
    this.#dueEvents.fire();
  }

  setDelay(delayMs: number | undefined): void {
    this.#host.table.setDelay(delayMs);
  }

  noteCapture(): void {
    this.#host.table.noteCapture();
  }

  onFound(name: string, meta: Meta): void {
    if (!this.#props.has(name)) this.#emitter.emit('prop', name, meta);
  }

  onNews({ name }: SharedProp, news: PropNews): void {
    const prop = this.#props.get(name);
    if (!prop) return;
    switch (news.kind) {
      case 'owner':
        prop.noteOwner();
        return this.#emitter.emit('owner', prop.handle);
      case 'meta':
        return this.#emitter.emit('propChange', prop.handle);
      case 'event':
        return this.#dueEvents.add([prop.handle, news.name, news.data]);
      case 'removed':
        prop.unpublish();
        return this.#emitter.emit('propRemove', prop.handle);
    }
  }

  dispose(): void {
    this.#host.table.listeners.delete(this);
    this.#roomProps.stop();
  }
}
