import type { Joiner } from '../../net/index.js';
import { PlayoutClock, TICK_MS, unwrapTime } from '../../playout/index.js';
import type { Description } from '../avatar-messages.js';
import { ReceivedAvatar } from '../received-avatar.js';
import type { RoomCore } from '../room-core.js';
import { EVERY_SLOT } from './packet-format.js';

/** After the game's word that a peer has gone, its packets count as stragglers for this long. */
const DISCONNECTED_MS = 1000;
/** How long the last frame of an avatar that went without a goodbye is remembered. Wire times tell little beyond it. */
const REPLAY_MS = 600_000;
/** Departures, last frames, and first holders of ids, that are remembered. */
export const MAX_REMEMBERED = 8192;

/** The limits of a room's options. */
export interface PeerLimits {
  readonly timeoutMs: number;
  readonly maxAvatarsPerPeer: number;
  readonly maxAvatars: number;
}

/** An avatar and when it was last heard of. */
export interface Seat {
  readonly avatar: ReceivedAvatar;
  heardAtMs: number;
  /** The time in its last frame, once it has joined. */
  wireTime?: number;
}

/** Where an avatar had got to when it left. A later stream may have turned its clock back. */
interface LastFrame {
  readonly stream: number;
  readonly timeMs: number;
  readonly untilMs: number;
}

/** Another room, known by the random id in its packets. */
export interface Peer {
  readonly id: number;
  /** The transport's word on who sends it. Packets with its id and another `from` are not its own. */
  readonly from: string | undefined;
  /** What the game calls it. Limits go by this, so one connection gains nothing by using many ids. */
  readonly name: string;
  readonly seats: Map<number, Seat>;
  heardAtMs: number;
  /** When it was last told of loss, by anyone. */
  toldOfLossAtMs?: number;
  parts?: Joiner;
  rigParts?: Joiner;
}

/** A peer id as the game sees it. */
export function nameOfPeer(peerId: number): string {
  return (peerId >>> 0).toString(16).padStart(8, '0');
}

/** The id that an avatar has on every screen. */
export function nameOfAvatar(peerId: number, slot: number): string {
  return `${nameOfPeer(peerId)}-${slot}`;
}

/** Who is in a broadcast room: who owns each id, who has left, and who has fallen silent. */
export class PeerTable {
  readonly peers = new Map<number, Peer>();
  /** Time during which this room was running. Silence is measured by it, so that our own stall times nobody out. */
  activeMs = 0;
  readonly #core: RoomCore;
  readonly #limits: PeerLimits;
  /** Until when each goodbye holds. */
  readonly #departures = new Map<string, number>();
  readonly #lastFrames = new Map<string, LastFrame>();
  readonly #firstHolders = new Map<number, string | undefined>();
  /** Avatars by peer name. A peer that has none counts as one. */
  readonly #usage = new Map<string, number>();
  #totalUsage = 0;

  constructor(core: RoomCore, limits: PeerLimits) {
    this.#core = core;
    this.#limits = limits;
  }

  /**
   * Whether `from` may speak for this id. A reconnect looks just like an impostor, so an id passes on only once its
   * holder has timed out or been disconnected. The first holder alone can take it back, and the other's avatars leave.
   */
  claim(peerId: number, from: string | undefined, nowMs: number): boolean {
    const holder = this.peers.get(peerId);
    if (!holder || holder.from === from) return true;
    const first = this.#firstHolders.has(peerId) && this.#firstHolders.get(peerId) === from;
    if (!first || this.hasLeft(peerId, from, EVERY_SLOT, nowMs)) return false;
    this.#remove(holder);
    return true;
  }

