import { query } from '../common/dom.js';
import { clearProblem, report } from '../common/problem.js';

/** The one load that is under way, and the line that names it and offers to cancel it. */
export class Loading {
  readonly #line = query('#loading');
  readonly #onGivenUp: () => void;
  #current: AbortController | undefined;

  /** `onGivenUp` hears that a load has failed or been cancelled, and that no other has taken its place. */
  constructor(onGivenUp: () => void) {
    this.#onGivenUp = onGivenUp;
    query('button', this.#line).addEventListener('click', () => this.#giveUp());
  }

  /** Runs `load` in place of any earlier one. Its signal is aborted unless it succeeds. */
  start(name: string, load: (signal: AbortSignal) => Promise<void>): void {
    this.#current?.abort();
    const { signal } = (this.#current = new AbortController());
    clearProblem();
    this.#line.hidden = false;
    query('span', this.#line).textContent = `Loading ${name}…`;
    load(signal).then(
      () => signal.aborted || this.#finish(),
      (error: unknown) => {
        if (signal.aborted) return;
        this.#giveUp();
        report(error);
      },
    );
  }

  #giveUp(): void {
    this.#current?.abort();
    this.#finish();
    this.#onGivenUp();
  }

  #finish(): void {
    this.#current = undefined;
    this.#line.hidden = true;
  }
}
