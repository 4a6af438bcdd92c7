import { checkTime, tagged, Ticker } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { dismissal, TEXT_BYTES } from '../hosted/index.js';
import type { BanList } from './admission/ban-list.js';
import { ClientLink, type LinkHost } from './admission/client-link.js';
import { Moderator } from './admission/moderator.js';
import { Sessions } from './admission/sessions.js';
import type { Host, HostOptions, HostStats, RelayRoom } from './api.js';
import { RoomBridge } from './bus/room-bridge.js';
import { Counters } from './counters.js';
import { EventLoop } from './event-loop.js';
import { Strain } from './fan-out/strain.js';
import { FanOut } from './fan-out/viewer.js';
import { Faults } from './faults.js';
import { returnToSender } from './room/messenger.js';
import { HostRoom } from './room/room.js';
import { resolveSettings } from './settings.js';

/**
 * Poses are passed on between ticks too, which halves their wait. Each round costs a packet to every player, so with
 * more players than this there is one round a tick.
 */
const HALF_TICK_PLAYERS = 200;

const MADE_WAY = /* @__PURE__ */ dismissal('room-closed', 'the room is empty');

const banLists = /* @__PURE__ */ new WeakMap<object, BanList>();

/** A host's bans, for the server around it, which knows addresses too. */
export const bansOf = (host: object): BanList => banLists.get(host)!;

/** Creates the logic of a relay. Give it links with `accept`, and call `update` at its `deadlineMs`. */
export function createHost<Context = void>(options: HostOptions<Context> = {}): Host<Context> {
  const settings = resolveSettings(options as HostOptions);
  const services = { settings, counters: new Counters(), faults: new Faults(), loop: new EventLoop() };
  const { counters, faults, loop } = services;
  const { rate, limits, bus } = settings;
  const rooms = new Map<string, HostRoom>();
  const handles = new Map<string, RelayRoom>();
  const halfOpen = new Set<ClientLink>();
  const ticker = new Ticker(rate);
  const strain = new Strain(ticker.stepMs);
  const fanOut = new FanOut(rate, counters.poses);
  const sessions: Sessions = new Sessions(services, (member, parcel) => {
    const { name } = member.room;
    returnToSender(rooms.get(name) ?? { name, services, sessions, otherNodes: undefined }, parcel, member);
  });
  const moderator = new Moderator(services, rooms, sessions);
  const linkHost: LinkHost = {
    services,
    fanOut,
    strain,
    moderator,
    sessions,
    findRoom,
    onSettled: (link) => halfOpen.delete(link),
  };
  let roundAtMs = -Infinity;
  let closed = false;

  const sumOfRooms = (count: (room: HostRoom) => number): number =>
    [...rooms.values()].reduce((sum, room) => sum + count(room), 0);
  const countPlayers = (): number => sumOfRooms((room) => room.localPlayers.size);

  function findRoom(name: string): HostRoom | undefined {
    if (rooms.has(name)) return rooms.get(name);
    // Rooms that only wait for somebody cost no socket, and must not shut everybody else out.
    if (bus && rooms.size >= limits.rooms) [...rooms.values()].find((room) => room.isEmpty)?.close(MADE_WAY);
    if (rooms.size >= limits.rooms) return undefined;
    const room = new HostRoom(services, sessions, name, () => void (rooms.delete(name), handles.delete(name)));
    room.otherNodes = bus && new RoomBridge(room, bus, fanOut, moderator.bans);
    rooms.set(name, room);
    handles.set(name, room.handle);
    faults.events.emit('room', room.handle);
    return room;
  }

  function sendRound(): void {
    const { nowMs } = loop;
    if (nowMs < roundAtMs || closed) return;
    if (ticker.ticks > 0) strain.noteRound(nowMs, nowMs - roundAtMs, counters.poses.encoded);
    const steppedMs = ticker.advance(nowMs, (timeMs) => rooms.forEach((room) => room.step(timeMs)));
    if (steppedMs !== undefined) for (const link of halfOpen) link.connection.update(nowMs);
    sessions.update(nowMs);
    const halfwayMs = ticker.dueMs - ticker.stepMs / 2;
    roundAtMs = nowMs < halfwayMs && countPlayers() <= HALF_TICK_PLAYERS ? halfwayMs : ticker.dueMs;
    for (const room of rooms.values()) room.sendRound(nowMs, steppedMs);
  }

  const host: Host = {
    rate,
    limits,
    rooms: handles,
    on: faults.events.on,
    get deadlineMs() {
      return closed ? Infinity : roundAtMs;
    },
    get stats(): HostStats {
      const players = countPlayers();
      return {
        ...(structuredClone(counters) as Omit<Counters, 'refuse'>),
        ticks: ticker.ticks,
        skippedTicks: ticker.skippedTicks,
        strain: strain.level,
        rooms: rooms.size,
        players,
        remotePlayers: sumOfRooms((room) => room.members.size) - players,
        halfOpen: halfOpen.size,
        awayPlayers: sessions.awayCount,
        avatars: sumOfRooms((room) => room.table.avatars.size),
      };
    },
    accept(link, nowMs, context) {
      if (closed) throw new Error('cannot accept a link on a host that is closed');
      loop.nowMs = Math.max(loop.nowMs, checkTime(nowMs));
      const client = new ClientLink(linkHost, link, context);
      // The oldest makes way, or links that never speak could shut everybody out.
      const [oldest] = halfOpen.add(client);
      const reason = `more than ${limits.halfOpen} clients are waiting to join`;
      if (halfOpen.size > limits.halfOpen) oldest!.dismiss(dismissal('busy', reason));
      return client;
    },
    open(name) {
      if (closed) throw new Error('cannot open a room on a host that is closed');
      const room = findRoom(checkText('name', name, TEXT_BYTES.room, 1));
      if (!room) throw new RangeError(`the host already has ${limits.rooms} rooms, which is its limits.rooms`);
      if (!room.closed) room.state = 'kept';
      return room.handle;
    },
    unban: (idOrUser) => moderator.bans.lift({ id: idOrUser, user: idOrUser }),
    update(nowMs) {
      loop.run(checkTime(nowMs), sendRound);
      faults.throwUnheard();
    },
    close(reason = 'the host is shutting down') {
      const farewell = dismissal('shutdown', checkText('reason', reason, TEXT_BYTES.reason));
      closed = true;
      for (const link of halfOpen) link.dismiss(farewell);
      for (const room of rooms.values()) room.close(farewell);
      sessions.update(Infinity);
    },
  };
  banLists.set(host, moderator.bans);
  return tagged('Host', host as Host<Context>);
}
