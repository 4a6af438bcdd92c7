import { checkTime } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { dismissal, TEXT_BYTES } from '../room/index.js';
import { Hall } from './hall.js';
import { HostContext } from './host-context.js';
import type { Host, HostOptions, HostStats, RelayRoom } from './host.js';
import { type Doorway, Peer } from './peer.js';

/** After a longer pause, the ticks that were missed are left out. */
const MAX_CATCH_UP_MS = 250;
/**
 * Poses are passed on between ticks too, which halves their wait. Each round costs a packet to every player, so with
 * more players than this there is one round a tick.
 */
const HALF_TICK_PLAYERS = 200;

/** Creates the logic of a relay. Give it links with `accept`, and call `update` at its `deadlineMs`. */
export function createHost<Context = void>(options: HostOptions<Context> = {}): Host<Context> {
  const context = new HostContext(options as HostOptions);
  const { rate, limits, totals, halls } = context;
  const tickMs = 1000 / rate;
  const rooms = new Map<string, RelayRoom>();
  const halfOpen = new Set<Peer>();
  let tickAtMs = -Infinity;
  let roundAtMs = -Infinity;
  let closed = false;

  const sumOfHalls = (count: (hall: Hall) => number): number =>
    [...halls.values()].reduce((sum, hall) => sum + count(hall), 0);
  const countPlayers = (): number => sumOfHalls((hall) => hall.attendees.size);

  function findHall(name: string): Hall | undefined {
    if (halls.has(name) || halls.size >= limits.rooms) return halls.get(name);
    const hall = new Hall(context, name, () => void (halls.delete(name), rooms.delete(name)));
    halls.set(name, hall);
    rooms.set(name, hall.room);
    context.events.emit('room', hall.room);
    return hall;
  }
  const doorway: Doorway = { context, findHall, onSettled: (peer) => halfOpen.delete(peer) };

  /** Runs the game's steps that are due, and gives the moment of the last. */
  function step(nowMs: number): number | undefined {
    if (nowMs < tickAtMs) return undefined;
    if (nowMs - tickAtMs > Math.max(MAX_CATCH_UP_MS, tickMs)) {
      if (totals.ticks > 0) totals.skippedTicks += Math.floor((nowMs - tickAtMs) / tickMs);
      tickAtMs = nowMs;
    }
    for (; tickAtMs <= nowMs; tickAtMs += tickMs) {
      totals.ticks++;
      for (const hall of halls.values()) {
        if (hall.kept || hall.attendees.size > 0) hall.step(tickAtMs);
        else hall.close(dismissal('room-closed', 'the room is empty'));
      }
    }
    for (const peer of halfOpen) peer.connection.update(nowMs);
    return tickAtMs - tickMs;
  }

  function sendRound(): void {
    const { nowMs } = context;
    if (nowMs < roundAtMs || closed) return;
    if (totals.ticks > 0) context.strain.noteRound(nowMs, nowMs - roundAtMs, totals.poses.encoded);
    const steppedMs = step(nowMs);
    const halfwayMs = tickAtMs - tickMs / 2;
    roundAtMs = nowMs < halfwayMs && countPlayers() <= HALF_TICK_PLAYERS ? halfwayMs : tickAtMs;
    for (const hall of halls.values()) hall.sendRound(nowMs, steppedMs);
  }

  const host: Host = {
    rate,
    limits,
    rooms,
    on: context.events.on,
    get deadlineMs() {
      return closed ? Infinity : roundAtMs;
    },
    get stats(): HostStats {
      const players = countPlayers();
      return {
        ...structuredClone(totals),
        strain: context.strain.level,
        rooms: halls.size,
        players,
        remotePlayers: sumOfHalls((hall) => hall.members.size) - players,
        halfOpen: halfOpen.size,
        avatars: sumOfHalls((hall) => hall.table.avatars.size),
      };
    },
    accept(link, nowMs, linkContext) {
      if (closed) throw new Error('cannot accept a link on a host that is closed');
      context.nowMs = Math.max(context.nowMs, checkTime(nowMs));
      const peer = new Peer(doorway, link, linkContext);
      // The oldest makes way, or links that never speak could shut everybody out.
      const [oldest] = halfOpen.add(peer);
      const reason = `more than ${limits.halfOpen} clients are waiting to join`;
      if (halfOpen.size > limits.halfOpen) oldest!.dismiss(dismissal('busy', reason));
      return peer;
    },
    open(name) {
      if (closed) throw new Error('cannot open a room on a host that is closed');
      const hall = findHall(checkText('name', name, TEXT_BYTES.room, 1));
      if (!hall) throw new RangeError(`the host already has ${limits.rooms} rooms, which is its limits.rooms`);
      hall.kept = true;
      return hall.room;
    },
    unban: (idOrUser) => context.bans.lift(idOrUser),
    update(nowMs) {
      context.run(checkTime(nowMs), sendRound);
      context.throwUnheard();
    },
    close(reason = 'the host is shutting down') {
      const farewell = dismissal('shutdown', checkText('reason', reason, TEXT_BYTES.reason));
      closed = true;
      for (const peer of halfOpen) peer.dismiss(farewell);
      for (const hall of halls.values()) hall.close(farewell);
    },
  };
  return host as Host<Context>;
}
