import { type BroadcastRoom, type BroadcastRoomOptions, createBroadcastRoom } from 'posewire/room';
import { type Conditions, createSimulatedLink, type SimulatedLink } from 'posewire/sim';
import { createRandom } from '../../src/base/index.js';

/** The network of a lobby. */
export interface LobbySettings {
  readonly seed?: number;
  /** Of the whole way from one player to another. */
  readonly conditions?: Partial<Conditions>;
  readonly delivery?: 'ordered' | 'lossy';
}

/** A game in a lobby. Change its fields to change how it behaves. */
export interface Player {
  readonly room: BroadcastRoom;
  /** What the server tells others about its packets. */
  from: string | undefined;
  /** The time until its next display frame. */
  frameMs: () => number;
  /** Its own clock, given the lobby's. */
  clock: (lobbyMs: number) => number;
  /** Runs each frame before the room's update, and after it. */
  capture: (nowMs: number) => void;
  render: (nowMs: number) => void;
  /** Sees each packet that it sends, and returns false to keep it off the network. */
  onSend: (packet: Uint8Array) => boolean;
  nextFrameMs: number;
  /** Its link to each other player. */
  readonly links: Map<Player, SimulatedLink>;
}

/** Players joined by a forwarding server and simulated links, on a virtual clock that jumps from event to event. */
export class Lobby {
  nowMs = 0;
  readonly players: Player[] = [];
  readonly random: () => number;
  readonly #settings: LobbySettings;

  constructor(settings: LobbySettings = {}) {
    this.#settings = settings;
    this.random = createRandom(settings.seed ?? 1);
  }

  join(options: Partial<BroadcastRoomOptions> = {}): Player {
    const { delivery } = this.#settings;
    const send = (packet: Uint8Array): void => void (player.onSend(packet) && this.forward(player, packet));
    const player: Player = {
      room: createBroadcastRoom({ send, delivery, random: this.random, ...options }),
      from: undefined,
      frameMs: () => 1000 / 60,
      clock: (lobbyMs) => lobbyMs,
      capture: () => {},
      render: () => {},
      onSend: () => true,
      nextFrameMs: this.nowMs + (this.random() * 1000) / 60,
      links: new Map(),
    };
    for (const other of this.players) {
      other.links.set(player, this.#createLink());
      player.links.set(other, this.#createLink());
    }
    this.players.push(player);
    return player;
  }

  /** Takes a player off the network without a word to anyone. */
  drop(player: Player): void {
    this.players.splice(this.players.indexOf(player), 1);
    for (const other of this.players) other.links.delete(player);
  }

  forward(sender: Player, packet: Uint8Array): void {
    for (const link of sender.links.values()) link.send(packet, this.nowMs);
  }

  /** Stops a player's frames for a while. Packets still reach it, as they do a hidden tab. */
  pause(player: Player, durationMs: number): void {
    player.nextFrameMs = this.nowMs + durationMs;
  }

  run(durationMs: number): void {
    const endMs = this.nowMs + durationMs;
    for (let nextMs = this.#nextEventMs(); nextMs <= endMs; nextMs = this.#nextEventMs()) {
      this.nowMs = Math.max(this.nowMs, nextMs);
      for (const player of this.players) this.#deliverFrom(player);
      for (const player of this.players) if (player.nextFrameMs <= this.nowMs) this.#frame(player);
    }
    this.nowMs = endMs;
  }

  #createLink(): SimulatedLink {
    const { conditions, delivery } = this.#settings;
    return createSimulatedLink({
      conditions,
      ordered: delivery !== 'lossy',
      seed: Math.floor(this.random() * 2 ** 31),
    });
  }

  #nextEventMs(): number {
    let nextMs = Infinity;
    for (const { nextFrameMs, links } of this.players) {
      nextMs = Math.min(nextMs, nextFrameMs);
      for (const link of links.values()) nextMs = Math.min(nextMs, link.deadlineMs);
    }
    return nextMs;
  }

  #deliverFrom(sender: Player): void {
    for (const [receiver, link] of sender.links) {
      for (let packet; (packet = link.poll(this.nowMs));) {
        receiver.room.receive(packet, receiver.clock(this.nowMs), sender.from);
      }
    }
  }

  #frame(player: Player): void {
    const nowMs = player.clock(this.nowMs);
    player.nextFrameMs = this.nowMs + player.frameMs();
    player.capture(nowMs);
    player.room.update(nowMs);
    player.render(nowMs);
  }
}
