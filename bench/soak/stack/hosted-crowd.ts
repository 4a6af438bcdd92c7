import { isDeepStrictEqual } from 'node:util';
import { createHostedClient, type HostedClient, type HostedRoom } from 'posewire/room';
import { type Conditions, presets } from 'posewire/sim';
import { Cluster, DECLARED, type Line, NODES } from './cluster.js';
import type { Crowd, Mishap } from './crowd.js';
import type { Dice } from './dice.js';
import type { Findings } from './findings.js';
import { createDriftingClock, type Part, Performer } from './performer.js';
import { ReliableAudit } from './reliable-audit.js';
import { ScreenAudit } from './screen-audit.js';
import { Weather } from './weather.js';

/** The slowest tier carries one pose in this many. */
const SLOWEST_TIER_POSES = 32;
const RESIDENTS = 4;
const TEAM_PLAYERS = 4;
/** This resident sends faster than the nodes tick, and so takes its sequence numbers past their wrap. */
const FAST_SEAT = 3;
const FAST_RATE = 10;
/** The seats that play through the plugin: a resident on an ordered link, one with a side link, and one who churns. */
const OBJECT_SEATS = [0, 1, 4];
const BURSTS: Conditions = { ...presets.wifi, burstLoss: 0.03, burstMs: 250 };
const NETWORKS: readonly Conditions[] = [presets['bad-wifi'], BURSTS, presets['4g']];

/** Residents see everybody, and the others their own team and the first resident. A player's name is their seat. */
function sees(viewer: string, sender: string): boolean {
  const teamOf = (name: string): number => Math.floor(Number(name) / TEAM_PLAYERS);
  return Number(viewer) < RESIDENTS || Number(sender) === 0 || teamOf(viewer) === teamOf(sender);
}

/** How a hosted crowd is made up. */
export interface HostedCrowdOptions {
  readonly players: number;
  /** Poses, frames and ticks a second. */
  readonly rate: number;
  /** Stands between each player and their room, so that a test can show that a check fails. */
  tamper?(room: HostedRoom): HostedRoom;
}

interface Guest {
  readonly performer: Performer;
  readonly client: HostedClient;
  readonly room: HostedRoom;
  readonly clock: () => number;
  node: number;
  line?: Line;
  connectAtMs: number;
  frameAtMs: number;
}

/** The players of a room that two relay nodes share. */
export class HostedCrowd implements Crowd {
  readonly seats: number;
  readonly residents = RESIDENTS;
  readonly #options: HostedCrowdOptions;
  readonly #findings: Findings;
  readonly #dice: Dice;
  readonly #cluster: Cluster;
  readonly #screens: ScreenAudit;
  readonly #reliable: ReliableAudit;
  readonly #weather = new Weather();
  readonly #guests = new Map<number, Guest>();

  constructor(findings: Findings, dice: Dice, options: HostedCrowdOptions) {
    this.seats = options.players;
    this.#options = options;
    this.#findings = findings;
    this.#dice = dice;
    this.#cluster = new Cluster(findings, dice, options.rate, sees);
    this.#screens = new ScreenAudit(findings, (1000 * SLOWEST_TIER_POSES) / options.rate);
    this.#reliable = new ReliableAudit(findings, dice);
  }

  performerAt(seat: number): Performer | undefined {
    return this.#guests.get(seat)?.performer;
  }

