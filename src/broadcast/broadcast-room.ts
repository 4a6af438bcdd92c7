import {
  carryProps,
  HEARTBEAT_MS,
  HoldLog,
  Publisher,
  type ReceivedAvatar,
  Requests,
  type Room,
  RoomCore,
  type RoomStats,
} from '../avatar/index.js';
import {
  catchRejection,
  checkChoice,
  checkFunction,
  checkInteger,
  checkNumber,
  checkTime,
  describe,
  explain,
  tagged,
  Uptime,
} from '../base/index.js';
import { type Ask, AskQueue, HELLO, MAX_OPEN_REQUESTS } from './asks.js';
import { createOutlet } from './avatar-outlet.js';
import { type AvatarLimits, AvatarQuota } from './avatar-quota.js';
import { ClipPacer } from './clip-pacer.js';
import { Congestion } from './congestion.js';
import { Departures } from './departures.js';
import { Inbox } from './inbox.js';
import { Outbox } from './outbox.js';
import { EVERY_SLOT, goodbye, isBroadcastPacket, nameOfAvatar, nameOfPeer } from './packet-format.js';
import type { PeerAvatar } from './peer.js';
import { PeerTable } from './peer-table.js';
import { ResourceSender } from './resource-sender.js';
import { TrafficMeter } from './traffic-meter.js';

const SWEEP_MS = 250;
/** Nothing can be repeated after `close`, so where packets get lost the goodbye goes this many times at once. */
const LOSSY_GOODBYES = 3;
/** A link counts as losing packets, whatever it promised, until no receiver has told of loss for this long. */
const DISTRUST_MS = 20_000;

/** What `createBroadcastRoom` takes. */
export interface BroadcastRoomOptions {
  /** Sends bytes to every other player. The bytes are yours to keep. If it throws or rejects, they count as lost. */
  send(bytes: Uint8Array<ArrayBuffer>): void;
  /**
   * Return false while the socket is closed. Poses are then skipped, not queued. You need not use it to report a slow
   * link, which posewire notices by itself.
   */
  canSend?(): boolean;
  /**
   * What the link promises: `ordered` (the default) if all arrives in order, as over a WebSocket, or else `lossy`.
   * An `ordered` link that loses packets all the same is treated as `lossy` while it does.
   */
  readonly delivery?: 'ordered' | 'lossy';
  /** The largest packet given to `send`, from 256 to 65,536. 1,200 by default, which fits a datagram. */
  readonly maxPacketBytes?: number;
  /** How long an avatar may be silent before it leaves. 10,000 by default. */
  readonly timeoutMs?: number;
  /** The most avatars that any one player may have, including this player. 1,024 by default. */
  readonly maxAvatarsPerPeer?: number;
  /** The most remote avatars in all. 4,096 by default. */
  readonly maxAvatars?: number;
  /** Picks this room's peer id, with a number from 0 up to 1. Give one only to make a test repeatable. */
  random?(): number;
}

/** A room over a socket whose server forwards bytes to the other players. */
export interface BroadcastRoom extends Room {
  /**
   * Takes bytes from the socket. It never throws, keeps no buffer, and returns false for a message that is not
   * posewire's. If your transport says who sent the message, pass that as `from`, so that no peer can act for another.
   */
  receive(data: Uint8Array, nowMs: number, from?: string | number): boolean;
  /** Says that a peer has gone, so that its avatars leave now. Give its `from`, or an avatar's `peer`. */
  disconnect(peer: string | number): void;
}

