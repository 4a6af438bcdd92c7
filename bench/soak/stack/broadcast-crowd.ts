import { presets } from 'posewire/sim';
import { Lobby, type Player } from '../../playout/lobby.js';
import type { Crowd, Mishap } from './crowd.js';
import type { Dice } from './dice.js';
import type { Findings } from './findings.js';
import { createDriftingClock, Performer } from './performer.js';
import { ScreenAudit } from './screen-audit.js';
import { Weather } from './weather.js';

/** On a lossy link, the poses between two keyframes are lost with the first. */
const KEYFRAME_POSES = 10;
/** Its players' packets are lost for this long after a `drop`, which is well within the time-out. */
const OUTAGE_MS = 2000;

/** The players of a broadcast room, on datagrams over bad Wi-Fi. */
export class BroadcastCrowd implements Crowd {
  readonly seats = 4;
  readonly residents = 2;
  readonly #findings: Findings;
  readonly #dice: Dice;
  readonly #rate: number;
  readonly #lobby: Lobby;
  readonly #screens: ScreenAudit;
  readonly #weather = new Weather();
  readonly #guests = new Map<number, { readonly performer: Performer; readonly player: Player }>();

  constructor(findings: Findings, dice: Dice, rate: number) {
    this.#findings = findings;
    this.#dice = dice;
    this.#rate = rate;
    this.#lobby = new Lobby({ seed: dice.below(2 ** 31), conditions: presets['bad-wifi'], delivery: 'lossy' });
    this.#screens = new ScreenAudit(findings, (1000 * KEYFRAME_POSES) / rate);
  }

  performerAt(seat: number): Performer | undefined {
    return this.#guests.get(seat)?.performer;
  }

  join(seat: number): void {
    const lobby = this.#lobby;
    const player = lobby.join();
    const clock = (): number => player.clock(lobby.nowMs);
    player.clock = createDriftingClock(this.#dice);
    const codec = seat % 2 === 1 ? 'delta' : 'predictive';
    const part = { name: `peer ${seat}`, codec, rate: this.#rate, objects: seat === 2, sees: () => true } as const;
    const performer = new Performer(player.room, part, clock, this.#findings, this.#dice);
    performer.presentSinceMs = lobby.nowMs;
    player.frameMs = () => 1000 / this.#rate;
    player.capture = () => performer.frame();
    player.onSend = () => lobby.nowMs >= performer.presentSinceMs;
    this.#screens.add(performer, clock);
    this.#guests.set(seat, { performer, player });
  }

  befall(seat: number, mishap: Mishap): void {
    const { performer, player } = this.#guests.get(seat)!;
    if (mishap === 'drop') return void (performer.presentSinceMs = this.#lobby.nowMs + OUTAGE_MS);
    if (mishap === 'leave') player.room.close();
    this.#lobby.drop(player);
    this.#guests.delete(seat);
    // A goodbye can be lost here, and is then no quicker than a crash.
    this.#screens.remove(performer, true);
  }

  update(): void {
    this.#lobby.run(this.#findings.nowMs - this.#lobby.nowMs);
  }

  check(playing: boolean): void {
    const links = playing ? [...this.#guests.values()].flatMap(({ player }) => [...player.links.values()]) : [];
    this.#screens.checkPresence();
    this.#findings.counts.troubles += this.#weather.stir(links);
  }

  checkRest(): void {
    this.#screens.checkRest();
  }
}
