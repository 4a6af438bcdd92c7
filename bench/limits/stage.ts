import assert from 'node:assert/strict';

/** A virtual clock that steps whatever has been added to `steps`, and throws what has been added to `faults`. */
export class Stage {
  nowMs = 0;
  readonly steps: (() => void)[] = [];
  readonly faults: unknown[] = [];
  readonly #stepMs: number;
  #flight: (() => void)[] = [];

  constructor(stepMs = 1000 / 30) {
    this.#stepMs = stepMs;
  }

  /** A `send` whose packets arrive at the next step. */
  carry(deliver: (packet: Uint8Array) => unknown): (packet: Uint8Array) => void {
    return (packet) => void this.#flight.push(() => deliver(packet));
  }

  /** Steps until `done`, for two simulated minutes at most. */
  async until(done: () => unknown): Promise<void> {
    const endMs = this.nowMs + 120_000;
    do {
      assert(this.nowMs < endMs, 'nothing came of it in two minutes');
      await this.#step();
      this.#throwFault();
    } while (!done());
  }

  /** Takes the whole time, even when there is a fault to throw, so that nothing is left on its way. */
  async wait(durationMs: number): Promise<void> {
    for (const endMs = this.nowMs + durationMs; this.nowMs < endMs;) await this.#step();
    this.#throwFault();
  }

  /** Steps until `promise` has settled. */
  async settle<T>(promise: Promise<T>): Promise<T> {
    let settled = false;
    void Promise.allSettled([promise]).then(() => (settled = true));
    await this.until(() => settled);
    return promise;
  }

  /** Ends by letting promises settle. */
  #step(): Promise<void> {
    this.nowMs += this.#stepMs;
    for (const arrive of this.#flight.splice(0)) arrive();
    for (const step of this.steps) step();
    return Promise.resolve();
  }

  #throwFault(): void {
    if (this.faults.length > 0) throw this.faults.splice(0)[0];
  }
}