/** Creates a room that needs nothing of the server but to forward bytes. */
export function createBroadcastRoom(options: BroadcastRoomOptions): BroadcastRoom {
  if (typeof options !== 'object' || options === null) {
    throw new TypeError(`createBroadcastRoom takes { send }, got ${describe(options)}`);
  }
  const send = checkFunction('send', options.send);
  const gameCanSend = checkFunction('canSend', options.canSend ?? (() => true));
  const delivery = checkChoice('delivery', options.delivery ?? 'ordered', ['ordered', 'lossy']);
  const maxPacketBytes = checkInteger('maxPacketBytes', options.maxPacketBytes ?? 1200, 256, 65_536);
  const limits = checkLimits(options);
  const peerId = (checkFunction('random', options.random ?? secureRandom)() * 2 ** 32) | 0;

  let toldOfLossAtMs = -Infinity;
  let closed = false;
  let greeted = false;
  let isOpen = false;
  let latestMs = 0;
  let sweptAtMs = -Infinity;

  const isLosing = (): boolean => latestMs - toldOfLossAtMs < DISTRUST_MS;
  const isLossy = (): boolean => delivery === 'lossy' || isLosing();
  const canSend = (): boolean => {
    try {
      const answer = gameCanSend();
      if (catchRejection(answer, () => {})) {
        core.report('send-failed', 'canSend must return a boolean, and it returned a promise', undefined, 'canSend');
      }
      return Boolean(answer);
    } catch (error) {
      core.report('send-failed', `canSend threw, so nothing is being sent: ${explain(error)}`, error, 'canSend');
      return false;
    }
  };

  const core = new RoomCore();
  const traffic = new TrafficMeter();
  const uptime = new Uptime();
  const holds = new HoldLog();
  const asks = new AskQueue();
  const congestion = new Congestion(peerId, asks);
  const { budget } = congestion;
  const table = new PeerTable({
    core,
    uptime,
    asks,
    departures: new Departures(uptime),
    quota: new AvatarQuota(limits),
    requests: new Requests(MAX_OPEN_REQUESTS),
  });
  const pacer = new ClipPacer(() => publisher, isLossy);
  const resources = new ResourceSender(maxPacketBytes, pacer);
  const publisher: Publisher = new Publisher({
    core,
    peer: nameOfPeer(peerId),
    firstSlot: 1,
    idOf: (slot) => nameOfAvatar(peerId, slot),
    canSend: () => budget.lanes.tokens > 0 && canSend(),
    delivery,
    get clipWaitMs() {
      return pacer.quietMs;
    },
    get isLosing() {
      return isLosing();
    },
  });
  const outbox = new Outbox({
    core,
    traffic,
    peerId,
    maxPacketBytes,
    isLossy,
    send,
    onSent: (bytes, resourceBytes) => congestion.onPacketSent(bytes, resourceBytes),
    // A hello that was not sent goes again, and a pose is made up for with a keyframe.
    onUnsent(message) {
      if (message === HELLO) greeted = false;
      else if (message.kind === 'pose' || message.kind === 'part') refresh(message.slot);
    },
  });
  const inbox = new Inbox({
    core,
    traffic,
    table,
    peerId,
    onAsk,
    onResource: (hash, nowMs) => pacer.onPart(hash, nowMs),
    // A hello goes in a sealed packet, which every version recognises, so the other player learns of the mismatch too.
    onOtherVersion: () => (greeted = false),
  });

  const outletParts = { outbox, resources, pacer, congestion };

  function refresh(slot: number): void {
    if (slot === EVERY_SLOT) publisher.refreshAll();
    else publisher.refresh(slot);
  }

  function onAsk(ask: Ask | 'hello', fromPeerId: number, nowMs: number): void {
    if (ask === 'hello') return publisher.refreshAll();
    if (ask.kind === 'late') return congestion.onReport(fromPeerId, ask, table.peers.get(ask.peerId), nowMs);
    if (ask.kind === 'dispute') return congestion.onDispute(ask.peerId, nowMs);
    if (ask.kind === 'resource') pacer.onAsked(ask.hash, nowMs);
    if (ask.peerId !== peerId) {
      const other = table.peers.get(ask.peerId);
      // Somebody else has told that peer of loss, so this room need not for a while.
      if (other && ask.kind === 'loss') other.toldOfLossAtMs = uptime.ms;
    } else if (ask.kind === 'loss') toldOfLossAtMs = nowMs;
    else if (ask.kind === 'avatar') refresh(ask.slot);
    else if (ask.kind === 'resource') {
      const resource = publisher.find(ask.hash);
      if (resource) resources.request(resource, nowMs);
    }
  }

  function update(nowMs: number): void {
    uptime.update(nowMs);
    if (uptime.ms - sweptAtMs >= SWEEP_MS) {
      sweptAtMs = uptime.ms;
      congestion.update(table.peers.values(), nowMs);
      table.update(nowMs, limits.timeoutMs);
    }
    budget.refill(nowMs);
    isOpen = canSend();
    core.props.update(nowMs);
    holds.note(!isOpen ? 'socket' : budget.lanes.tokens <= 0 ? 'link' : undefined, nowMs);
    if (!isOpen || closed) return;
    if (!greeted) outbox.addNews(HELLO, nowMs);
    greeted = true;
    outbox.addRepeats(nowMs);
    if (budget.lanes.tokens > 0) publisher.sendTo(createOutlet(outletParts, nowMs), nowMs);
    asks.moveTo(outbox, nowMs);
    if (budget.queues.tokens > 0) resources.fill(outbox, nowMs);
    outbox.flush();
  }

  function close(): void {
    closed = true;
    publisher.unpublishAll();
    publisher.sendTo(createOutlet(outletParts, latestMs), latestMs);
    // The first packet is not counted until `send` returns, and `send` may be what closes the room.
    const hasSpoken = greeted || traffic.packets.sent > 0;
    for (let left = !hasSpoken ? 0 : isLossy() ? LOSSY_GOODBYES : 1; left > 0; left--) {
      outbox.add(goodbye(EVERY_SLOT));
      outbox.flush();
    }
    table.clear();
    core.close();
  }

  const room: BroadcastRoom = {
    avatars: core.avatars,
    stats: createStats(core, traffic, table, outbox, () => ({
      up: holds.reason,
      down: undefined,
      lossy: delivery === 'lossy' ? 'chosen' : isLosing() ? 'loss' : undefined,
    })),
    on: core.events.on,

    publish(rig, publishOptions) {
      const max = limits.maxAvatarsPerPeer;
      if (closed) throw new Error('cannot publish in a room that is closed');
      if (publisher.holds(max)) throw new RangeError(`cannot publish more than ${max} avatars (maxAvatarsPerPeer)`);
      return publisher.publish(rig, publishOptions);
    },

    receive(data, nowMs, from) {
      if (data?.BYTES_PER_ELEMENT !== 1 || !isBroadcastPacket(data)) return false;
      if (Number.isFinite(nowMs)) latestMs = nowMs;
      const sender = typeof from === 'string' ? from : typeof from === 'number' ? `${from}` : undefined;
      if (!closed) core.guard.batch(() => inbox.receive(data, latestMs, sender));
      return true;
    },

    update(nowMs) {
      latestMs = checkTime(nowMs);
      if (!closed) core.guard.batch(() => update(nowMs));
    },

    disconnect(peer) {
      core.guard.batch(() => table.disconnect(String(peer), latestMs));
    },

    close() {
      if (!closed) core.guard.batch(close);
    },
  };
  carryProps(room, core.props, {
    peer: nameOfPeer(peerId),
    delivery,
    isJudged: false,
    publish: (rig, publishOptions) => publisher.publish(rig, publishOptions),
    get isFull() {
      return publisher.holds(limits.maxAvatarsPerPeer);
    },
    isSilent: ({ avatar }) => (avatar as PeerAvatar).sender.isSilent,
    get isOpen() {
      return isOpen;
    },
    get isLossy() {
      return isLossy();
    },
    get crowd() {
      return table.peers.size;
    },
  });
  return tagged('Room', room);
}

