import { checkInteger, checkNumber, checkOptionNames } from '../base/index.js';

/** How to try again after a connection, or an attempt at one, has ended. */
export interface ReconnectOptions {
  /** The first wait. It doubles each time that every URL has failed. 250 by default. */
  readonly minDelayMs?: number;
  /** The longest wait. 10,000 by default. */
  readonly maxDelayMs?: number;
  /** How many times in a row to try again before the room closes. Without end by default. */
  readonly attempts?: number;
}

/** A connection that ends sooner counts as a failure, or a relay that drops everybody would be hammered. */
const STABLE_MS = 5000;

/** Which target to try next, and when. */
export class RetryPlan {
  /** The index of the target to try. */
  target = 0;
  readonly #targets: number;
  readonly #minDelayMs: number;
  readonly #maxDelayMs: number;
  readonly #attempts: number;
  #failures = 0;

  constructor(targets: number, options: ReconnectOptions | boolean = true) {
    const given = typeof options === 'boolean' ? { attempts: options ? Infinity : 0 } : options;
    checkOptionNames<ReconnectOptions>('reconnect', given, { minDelayMs: true, maxDelayMs: true, attempts: true });
    const { minDelayMs = 250, maxDelayMs = Math.max(10_000, minDelayMs), attempts = Infinity } = given;
    this.#targets = targets;
    this.#minDelayMs = checkNumber('reconnect.minDelayMs', minDelayMs, 1, 3_600_000);
    this.#maxDelayMs = checkNumber('reconnect.maxDelayMs', maxDelayMs, minDelayMs, 3_600_000);
    this.#attempts = checkInteger('reconnect.attempts', attempts, 0, Infinity);
  }

  /**
   * Picks the next target after a connection that was open for `lastedMs`, and returns how long to wait, or undefined
   * to give up. With `mayResume`, a target whose connection was stable is tried once more, since only it holds the
   * session.
   */
  next(lastedMs: number, mayResume = false): number | undefined {
    if (lastedMs >= STABLE_MS) this.#failures = 0;
    if (this.#failures >= this.#attempts) return undefined;
    const round = Math.floor(this.#failures++ / this.#targets);
    if (!mayResume || lastedMs < STABLE_MS) this.target = (this.target + 1) % this.#targets;
    // Each waits a random half or more of the delay, so that the players of a relay that died do not all return at
    // once.
    return Math.min(this.#maxDelayMs, this.#minDelayMs * 2 ** round) * (1 - Math.random() / 2);
  }
}
