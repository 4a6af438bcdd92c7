/** How far back the live figures reach. */
export const WINDOW_MS = 4000;

/** The values of the last four seconds. */
export class RecentValues {
  #entries: { readonly timeMs: number; readonly value: number }[] = [];

  add(timeMs: number, value: number): void {
    while (this.#entries[0] && this.#entries[0].timeMs <= timeMs - WINDOW_MS) this.#entries.shift();
    this.#entries.push({ timeMs, value });
  }

  /** Undefined when there are none. */
  summary(nowMs: number): { readonly mean: number; readonly max: number } | undefined {
    const values = this.#entries.filter(({ timeMs }) => timeMs > nowMs - WINDOW_MS).map(({ value }) => value);
    if (values.length === 0) return undefined;
    return { mean: values.reduce((sum, value) => sum + value) / values.length, max: Math.max(...values) };
  }
}
