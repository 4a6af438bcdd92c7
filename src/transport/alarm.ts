/** Gives the time in milliseconds, and never goes back. */
export type Clock = () => number;

/** The clock of every adapter, unless it is given another. */
export const realClock: Clock = () => performance.now();

/** Longer delays overflow a timer, which then fires at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** One timer that follows a moving deadline. It can ring a little early, so `ring` should set it again. */
export class Alarm {
  readonly #clock: Clock;
  readonly #ring: (nowMs: number) => void;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #dueMs = Infinity;

  constructor(clock: Clock, ring: (nowMs: number) => void) {
    this.#clock = clock;
    this.#ring = ring;
  }

  /** Makes it ring no later than `dueMs`. */
  ringBy(dueMs: number): void {
    if (dueMs >= this.#dueMs) return;
    clearTimeout(this.#timer);
    this.#dueMs = dueMs;
    this.#timer = setTimeout(this.#fire, Math.min(MAX_DELAY_MS, Math.max(0, Math.ceil(dueMs - this.#clock()))));
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#dueMs = Infinity;
  }

  readonly #fire = (): void => {
    this.#dueMs = Infinity;
    this.#ring(this.#clock());
  };
}
