import { checkFunction } from './argument-checks.js';
import { catchRejection } from './rejection.js';

type EventMap<Events> = Record<keyof Events, unknown[]>;
type Listener = (...args: unknown[]) => unknown;

/** Adds a listener, and returns the function that removes it. */
export type Subscribe<Events extends EventMap<Events>> = <Name extends keyof Events>(
  name: Name,
  listener: (...args: Events[Name]) => void,
) => () => void;

/** Typed events. A listener may add or remove listeners while it runs. */
export class Emitter<Events extends EventMap<Events>> {
  readonly #listeners = new Map<keyof Events, readonly Listener[]>();
  readonly #onThrow: ((error: unknown, name: keyof Events) => void) | undefined;

  /** With `onThrow`, a listener that throws or rejects stops neither the other listeners nor the code that emits. */
  constructor(onThrow?: (error: unknown, name: keyof Events) => void) {
    this.#onThrow = onThrow;
  }

  readonly on: Subscribe<Events> = (name, listener) => {
    checkFunction('listener', listener);
    // A wrapper of its own, so that adding one function twice gives two subscriptions.
    const added: Listener = (...args) => (listener as Listener)(...args);
    this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), added]);
    return () => {
      const rest = this.#listeners.get(name)?.filter((other) => other !== added);
      if (rest?.length) this.#listeners.set(name, rest);
      else this.#listeners.delete(name);
    };
  };

  /** Whether anyone listens, so that a hot path can skip building an event. */
  has(name: keyof Events): boolean {
    return this.#listeners.has(name);
  }

  emit<Name extends keyof Events>(name: Name, ...args: Events[Name]): void {
    const listeners = this.#listeners.get(name);
    if (!listeners) return;
    for (const listener of listeners) {
      try {
        const result = listener(...args);
        if (result && this.#onThrow) catchRejection(result, (error) => this.#onThrow!(error, name));
      } catch (error) {
        if (!this.#onThrow) throw error;
        this.#onThrow(error, name);
      }
    }
  }

  clear(): void {
    this.#listeners.clear();
  }
}
