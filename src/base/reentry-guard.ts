import { Queue } from './queue.js';

/**
 * Stops a game's listener, or a link that delivers a packet at once, from running in the middle of other work. Such a
 * call waits as a job until the work has finished, and jobs run one at a time in the order in which they came.
 */
export class ReentryGuard {
  readonly #jobs = new Queue<() => void>();
  #depth = 0;

  /** Whether a job would have to wait now. Bytes that such a job needs must be copied. */
  get busy(): boolean {
    return this.#depth > 0;
  }

  /** Whether any job is waiting. */
  get pending(): boolean {
    return this.#jobs.length > 0;
  }

  /** Runs `job` now, or else as soon as the present work has finished. */
  run(job: () => void): void {
    if (this.busy || this.pending) this.#jobs.push(job);
    else this.hold(job);
    this.#release();
  }

  /** Runs `work` now, and then the jobs that it has caused. */
  batch<T>(work: () => T): T {
    const result = this.hold(work);
    this.#release();
    return result;
  }

  /** Runs `work` now. The jobs that it causes wait for the next `run` or `batch`. */
  hold<T>(work: () => T): T {
    this.#depth++;
    try {
      return work();
    } finally {
      this.#depth--;
    }
  }

  #release(): void {
    if (this.#depth === 0 && this.pending) this.hold(this.#runJobs);
  }

  readonly #runJobs = (): void => {
    for (let job; (job = this.#jobs.shift());) job();
  };
}
