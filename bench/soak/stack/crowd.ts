import type { Performer } from './performer.js';

/** What befalls a player. After a `drop` they connect again. */
export type Mishap = 'leave' | 'crash' | 'drop';

/** The players of one room, by seat, as the soak drives them. */
export interface Crowd {
  readonly seats: number;
  /** Those in the first seats stay, on one connection, for the whole run. */
  readonly residents: number;
  performerAt(seat: number): Performer | undefined;
  join(seat: number): void;
  befall(seat: number, mishap: Mishap): void;
  /** Runs the network and the players' frames up to now. */
  update(): void;
  /** Once a second. While `playing`, it also starts whatever the room has beside poses. */
  check(playing: boolean): void;
  /** Once everything has been still for long enough to have arrived. */
  checkRest(): void;
}
