import { checkText } from '../bits/index.js';
import { dismissal, encodeBroadcast, TEXT_BYTES } from '../room/index.js';
import type { Hall } from './hall.js';
import { checkCapacity } from './host-context.js';
import type { RelayRoom } from './host.js';

/** The game's view of a room, which checks what the game gives it. */
export function createRelayRoom(hall: Hall): RelayRoom {
  const { listeners, members } = hall;
  return {
    name: hall.name,
    players: members,
    avatars: hall.table.avatars,
    on: hall.events.on,
    get capacity() {
      return hall.capacity;
    },
    set capacity(capacity) {
      hall.capacity = checkCapacity(capacity);
    },
    get world() {
      if (hall.authority) return hall.authority;
      throw new Error("a room has no world unless the host's entities option lists the game's entity types");
    },
    publish(rig, options) {
      if (hall.closed) throw new Error('cannot publish in a room that is closed');
      return hall.hostAvatars.publish(rig, options);
    },
    chat: (text) => hall.chat(undefined, checkText('text', text, TEXT_BYTES.chat), true),
    broadcast: (name, data) => hall.broadcast(undefined, encodeBroadcast(name, data), true),
    send(message, value) {
      listeners.check('message', message);
      for (const { connection } of members.values()) connection?.send(message, value);
    },
    onMessage: (message, listener) =>
      listeners.add('message', message, listener, (member) =>
        member.connection!.onMessage(message, (value) => listener(value, member)),
      ),
    handle: (rpc, handler) =>
      listeners.add('rpc', rpc, handler, (member) =>
        member.connection!.handle(rpc, (request) => handler(request, member)),
      ),
    close: (reason = 'the room was closed') =>
      hall.close(dismissal('room-closed', checkText('reason', reason, TEXT_BYTES.reason))),
  };
}
