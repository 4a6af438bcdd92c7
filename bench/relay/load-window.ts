import { type ServerLoad, type Totals, TOTALS } from './scenario.js';

/** When to measure, by `Date.now`, which two processes share. */
export interface WindowRequest {
  readonly fromMs: number;
  readonly toMs: number;
}

type Counters = Partial<Totals> & Pick<ServerLoad, 'players' | 'strain'>;

const NO_TOTALS = Object.fromEntries(TOTALS.map((name) => [name, 0])) as Totals;

/** Measures a server's process from within, between two moments, and sends the result to the parent. */
export class LoadWindow {
  readonly #count: () => Counters;
  #request: WindowRequest | undefined;
  #start: ServerLoad | undefined;

  constructor(count: () => Counters) {
    this.#count = count;
  }

  open(request: WindowRequest): void {
    this.#request = request;
    for (const atMs of [request.fromMs, request.toMs]) setTimeout(() => this.check(), atMs - Date.now() + 2);
  }

  /** Timers do this, but a server that is swamped runs none, and must call it as it works. */
  check(): void {
    if (!this.#request || Date.now() < (this.#start ? this.#request.toMs : this.#request.fromMs)) return;
    const { user, system } = process.cpuUsage();
    const times = { seconds: performance.now() / 1000, cpuSeconds: (user + system) / 1e6 };
    const load = { ...NO_TOTALS, ...this.#count(), ...times, residentBytes: process.memoryUsage.rss() };
    if (!this.#start) return void (this.#start = load);
    for (const name of ['seconds', 'cpuSeconds', ...TOTALS] as const) load[name] -= this.#start[name];
    this.#request = undefined;
    process.send!(load);
  }
}
