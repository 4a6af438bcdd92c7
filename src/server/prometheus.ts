/** One metric. A record of values is one series for each key, under `label`. Keys are our own words, never a player's. */
export interface Metric {
  readonly name: string;
  readonly type: 'counter' | 'gauge';
  readonly help: string;
  readonly value: number | Readonly<Record<string, number>>;
  readonly label?: string;
}

/** Counts observations into fixed buckets. */
export class Histogram {
  readonly #name: string;
  readonly #help: string;
  readonly #bounds: readonly number[];
  readonly #counts: number[];
  #sum = 0;

  constructor(name: string, help: string, bounds: readonly number[]) {
    this.#name = name;
    this.#help = help;
    this.#bounds = [...bounds, Infinity];
    this.#counts = this.#bounds.map(() => 0);
  }

  observe(value: number): void {
    this.#counts[this.#bounds.findIndex((bound) => value <= bound)]!++;
    this.#sum += value;
  }

  lines(): string[] {
    const name = this.#name;
    let count = 0;
    const buckets = this.#bounds.map((bound, i) => {
      count += this.#counts[i]!;
      return `${name}_bucket{le="${bound === Infinity ? '+Inf' : bound}"} ${count}`;
    });
    return [
      ...heading(name, 'histogram', this.#help),
      ...buckets,
      `${name}_sum ${this.#sum}`,
      `${name}_count ${count}`,
    ];
  }
}

/** What a scrape is sent as. */
export const PROMETHEUS_CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

function heading(name: string, type: string, help: string): string[] {
  return [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`];
}

function metricLines({ name, type, help, value, label }: Metric): string[] {
  if (typeof value === 'number') return [...heading(name, type, help), `${name} ${value}`];
  const series = Object.entries(value).map(([key, count]) => `${name}{${label}=${JSON.stringify(key)}} ${count}`);
  return [...heading(name, type, help), ...series];
}

/** The Prometheus text format, version 0.0.4. */
export function formatMetrics(metrics: readonly (Metric | Histogram)[]): string {
  const lines = metrics.flatMap((metric) => (metric instanceof Histogram ? metric.lines() : metricLines(metric)));
  return `${lines.join('\n')}\n`;
}
