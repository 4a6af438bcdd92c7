import type { RoomStats, Traffic } from '../room/index.js';

/** Amounts a second. */
export interface Rates {
  readonly bytes: Traffic;
  readonly packets: Traffic;
  /** The channels that have ever carried a byte. */
  readonly channels: ReadonlyMap<string, Traffic>;
}

interface Totals {
  readonly timeMs: number;
  readonly packets: Traffic;
  readonly channels: ReadonlyMap<string, Traffic>;
}

/** A rate spans this many gaps between readings, which steadies its last digit. */
const SPAN = 2;
const NONE: Traffic = { sent: 0, received: 0 };

/** Turns running totals into rates. */
export class TrafficRates {
  readonly #earlier: Totals[];

  constructor(stats: RoomStats, nowMs: number) {
    this.#earlier = [copyTotals(stats, nowMs)];
  }

  read(stats: RoomStats, nowMs: number): Rates {
    const now = copyTotals(stats, nowMs);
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
    return { bytes, packets: bothWays(now.packets, then.packets), channels };
  }
}

/** A room may hand out the very counters that it goes on adding to. */
function copyTotals({ packets, channels }: RoomStats, timeMs: number): Totals {
  const used = Object.entries(channels).filter(([, { sent, received }]) => sent + received > 0);
  return { timeMs, packets: { ...packets }, channels: new Map(used.map(([name, total]) => [name, { ...total }])) };
}
