import { checkFunction, checkOptionNames, Emitter } from '../base/index.js';
import { type DelayLine, DelayLines, type NetworkConditions } from './delay-line.js';
import type { LinkEnd, LiveLink, LiveLinkEvents } from './live-link.js';

/** How to make a live link worse. */
export interface SimulationOptions {
  /** A bad network to simulate: a preset's name, or the settings that differ from a perfect one. None by default. */
  readonly conditions?: NetworkConditions;
  /** Seeds the simulation's random choices. A run on a real clock still never repeats exactly. 1 by default. */
  readonly seed?: number;
}

/** A live link behind a simulated network. */
export interface DegradedLink extends LiveLink {
  /** Changes the conditions, or makes the network perfect with undefined. Packets on their way keep their times. */
  simulate(conditions: NetworkConditions | undefined): void;
}

/** Until it is given conditions it costs nothing: packets pass straight through. */
class Degrader implements DegradedLink {
  readonly [Symbol.toStringTag] = 'Link';
  readonly ordered: boolean;
  readonly #events = new Emitter<LiveLinkEvents>();
  readonly on = this.#events.on;
  readonly #link: LiveLink;
  readonly #seed: number;
  #lines: DelayLines | undefined;

  constructor(link: LiveLink, { conditions, seed = 1 }: SimulationOptions) {
    checkFunction('link.on', link?.on);
    this.ordered = link.ordered;
    this.#link = link;
    this.#seed = seed;
    this.simulate(conditions);
    link.on('packet', (packet) => (this.#lines ? this.#lines.down.send(packet) : this.#events.emit('packet', packet)));
    link.on('close', (end) => this.#onClose(end));
  }

  simulate(conditions: NetworkConditions | undefined): void {
    if (this.#lines) this.#lines.configure(conditions);
    else if (conditions !== undefined) {
      this.#lines = new DelayLines(
        { conditions, ordered: this.ordered, seed: this.#seed },
        (packet) => this.#link.send(packet),
        (packet) => this.#events.emit('packet', packet),
      );
    }
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    (this.#lines?.up ?? this.#link).send(packet);
  }

  bufferedBytes(): number {
    return this.#link.bufferedBytes() + (this.#lines?.up.bufferedBytes ?? 0);
  }

  close(): void {
    this.#events.clear();
    this.#lines?.down.stop();
    afterDraining(this.#lines?.up, () => this.#link.close());
  }

  #onClose(end: LinkEnd): void {
    this.#lines?.up.stop();
    // The packets still on their way are delivered first, because the last may say why the link closed, as after a
    // kick.
    afterDraining(this.#lines?.down, () => this.#events.emit('close', end));
  }
}

function afterDraining(line: DelayLine | undefined, then: () => void): void {
  if (line) line.drain(then);
  else then();
}

/** Puts a simulated network, both ways, in front of a live link. On an ordered link, a loss shows as a stall. */
export function simulateLink(link: LiveLink, options: SimulationOptions = {}): DegradedLink {
  return new Degrader(link, checkOptionNames('simulateLink', options, { conditions: true, seed: true }));
}
