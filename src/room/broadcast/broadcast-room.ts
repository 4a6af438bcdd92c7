import {
  checkChoice,
  checkFunction,
  checkInteger,
  checkNumber,
  checkTime,
  describe,
  explain,
} from '../../base/index.js';
import { HEARTBEAT_MS } from '../limits.js';
import type { ReceivedAvatar } from '../received-avatar.js';
import { RoomCore } from '../room-core.js';
import type { Room, RoomStats } from '../room.js';
import { Inbox } from './inbox.js';
import { Outbox } from './outbox.js';
import { EVERY_SLOT, isBroadcastPacket } from './packet-format.js';
import { nameOfPeer, type PeerLimits, PeerTable } from './peer-table.js';
import { goodbye, Publisher } from './publisher.js';
import { HELLO, Requests } from './requests.js';
import { RigSender } from './rig-sender.js';
import { TrafficMeter } from './traffic-meter.js';

const SWEEP_MS = 250;
/** A longer gap between updates is this room's own stall, and only this much of it counts as others' silence. */
const MAX_ACTIVE_STEP_MS = 1000;
/** Nothing can be repeated after `close`, so where packets get lost the goodbye goes this many times at once. */
const LOSSY_GOODBYES = 3;
/** A link counts as losing packets, whatever it promised, until no receiver has told of loss for this long. */
const DISTRUST_MS = 20_000;

/** What `createBroadcastRoom` takes. */
export interface BroadcastRoomOptions {
  /** Gets bytes to every other player. The bytes are yours to keep. */
  send(bytes: Uint8Array<ArrayBuffer>): void;
  /** Return false while the socket is closed or backed up. Poses are then skipped, not queued. */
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
  /** The most avatars that one peer may have, this one included. 1,024 by default. */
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
   * posewire's. `from` is the transport's own word on the sender: with it, no peer can act for another.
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
  let latestMs = 0;
  let updatedAtMs: number | undefined;
  let sweptAtMs = -Infinity;
  /** Packets that came while another was being read, as they do when a listener sends over an in-memory link. */
  let nested: Parameters<Inbox['receive']>[] | undefined;
  let receiving = false;

  const isLosing = (): boolean => latestMs - toldOfLossAtMs < DISTRUST_MS;
  const isLossy = (): boolean => delivery === 'lossy' || isLosing();
  const canSend = (): boolean => {
    try {
      return Boolean(gameCanSend());
    } catch (error) {
      core.report('send-failed', `canSend threw, so nothing is being sent: ${explain(error)}`, error, 'canSend');
      return false;
    }
  };

  const core = new RoomCore();
  const traffic = new TrafficMeter();
  const table = new PeerTable(core, limits);
  const requests = new Requests();
  const rigSender = new RigSender(maxPacketBytes);
  const publisher = new Publisher(
    {
      core,
      peer: nameOfPeer(peerId),
      canSend,
      get delivery() {
        return isLossy() ? 'lossy' : 'ordered';
      },
      get isLosing() {
        return isLosing();
      },
    },
    peerId,
    limits.maxAvatarsPerPeer,
    rigSender,
  );
  const outbox = new Outbox({
    core,
    traffic,
    peerId,
    maxPacketBytes,
    isLossy,
    send,
    onUnsent(message) {
      if (message === HELLO) greeted = false;
      else if (message.kind === 'frame' || message.kind === 'part') publisher.refresh(message.slot);
    },
  });
  const inbox = new Inbox({
    ...limits,
    core,
    traffic,
    table,
    requests,
    peerId,
    onAsk: (slot) => publisher.refresh(slot),
    onLoss: () => (toldOfLossAtMs = latestMs),
    onAskRig(hash, nowMs) {
      const rig = publisher.findRig(hash);
      if (rig) rigSender.request(rig, nowMs);
    },
    // A sealed packet is the one kind that every version can recognise, so this tells the other side too.
    onOtherVersion: () => (greeted = false),
  });

  function sendTick(nowMs: number): void {
    if (!greeted) outbox.addNews(HELLO, nowMs);
    greeted = true;
    outbox.addRepeats(nowMs);
    publisher.moveTo(outbox, nowMs);
    requests.moveTo(outbox);
    rigSender.fill(outbox, nowMs);
    outbox.flush();
  }

  return {
    avatars: core.avatars,
    stats: createStats(core, traffic, table, outbox),
    on: core.events.on,

    publish(rig, publishOptions) {
      if (closed) throw new Error('cannot publish in a room that is closed');
      return publisher.publish(rig, publishOptions);
    },

    receive(data, nowMs, from) {
      if (data?.BYTES_PER_ELEMENT !== 1 || !isBroadcastPacket(data)) return false;
      if (closed) return true;
      if (Number.isFinite(nowMs)) latestMs = nowMs;
      const sender = typeof from === 'string' ? from : typeof from === 'number' ? `${from}` : undefined;
      if (receiving) {
        (nested ??= []).push([new Uint8Array(data), latestMs, sender]);
        return true;
      }
      receiving = true;
      try {
        inbox.receive(data, latestMs, sender);
        while (nested?.length && !closed) inbox.receive(...nested.shift()!);
      } finally {
        receiving = false;
      }
      // A listener closed the room in mid-packet, and the rest of the packet may have added to it.
      if (closed) table.clear();
      return true;
    },

    update(nowMs) {
      latestMs = checkTime(nowMs);
      if (closed) return;
      table.activeMs += Math.max(0, Math.min(nowMs - (updatedAtMs ?? nowMs), MAX_ACTIVE_STEP_MS));
      updatedAtMs = nowMs;
      if (table.activeMs - sweptAtMs >= SWEEP_MS) {
        sweptAtMs = table.activeMs;
        inbox.sweep(nowMs);
      }
      if (!closed && canSend()) sendTick(nowMs);
    },

    disconnect(peer) {
      table.disconnect(String(peer), latestMs);
    },

    close() {
      if (closed) return;
      closed = true;
      publisher.unpublishAll();
      publisher.moveTo(outbox, latestMs);
      // The first packet is not counted until `send` returns, and `send` may be what closes the room.
      const hasSpoken = greeted || traffic.packets.sent > 0;
      for (let left = !hasSpoken ? 0 : isLossy() ? LOSSY_GOODBYES : 1; left > 0; left--) {
        outbox.add(goodbye(EVERY_SLOT));
        outbox.flush();
      }
      table.clear();
      core.events.clear();
    },
  };
}

function checkLimits({
  timeoutMs = 10_000,
  maxAvatarsPerPeer = 1024,
  maxAvatars = 4096,
}: BroadcastRoomOptions): PeerLimits {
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

function createStats(core: RoomCore, traffic: TrafficMeter, table: PeerTable, outbox: Outbox): RoomStats {
  const meanOfAvatars = (read: (avatar: ReceivedAvatar) => number): number => {
    const values = [...table.peers.values()].flatMap(({ seats }) =>
      [...seats.values()].map((seat) => read(seat.avatar)),
    );
    return values.reduce((sum, value) => sum + value / values.length, 0);
  };
  return {
    packets: traffic.packets,
    channels: traffic.channels,
    refused: core.refused,
    // Nobody answers a broadcast packet, so there is no round trip to time.
    roundTripMs: undefined,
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