  hasLeft(peerId: number, from: string | undefined, slot: number, nowMs: number): boolean {
    const holds = (gone: number): boolean => nowMs < (this.#departures.get(keyOf(peerId, gone, from)) ?? -Infinity);
    return holds(EVERY_SLOT) || holds(slot);
  }

  /** Whether a seated avatar's frame is from before it last left, so that it must not bring the avatar back. */
  isReplay(peerId: number, slot: number, wireTime: number): boolean {
    const { from, seats } = this.peers.get(peerId)!;
    const last = this.#lastFrames.get(keyOf(peerId, slot, from));
    if (!last || this.activeMs > last.untilMs || seats.get(slot)!.avatar.description.stream > last.stream) return false;
    const ageMs = last.timeMs - unwrapTime(wireTime, last.timeMs);
    return ageMs >= 0 && ageMs < REPLAY_MS;
  }

  /** Whether this sender could have one more avatar. */
  hasRoom(peerId: number, from: string | undefined): boolean {
    if (this.peers.get(peerId)?.seats.size === 0) return true;
    const usage = this.#usage.get(from ?? nameOfPeer(peerId)) ?? 0;
    return usage < this.#limits.maxAvatarsPerPeer && this.#totalUsage < this.#limits.maxAvatars;
  }

  /** The peer with this id, added if it is new. Check `claim` and `hasRoom` first. */
  admit(peerId: number, from: string | undefined): Peer {
    let peer = this.peers.get(peerId);
    if (peer) return peer;
    peer = { id: peerId, from, name: from ?? nameOfPeer(peerId), seats: new Map(), heardAtMs: this.activeMs };
    this.peers.set(peerId, peer);
    this.#use(peer, 1);
    if (!this.#firstHolders.has(peerId)) remember(this.#firstHolders, peerId, from);
    return peer;
  }

  /** Adds an avatar. Those that a peer sends at one rate share a clock, and so stay in step with each other. */
  seat(peer: Peer, slot: number, description: Description): Seat {
    const intervalMs = 1000 / description.rate;
    let clock: PlayoutClock | undefined;
    for (const { avatar } of peer.seats.values()) {
      if (avatar.clock.intervalMs !== intervalMs) continue;
      clock = avatar.clock;
      break;
    }
    clock ??= new PlayoutClock(intervalMs);
    const avatar = new ReceivedAvatar(this.#core, nameOfAvatar(peer.id, slot), peer.name, description, clock);
    const seat = { avatar, heardAtMs: this.activeMs };
    if (peer.seats.size > 0) this.#use(peer, 1);
    peer.seats.set(slot, seat);
    return seat;
  }

  /** Takes a goodbye, for one slot or every one. No later packet undoes it. */
  leave(peerId: number, from: string | undefined, slot: number): void {
    remember(this.#departures, keyOf(peerId, slot, from), Infinity);
    const peer = this.peers.get(peerId);
    if (!peer) return;
    if (slot !== EVERY_SLOT) this.#unseat(peer, slot);
    if (slot === EVERY_SLOT || peer.seats.size === 0) this.#remove(peer);
  }

  /** Removes the peers of this name. They may connect again. */
  disconnect(name: string, nowMs: number): void {
    for (const peer of this.peers.values()) {
      if (peer.name !== name) continue;
      remember(this.#departures, keyOf(peer.id, EVERY_SLOT, peer.from), nowMs + DISCONNECTED_MS);
      if (this.#firstHolders.get(peer.id) === peer.from) this.#firstHolders.delete(peer.id);
      this.#remove(peer);
    }
  }

  /** Removes those who have been silent too long. They come back if they are heard again. */
  removeSilent(): void {
    const cutOffMs = this.activeMs - this.#limits.timeoutMs;
    for (const peer of this.peers.values()) {
      for (const [slot, seat] of peer.seats) if (seat.heardAtMs < cutOffMs) this.#unseat(peer, slot);
      if (peer.heardAtMs < cutOffMs) this.#remove(peer);
    }
  }

  clear(): void {
    for (const peer of this.peers.values()) this.#remove(peer);
    this.#departures.clear();
    this.#lastFrames.clear();
    this.#firstHolders.clear();
  }

  #remove(peer: Peer): void {
    for (const slot of peer.seats.keys()) this.#unseat(peer, slot);
    // A `leave` listener may have removed it already.
    if (this.peers.delete(peer.id)) this.#use(peer, -1);
  }

  #unseat(peer: Peer, slot: number): void {
    const seat = peer.seats.get(slot);
    if (!seat) return;
    peer.seats.delete(slot);
    if (peer.seats.size > 0) this.#use(peer, -1);
    if (seat.wireTime !== undefined) {
      const { stream } = seat.avatar.description;
      const last = { stream, timeMs: seat.wireTime * TICK_MS, untilMs: this.activeMs + REPLAY_MS };
      remember(this.#lastFrames, keyOf(peer.id, slot, peer.from), last);
    }
    seat.avatar.leave();
  }

  #use({ name }: Peer, change: number): void {
    const usage = (this.#usage.get(name) ?? 0) + change;
    if (usage > 0) this.#usage.set(name, usage);
    else this.#usage.delete(name);
    this.#totalUsage += change;
  }
}

function keyOf(peerId: number, slot: number, from: string | undefined): string {
  return `${peerId} ${slot} ${from}`;
}

function remember<Key, Value>(table: Map<Key, Value>, key: Key, value: Value): void {
  table.set(key, value);
  if (table.size > MAX_REMEMBERED) table.delete(table.keys().next().value!);
}
