import { Emitter } from '../base/index.js';
import type { HostEvents } from './api.js';

/** Catches what the game's code throws, which must not stop the host in mid-tick. */
export class Faults {
  /** The host's events. What their listeners throw is a fault too. */
  readonly events = new Emitter<HostEvents>((error, name) => name !== 'error' && this.report(error));
  /** The first thing that the game threw with nobody listening. */
  #unheard: [error: unknown] | undefined;

  readonly report = (error: unknown): void => {
    if (this.events.has('error')) this.events.emit('error', error);
    else this.#unheard ??= [error];
  };

  /** What `action` returns, or undefined when it throws. */
  attempt<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.report(error);
      return undefined;
    }
  }

  throwUnheard(): void {
    const unheard = this.#unheard;
    this.#unheard = undefined;
    if (unheard) throw unheard[0];
  }
}
