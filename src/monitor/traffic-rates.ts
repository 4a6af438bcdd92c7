import type { Traffic } from '../room/index.js';
import type { Watched } from './source.js';

/** Amounts a second. */
export interface Rates {
  readonly bytes: Traffic;
  readonly packets: Traffic;
  /** The channels that have ever carried a byte. */
  readonly channels: ReadonlyMap<string, Traffic>;
  /** Bytes by avatar id. They span the same time as the channels', so that the two agree. */
  readonly avatars: ReadonlyMap<string, number>;
}

interface Totals extends Omit<Rates, 'bytes'> {
  readonly timeMs: number;
}

/** A rate spans this many gaps between readings, which steadies its last digit. */
const SPAN = 2;
const NONE: Traffic = { sent: 0, received: 0 };

/** Turns running totals into rates. */
export class TrafficRates {
  readonly #earlier: Totals[];

  constructor(watched: Watched, nowMs: number) {
    this.#earlier = [copyTotals(watched, nowMs)];
  }

  read(watched: Watched, nowMs: number): Rates {
    const now = copyTotals(watched, nowMs);
    const then = this.#earlier[0]!;
    if (this.#earlier.push(now) > SPAN) this.#earlier.shift();

    const perSecond = nowMs > then.timeMs ? 1000 / (nowMs - then.timeMs) : 0;
    // A total that has fallen was started again, as by a new connection.
    const rate = (total: number, before: number): number => (total < before ? total : total - before) * perSecond;
    const bothWays = (total: Traffic, before = NONE): Traffic => ({
      sent: rate(total.sent, before.sent),
      received: rate(total.received, before.received),
    });

    const bytes = { ...NONE };
    const channels = new Map<string, Traffic>();
    for (const [name, total] of now.channels) {
      const channel = bothWays(total, then.channels.get(name));
      channels.set(name, channel);
      bytes.sent += channel.sent;
      bytes.received += channel.received;
    }
    const avatars = new Map(Array.from(now.avatars, ([id, total]) => [id, rate(total, then.avatars.get(id) ?? 0)]));
    return { bytes, packets: bothWays(now.packets, then.packets), channels, avatars };
  }
}

/** A room may hand out the very counters that it goes on adding to. */
function copyTotals({ stats: { packets, channels }, avatars }: Watched, timeMs: number): Totals {
  const used = Object.entries(channels).filter(([, { sent, received }]) => sent + received > 0);
  return {
    timeMs,
    packets: { ...packets },
    channels: new Map(used.map(([name, total]) => [name, { ...total }])),
    avatars: new Map(Array.from(avatars ?? [], ([id, { stats }]) => [id, stats.bytes])),
  };
}