  join(seat: number): void {
    const findings = this.#findings;
    const dice = this.#dice;
    const { tamper } = this.#options;
    const rate = Math.max(this.#options.rate, seat === FAST_SEAT ? FAST_RATE : 0);
    const name = String(seat);
    const drifting = createDriftingClock(dice);
    const clock = (): number => drifting(findings.nowMs);
    const client = createHostedClient({ ...DECLARED, name, random: dice.random });
    const room = tamper?.(client.room) ?? client.room;
    const codec = seat % 10 === 2 ? 'delta' : 'predictive';
    const part: Part = { name, codec, rate, objects: OBJECT_SEATS.includes(seat), sees: (other) => sees(name, other) };
    const performer = new Performer(room, part, clock, findings, dice);
    const frameAtMs = findings.nowMs + dice.between(0, 1000 / rate);
    const guest: Guest = { performer, client, room, clock, node: (seat >> 1) % NODES, connectAtMs: 0, frameAtMs };
    room.on('connect', () => (performer.presentSinceMs = findings.nowMs));
    room.on('disconnect', ({ code, reason }) => {
      if (guest.line) findings.fault('error', `${name} lost their connection: ${code}, ${reason}`);
    });
    this.#screens.add(performer, clock);
    this.#reliable.add(performer, room);
    this.#guests.set(seat, guest);
  }

  befall(seat: number, mishap: Mishap): void {
    const dice = this.#dice;
    const guest = this.#guests.get(seat)!;
    const { performer, room, line } = guest;
    const saysGoodbye = mishap === 'leave' && performer.presentSinceMs < Infinity;
    if (saysGoodbye) this.#reliable.chat.say(performer);
    this.#reliable.interrupt(performer, saysGoodbye ? 'goodbye' : 'broken');
    performer.presentSinceMs = Infinity;
    guest.line = undefined;
    if (saysGoodbye) room.close();
    else line?.cut();
    if (mishap === 'drop') {
      // Unless the node sees the socket close, it still holds the old connection when the new one comes, to any node.
      if (dice.onceIn(2)) line?.peer.abort();
      guest.connectAtMs = this.#findings.nowMs + dice.between(200, 5000);
      const node = dice.below(NODES);
      if (node !== guest.node) this.#reliable.chat.move(performer);
      guest.node = node;
      return;
    }
    this.#guests.delete(seat);
    this.#screens.remove(performer, !saysGoodbye);
    this.#reliable.remove(performer, saysGoodbye);
  }

  update(): void {
    const { nowMs } = this.#findings;
    this.#cluster.update();
    for (const [seat, guest] of this.#guests) {
      if (nowMs >= guest.connectAtMs) this.#connect(seat, guest);
      if (nowMs < guest.frameAtMs) continue;
      guest.frameAtMs += 1000 / guest.performer.part.rate;
      guest.performer.frame();
    }
  }

  check(playing: boolean): void {
    this.#screens.checkPresence();
    this.#reliable.checkDebts();
    this.#findings.counts.troubles += this.#weather.stir(playing ? this.#cluster.links : []);
    if (!playing) return;
    this.#reliable.stir();
    this.#cluster.stirWorlds();
  }

  checkRest(): void {
    const findings = this.#findings;
    const guests = [...this.#guests.values()];
    const ids = new Set(guests.map(({ room }) => room.id));
    this.#screens.checkRest();
    for (const { room, node, performer } of guests) {
      const { name } = performer.part;
      if (room.state !== 'open') findings.fault('liveness', `${name} is not connected`);
      if (!isDeepStrictEqual(new Set(room.players.keys()), ids))
        findings.fault('departure', `${name} lists other players`);
      if (this.#cluster.isWorldShownBy(room, node)) findings.counts.worlds++;
      else findings.fault('entity', `${name} has other entities than their node`);
    }
    // Each player has an avatar, and one of them the ball.
    const expected = { players: ids.size, avatars: ids.size + 1, assetBytes: this.#reliable.assetBytes };
    for (const held of this.#cluster.holdings()) {
      if (isDeepStrictEqual(held, expected)) continue;
      findings.fault('departure', `a node holds ${JSON.stringify(held)}, not ${JSON.stringify(expected)}`);
    }
  }

  #connect(seat: number, guest: Guest): void {
    const conditions = NETWORKS[seat % NETWORKS.length]!;
    const route = { node: guest.node, conditions, sideConditions: seat % 2 === 1 ? conditions : undefined };
    guest.line = this.#cluster.connect(guest.client, guest.clock, route);
    guest.connectAtMs = Infinity;
  }
}
