/**
 * Holds events back until the frame has been posed, so that a listener finds each object where it was when the event
 * happened: the muzzle is where the shot came from.
 */
export class DueEvents<Event> {
  readonly #waiting: Event[] = [];
  readonly #onEvent: (event: Event) => void;

  constructor(onEvent: (event: Event) => void) {
    this.#onEvent = onEvent;
  }

  add(event: Event): void {
    this.#waiting.push(event);
  }

  /** Passes on the events that are waiting, in order. Any that are added meanwhile wait for the next call. */
  fire(): void {
    if (this.#waiting.length === 0) return;
    for (const event of this.#waiting.splice(0)) this.#onEvent(event);
  }
}