function checkLimits({
  timeoutMs = 10_000,
  maxAvatarsPerPeer = 1024,
  maxAvatars = 4096,
}: BroadcastRoomOptions): AvatarLimits & { readonly timeoutMs: number } {
  return {
    timeoutMs: checkNumber('timeoutMs', timeoutMs, 2 * HEARTBEAT_MS, Infinity),
    maxAvatarsPerPeer: checkInteger('maxAvatarsPerPeer', maxAvatarsPerPeer, 1, 65_536),
    maxAvatars: checkInteger('maxAvatars', maxAvatars, 0, 65_536),
  };
}

/** Games seed or replace `Math.random`, which would give every player the same id. */
function secureRandom(): number {
  return crypto.getRandomValues(new Uint32Array(1))[0]! / 2 ** 32;
}

function createStats(
  core: RoomCore,
  traffic: TrafficMeter,
  table: PeerTable,
  outbox: Outbox,
  readFlow: () => RoomStats['flow'],
): RoomStats {
  const meanOfAvatars = (read: (avatar: ReceivedAvatar) => number): number => {
    const values = [...table.peers.values()].flatMap(({ receiver }) =>
      [...receiver.streams.values()].map(({ sink }) => read(sink)),
    );
    return values.reduce((sum, value) => sum + value / values.length, 0);
  };
  return {
    packets: traffic.packets,
    channels: traffic.channels,
    refused: core.refused,
    // Nobody answers a broadcast packet, so there is no round trip to time.
    roundTripMs: undefined,
    get flow() {
      return readFlow();
    },
    get jitterMs() {
      return meanOfAvatars(({ clock }) => clock.jitterMs);
    },
    get loss() {
      return Math.max(
        outbox.failureShare,
        meanOfAvatars(({ meter }) => meter.loss),
      );
    },
  };
}
