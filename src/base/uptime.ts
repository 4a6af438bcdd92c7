/** A longer gap between updates is this program's own stall, and only this much of it counts. */
const MAX_STEP_MS = 1000;

/** The time for which a program has been running. Others' silence is measured by it, so a stall here drops nobody. */
export class Uptime {
  ms = 0;
  #updatedAtMs = Infinity;

  update(nowMs: number): void {
    this.ms += Math.max(0, Math.min(nowMs - this.#updatedAtMs, MAX_STEP_MS));
    this.#updatedAtMs = nowMs;
  }
}
