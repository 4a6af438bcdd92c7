/** A longer gap between updates means that this program has stalled, and only this much of the gap counts. */
const MAX_STEP_MS = 1000;

/**
 * The time for which a program has been running, without its own stalls. Time-outs are measured on it, so that others
 * are not dropped for having been silent while this program was frozen.
 */
export class Uptime {
  ms = 0;
  #updatedAtMs = Infinity;

  update(nowMs: number): void {
    this.ms += Math.max(0, Math.min(nowMs - this.#updatedAtMs, MAX_STEP_MS));
    this.#updatedAtMs = nowMs;
  }
}
