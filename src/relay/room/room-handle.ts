import { checkText } from '../../bits/index.js';
import type { Emitter } from '../../base/index.js';
import {
  type Disconnection,
  dismissal,
  encodeBroadcast,
  encodeTell,
  type StandingListeners,
  TEXT_BYTES,
} from '../../hosted/index.js';
import type { Authority } from '../../state/index.js';
import type { RelayRoom, RelayRoomEvents } from '../api.js';
import type { AvatarTable } from '../fan-out/avatar-table.js';
import { checkCapacity } from '../settings.js';
import type { HostAvatars } from './host-avatars.js';
import type { Member } from './member.js';
import type { Messenger } from './messenger.js';

/** What a handle reaches of its room. */
export interface HandledRoom {
  readonly name: string;
  readonly closed: boolean;
  readonly members: ReadonlyMap<string, Member>;
  readonly table: AvatarTable;
  readonly hostAvatars: HostAvatars;
  readonly listeners: StandingListeners<Member>;
  readonly authority: Authority | undefined;
  readonly events: Emitter<RelayRoomEvents>;
  readonly messenger: Messenger;
  capacity: number;
  broadcast(from: undefined, event: Uint8Array, local: true): void;
  close(disconnection: Disconnection): void;
}

/** The game's view of a room, which checks what the game gives it. */
export function createRoomHandle(room: HandledRoom): RelayRoom {
  const { listeners, members } = room;
  return {
    name: room.name,
    players: members,
    avatars: room.table.avatars,
    on: room.events.on,
    get capacity() {
      return room.capacity;
    },
    set capacity(capacity) {
      room.capacity = checkCapacity(capacity);
    },
    get world() {
      if (room.authority) return room.authority;
      throw new Error("a room has no world unless the host's entities option lists the game's entity types");
    },
    publish(rig, options) {
      if (room.closed) throw new Error('cannot publish in a room that is closed');
      return room.hostAvatars.publish(rig, options);
    },
    chat: (text) => room.messenger.chat(undefined, checkText('text', text, TEXT_BYTES.chat), true),
    tell: (name, data, to) => room.messenger.tell(undefined, encodeTell(name, data, to), true),
    broadcast: (name, data) => room.broadcast(undefined, encodeBroadcast(name, data), true),
    send(message, value) {
      listeners.check('message', message);
      room.messenger.send(message, value);
    },
    onMessage: (message, listener) =>
      listeners.add('message', message, listener, (member) =>
        member.lanes!.connection.onMessage(message, (value) => listener(value, member)),
      ),
    handle: (rpc, handler) =>
      listeners.add('rpc', rpc, handler, (member) =>
        member.lanes!.connection.handle(rpc, (request) => handler(request, member)),
      ),
    close: (reason = 'the room was closed') =>
      room.close(dismissal('room-closed', checkText('reason', reason, TEXT_BYTES.reason))),
  };
}
