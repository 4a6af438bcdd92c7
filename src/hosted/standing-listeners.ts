import { checkFunction, describe } from '../base/index.js';
import type { Declaration } from '../schema/index.js';

/** Starts listening to one subject, and returns the function that stops. */
type Listen<Subject> = (subject: Subject) => () => void;

/** Listeners for declared messages and calls, which outlive the connections that they are put on. */
export class StandingListeners<Subject> {
  readonly #declarations: readonly Declaration[];
  readonly #subjects = new Set<Subject>();
  readonly #entries = new Map<Listen<Subject>, { declaration: Declaration; stops: Map<Subject, () => void> }>();

  constructor(declarations: readonly Declaration[]) {
    this.#declarations = declarations;
  }

  /** Throws unless `declaration` is of this kind and among the room's `messages`. */
  check(kind: 'message' | 'rpc', declaration: Declaration): void {
    if (declaration?.kind !== kind)
      throw new TypeError(`${kind} must be a declared ${kind}, got ${describe(declaration)}`);
    if (this.#declarations.includes(declaration)) return;
    throw new RangeError(`${kind} ${describe(declaration.name)} must be listed in the messages option`);
  }

  /** Puts `listen` on every subject, present and future. `callback` is the game's function, to be checked now. */
  add(kind: 'message' | 'rpc', declaration: Declaration, callback: unknown, listen: Listen<Subject>): () => void {
    this.check(kind, declaration);
    checkFunction(kind === 'rpc' ? 'handler' : 'listener', callback);
    if (kind === 'rpc' && [...this.#entries.values()].some((entry) => entry.declaration === declaration)) {
      throw new Error(`rpc ${describe(declaration.name)} already has a handler`);
    }
    const stops = new Map([...this.#subjects].map((subject) => [subject, listen(subject)]));
    this.#entries.set(listen, { declaration, stops });
    return () => {
      if (this.#entries.delete(listen)) for (const stop of stops.values()) stop();
    };
  }

  attach(subject: Subject): void {
    this.#subjects.add(subject);
    for (const [listen, { stops }] of this.#entries) stops.set(subject, listen(subject));
  }

  /** For a subject whose connection has closed. */
  detach(subject: Subject): void {
    this.#subjects.delete(subject);
    for (const { stops } of this.#entries.values()) stops.delete(subject);
  }
}
