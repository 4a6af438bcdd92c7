import type { Conditions, SimulatedLink } from 'posewire/sim';
import { Dice } from './dice.js';

/** The mean time between one link's troubles. */
const CALM_SECONDS = 60;
/** A spike of delay, a link that is narrower than most streams, and an outage. Each lasts a whole number of seconds. */
const TROUBLES: readonly { readonly seconds: number; worsen(usual: Conditions): Partial<Conditions> }[] = [
  { seconds: 2, worsen: ({ latencyMs }) => ({ latencyMs: latencyMs + 600 }) },
  { seconds: 3, worsen: () => ({ bytesPerSecond: 8000 }) },
  { seconds: 1, worsen: ({ latencyMs }) => ({ latencyMs: latencyMs + 1500 }) },
];

/** Makes links much worse for a few seconds, now and then. */
export class Weather {
  readonly #dice = new Dice(1);
  readonly #spells = new Map<SimulatedLink, { readonly usual: Conditions; secondsLeft: number }>();

  /** Call it once a second, with the links that may be struck. Says how many have been. */
  stir(links: Iterable<SimulatedLink>): number {
    for (const [link, spell] of this.#spells) {
      if (--spell.secondsLeft > 0) continue;
      link.configure(spell.usual);
      this.#spells.delete(link);
    }
    const struck = [...links].filter((link) => !this.#spells.has(link) && this.#dice.onceIn(CALM_SECONDS));
    for (const link of struck) {
      const { seconds, worsen } = this.#dice.pick(TROUBLES);
      this.#spells.set(link, { usual: link.conditions, secondsLeft: seconds });
      link.configure(worsen(link.conditions));
    }
    return struck.length;
  }
}
