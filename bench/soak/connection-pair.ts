import { type Connection, type ConnectionOptions, createConnection, type Link } from 'posewire/net';
import { createSimulatedLink, type SimulatedLink, type SimulatedLinkOptions } from 'posewire/sim';

type EndOptions = Partial<Omit<ConnectionOptions, 'role' | 'link'>>;

/** The links, and each end's own options on top of those for `both`. */
export interface PairOptions extends SimulatedLinkOptions {
  readonly both?: EndOptions;
  readonly client?: EndOptions;
  readonly server?: EndOptions;
}

/** One direction of a link, and the connection at its far end. */
interface Wire {
  readonly link: SimulatedLink;
  readonly receiver: () => Connection;
}

/** A client and a server joined by simulated links, on a virtual clock that jumps from one deadline to the next. */
export class ConnectionPair {
  nowMs = 0;
  readonly client: Connection;
  readonly server: Connection;
  readonly up: SimulatedLink;
  readonly down: SimulatedLink;
  /** Sees each packet just before its receiver does. Returning false drops it. */
  onPacket: ((packet: Uint8Array, receiver: Connection) => boolean | void) | undefined;
  readonly #wires: Wire[] = [];

  constructor(options: PairOptions = {}) {
    const [toServer, toClient] = this.#addWires(options);
    this.up = this.#wires[0]!.link;
    this.down = this.#wires[1]!.link;
    this.client = createConnection({ ...options.both, ...options.client, role: 'client', link: toServer });
    this.server = createConnection({ ...options.both, ...options.server, role: 'server', link: toClient });
  }

  /** Gives both ends a datagram side link, and returns its two directions. */
  addSideLink(options: SimulatedLinkOptions = {}): { up: SimulatedLink; down: SimulatedLink } {
    const [toServer, toClient] = this.#addWires({ seed: 77, ...options, ordered: false });
    this.client.setSideLink(toServer);
    this.server.setSideLink(toClient);
    return { up: this.#wires.at(-2)!.link, down: this.#wires.at(-1)!.link };
  }

  /** Runs for `durationMs`, or until `done` holds. Returns whether it does. */
  run(durationMs: number, done: () => boolean = () => false): boolean {
    const endMs = this.nowMs + durationMs;
    for (let stepsAtOnce = 0; ;) {
      this.#step();
      if (done()) return true;
      let nextMs = Math.min(this.client.deadlineMs, this.server.deadlineMs);
      for (const { link } of this.#wires) nextMs = Math.min(nextMs, link.deadlineMs);
      if (nextMs > this.nowMs && this.nowMs === endMs) return false;
      stepsAtOnce = nextMs > this.nowMs ? 0 : stepsAtOnce + 1;
      if (stepsAtOnce > 10_000) throw new Error(`a deadline is stuck at ${this.nowMs} ms`);
      this.nowMs = Math.min(endMs, Math.max(this.nowMs, nextMs));
    }
  }

  /** Runs until both ends are open, and throws if they never are. */
  open(): this {
    if (this.run(60_000, () => this.client.state === 'open' && this.server.state === 'open')) return this;
    throw new Error(`the pair did not open: ${this.client.closure?.reason}`);
  }

  #step(): void {
    for (const { link, receiver } of this.#wires) {
      for (let packet = link.poll(this.nowMs); packet; packet = link.poll(this.nowMs)) {
        if (this.onPacket?.(packet, receiver()) !== false) receiver().receive(packet, this.nowMs);
      }
    }
    this.client.update(this.nowMs);
    this.server.update(this.nowMs);
  }

  #addWires({ conditions, ordered = false, seed = 1 }: SimulatedLinkOptions): [toServer: Link, toClient: Link] {
    const add = (offset: number, receiver: () => Connection): Link => {
      const link = createSimulatedLink({ conditions, ordered, seed: 2 * seed + offset });
      this.#wires.push({ link, receiver });
      return {
        ordered,
        send: (packet) => link.send(packet, this.nowMs),
        // A datagram's queue is in some router, where its sender cannot see it.
        bufferedBytes: () => (ordered ? link.bufferedBytes(this.nowMs) : 0),
      };
    };
    return [add(0, () => this.server), add(1, () => this.client)];
  }
}
