import { isDeepStrictEqual } from 'node:util';
import type { Link } from 'posewire/net';
import { type Bus, createHost, type Host, type HostOptions, type HostPeer } from 'posewire/relay';
import type { HostedClient, HostedRoom } from 'posewire/room';
import { defineRpc, field } from 'posewire/schema';
import { type Conditions, createSimulatedLink, type SimulatedLink } from 'posewire/sim';
import { defineEntity } from 'posewire/state';
import type { Dice } from './dice.js';
import type { Findings } from './findings.js';
import { createDriftingClock } from './performer.js';

const serial = field.integer(0, 2 ** 30);
export const Echo = defineRpc('echo', { request: { serial }, result: { serial } });
const Crate = defineEntity('crate', { x: field.integer(0, 9999) });
/** What hosts and clients both declare. */
export const DECLARED = { messages: [Echo], entities: [Crate] };

export const NODES = 2;
export const FULL_RATE_METRES = 10;
const ROOM = 'lobby';
const CRATES = 12;
const BUS_CONDITIONS = { latencyMs: 3, jitterMs: 1 };

type Visibility = (viewer: string, sender: string) => boolean;

/** One direction of a link, and whoever is at its far end. */
interface Pipe {
  readonly link: SimulatedLink;
  readonly mayWorsen: boolean;
  deliver(packet: Uint8Array): void;
}

interface RelayNode {
  readonly host: Host<void>;
  clock(): number;
}

/** A client's way to a node. */
export interface Route {
  readonly node: number;
  readonly conditions: Partial<Conditions>;
  /** Those of its side link, if it has one. */
  readonly sideConditions?: Partial<Conditions>;
}

/** The links of one connection. */
export interface Line {
  readonly peer: HostPeer<void>;
  /** Loses all that is on its way or sent later, and tells neither end. */
  cut(): void;
}

/** Relay nodes on a bus, each with a drifting clock and a world of crates, and the links to them. */
export class Cluster {
  readonly #findings: Findings;
  readonly #dice: Dice;
  readonly #pipes = new Set<Pipe>();
  readonly #subscribers = new Set<Link>();
  readonly #nodes: RelayNode[];

  /** `sees` takes the names of two players, and says whether the first is sent the other's avatar. */
  constructor(findings: Findings, dice: Dice, rate: number, sees: Visibility) {
    this.#findings = findings;
    this.#dice = dice;
    this.#nodes = Array.from({ length: NODES }, (_, index) => this.#createNode(`node-${index}`, rate, sees));
  }

  connect(client: HostedClient, clientClock: () => number, { node, conditions, sideConditions }: Route): Line {
    const { host, clock } = this.#nodes[node]!;
    const pipes: Pipe[] = [];
    const toHost = (packet: Uint8Array): void => peer.receive(packet, clock());
    const toClient = (packet: Uint8Array): void => attachment.receive(packet, clientClock());
    const peer = host.accept(this.#lay(conditions, true, toClient, pipes), clock());
    const attachment = client.attach(this.#lay(conditions, true, toHost, pipes), clientClock());
    if (sideConditions) {
      peer.setSideLink(this.#lay(sideConditions, false, toClient, pipes));
      attachment.setSideLink(this.#lay(sideConditions, false, toHost, pipes));
    }
    const cut = (): void => pipes.forEach((pipe) => this.#pipes.delete(pipe));
    peer.on('close', cut);
    return { peer, cut };
  }

  /** The players' links, without their side links. */
  get links(): SimulatedLink[] {
    return [...this.#pipes].filter(({ mayWorsen }) => mayWorsen).map(({ link }) => link);
  }

  /** Delivers what has arrived, and runs the nodes. */
  update(): void {
    const { nowMs } = this.#findings;
    for (const { link, deliver } of this.#pipes) {
      if (link.deadlineMs <= nowMs) for (let packet; (packet = link.poll(nowMs));) deliver(packet);
    }
    for (const { host, clock } of this.#nodes) if (host.deadlineMs <= clock()) host.update(clock());
  }

  /** Spawns, moves and despawns crates. Call it once a second. */
  stirWorlds(): void {
    const dice = this.#dice;
    for (const { host } of this.#nodes) {
      const { world } = host.rooms.get(ROOM)!;
      const crates = world.all(Crate);
      if (crates.length < CRATES) world.spawn(Crate, { x: dice.below(10_000) });
      else dice.pick(crates).despawn();
      for (const { state } of crates) if (dice.onceIn(3)) state.x = dice.below(10_000);
    }
  }

  /** Whether a client of `node` has exactly that node's crates. */
  isWorldShownBy({ world }: HostedRoom, node: number): boolean {
    const crates = this.#nodes[node]!.host.rooms.get(ROOM)!.world.all(Crate);
    const isShown = ({ id, state }: (typeof crates)[number]): boolean =>
      isDeepStrictEqual(world.entities.get(id)?.latest, state);
    return world.entities.size === crates.length && crates.every(isShown);
  }

  /** What each node holds for players, its own and the other's. */
  holdings(): { players: number; avatars: number; assetBytes: number }[] {
    return this.#nodes.map(({ host: { stats } }) => {
      const { players, remotePlayers, halfOpen, avatars, assetBytes } = stats;
      return { players: players + remotePlayers + halfOpen, avatars, assetBytes };
    });
  }

  #createNode(node: string, rate: number, sees: Visibility): RelayNode {
    const drifting = createDriftingClock(this.#dice);
    const clock = (): number => drifting(this.#findings.nowMs);
    const bus: Bus = {
      publish: (_subject, message) => this.#subscribers.forEach((link) => link.send(message)),
      subscribe: (_subject, listener) => {
        const link = this.#lay(BUS_CONDITIONS, true, (message) => listener(message, clock()), []);
        this.#subscribers.add(link);
        return () => void this.#subscribers.delete(link);
      },
    };
    const priority: HostOptions<void>['priority'] = ({ name, room }, { peer }, metres) =>
      sees(name, room.players.get(peer)!.name) ? FULL_RATE_METRES / metres : 0;
    const host = createHost({ ...DECLARED, node, bus, rate, priority });
    host.on('error', (error) => this.#findings.fault('error', `${node}: ${String(error)}`));
    host.open(ROOM).handle(Echo, (request) => request);
    return { host, clock };
  }

  #lay(conditions: Partial<Conditions>, ordered: boolean, deliver: Pipe['deliver'], pipes: Pipe[]): Link {
    const findings = this.#findings;
    const link = createSimulatedLink({ conditions, ordered, seed: this.#dice.below(2 ** 31) });
    const pipe = { link, deliver, mayWorsen: ordered && conditions !== BUS_CONDITIONS };
    this.#pipes.add(pipe);
    pipes.push(pipe);
    return {
      ordered,
      send: (packet) => void (this.#pipes.has(pipe) && link.send(packet, findings.nowMs)),
      // A datagram's queue is in some router, where its sender cannot see it.
      bufferedBytes: () => (ordered ? link.bufferedBytes(findings.nowMs) : 0),
    };
  }
}
