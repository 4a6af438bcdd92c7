import { type Claim, propOfAvatarId } from '../claim.js';
import type { RemoteAvatar, Room } from '../room.js';
import type { PropLink, Rival } from './parts.js';
import { PropTable } from './prop-table.js';

const CANNOT_SEND: PropLink = {
  peer: '',
  delivery: 'ordered',
  isOpen: false,
  isJudged: true,
  isWatched: true,
  isLossy: false,
  crowd: 0,
  publish() {
    throw new Error('the props of this room can only be watched');
  },
};

/** A symbol of the global registry, so that a room and a plugin from two bundles still find each other. */
const TABLE = /* @__PURE__ */ Symbol.for('posewire.props');

/** A room's props, for as long as somebody shows them. */
export interface RoomProps {
  /** If its link `isWatched`, the caller updates it. */
  readonly table: PropTable;
  stop(): void;
}

/** Makes `room` one that carries props, with no public member to show for it. */
export function carryProps(room: Room, table: PropTable, link: PropLink): void {
  table.link = link;
  Object.defineProperty(room, TABLE, { value: table });
}

export function propsOf(room: Room): RoomProps {
  const table = (room as { [TABLE]?: PropTable })[TABLE];
  return table ? { table, stop() {} } : watchProps(room);
}

/** In a room with no table of its own, such as a replay, props are avatars, and nobody's to claim. */
function watchProps(room: Room): RoomProps {
  const rivals = new Map<RemoteAvatar, Rival>();
  const table = new PropTable({ isRecorded: false, emit() {}, report() {}, callListener: (_name, call) => call() });
  table.link = CANNOT_SEND;
  const join = (avatar: RemoteAvatar): void => {
    const prop = propOfAvatarId(avatar.id);
    if (prop === undefined) return;
    const claim: Claim = { prop, count: 0, weak: false, locked: false, vacant: false, removed: false };
    rivals.set(avatar, { id: avatar.id, claim, avatar, newestMeta: avatar.meta, isDue: () => true, restate() {} });
    table.hear(rivals.get(avatar)!);
  };
  const subscriptions = [
    room.on('join', join),
    room.on('leave', (avatar) => {
      if (rivals.has(avatar)) table.drop(rivals.get(avatar)!);
      rivals.delete(avatar);
    }),
    room.on('event', (avatar, name, data) => {
      if (rivals.has(avatar)) table.tellOf(rivals.get(avatar)!, { kind: 'event', name, data });
    }),
  ];
  room.avatars.forEach(join);
  return { table, stop: () => subscriptions.forEach((unsubscribe) => unsubscribe()) };
}
