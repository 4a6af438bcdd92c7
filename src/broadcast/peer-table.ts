import type { Address } from './departures.js';
import { EVERY_SLOT } from './packet-format.js';
import { Peer, type PeerServices } from './peer.js';
import { remember } from './remember.js';

/** After the game's word that a peer has gone, its packets count as stragglers for this long. */
const DISCONNECTED_MS = 1000;

/** Who is in a broadcast room: who holds each id, and who has left or fallen silent. */
export class PeerTable {
  readonly peers = new Map<number, Peer>();
  readonly #services: PeerServices;
  /** For each id, the `from` that it was first heard with. */
  readonly #firstHolders = new Map<number, string | undefined>();

  constructor(services: PeerServices) {
    this.#services = services;
  }

  /**
   * The peer that speaks from this address, which is new to the room until `keep` takes it. Undefined when another
   * holds the id. A reconnect looks just like an impostor, so an id passes on only once its holder has timed out or
   * been disconnected. The first holder alone can take it back, and the other's avatars leave.
   */
  find(id: number, from: string | undefined, nowMs: number): Peer | undefined {
    const holder = this.peers.get(id);
    if (holder && holder.from === from) return holder;
    const address: Address = { id, from };
    if (holder) {
      const isFirst = this.#firstHolders.has(id) && this.#firstHolders.get(id) === from;
      if (!isFirst || this.#services.departures.hasLeft(address, EVERY_SLOT, nowMs)) return undefined;
      this.#remove(holder);
    }
    return new Peer(this.#services, address);
  }

  /** Adds a peer that `find` made, if anything of its has been taken. */
  keep(peer: Peer): void {
    if (!peer.isPresent || this.peers.has(peer.id)) return;
    this.peers.set(peer.id, peer);
    // A peer that comes back after a time-out says no hello, and has forgotten this room's props, so they are sent again.
    this.#services.core.props.refresh();
    if (!this.#firstHolders.has(peer.id)) remember(this.#firstHolders, peer.id, peer.from);
  }

  /** Takes a goodbye, for one slot or every one. No later packet undoes it. */
  leave(peer: Peer, slot: number): void {
    this.#services.departures.add(peer, slot, Infinity);
    peer.receiver.remove(slot);
    if (slot === EVERY_SLOT || peer.receiver.streams.size === 0) this.#remove(peer);
  }

  /** Removes the peers of this name. They may connect again. */
  disconnect(name: string, nowMs: number): void {
    for (const peer of this.peers.values()) {
      if (peer.name !== name) continue;
      this.#services.departures.add(peer, EVERY_SLOT, nowMs + DISCONNECTED_MS);
      if (this.#firstHolders.get(peer.id) === peer.from) this.#firstHolders.delete(peer.id);
      this.#remove(peer);
    }
  }

  /** Removes those who have been silent for `timeoutMs`, until they are heard again, and asks for what has not come. */
  update(nowMs: number, timeoutMs: number): void {
    const { core, requests, uptime } = this.#services;
    const cutOffMs = uptime.ms - timeoutMs;
    requests.sweep(nowMs, core.library);
    // A missing rig or clip is asked of the first peer here that uses it. Sorting by when each was last asked makes
    // them take turns, in case one has stopped answering.
    for (const peer of [...this.peers.values()].sort((a, b) => a.fetchedAtMs - b.fetchedAtMs)) {
      if (peer.heardAtMs < cutOffMs) this.#remove(peer);
      else peer.update(nowMs, cutOffMs);
    }
  }

  clear(): void {
    for (const peer of this.peers.values()) this.#remove(peer);
    this.#services.departures.clear();
    this.#firstHolders.clear();
  }

  #remove(peer: Peer): void {
    peer.leave();
    this.peers.delete(peer.id);
  }
}
