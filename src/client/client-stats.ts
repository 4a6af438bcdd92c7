import type { ConnectionStats } from '../net/index.js';
import type { RoomStats, Traffic } from '../avatar/index.js';

const NONE: Traffic = { sent: 0, received: 0 };

/** The totals of a room that has had no connection. */
export const NO_STATS: RoomStats = {
  packets: NONE,
  channels: {},
  roundTripMs: undefined,
  jitterMs: 0,
  loss: 0,
  refused: {},
};

const addTraffic = (a = NONE, b = NONE): Traffic => ({ sent: a.sent + b.sent, received: a.received + b.received });

function merge<T>(a: Record<string, T>, b: Record<string, T>, add: (a?: T, b?: T) => T): Record<string, T> {
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((name) => [name, add(a[name], b[name])]));
}

/** The totals of both, with the estimates of `later`. */
export function addStats(earlier: RoomStats, later: RoomStats | ConnectionStats): RoomStats {
  return {
    packets: addTraffic(earlier.packets, later.packets),
    channels: merge(earlier.channels, later.channels, addTraffic),
    roundTripMs: later.roundTripMs,
    jitterMs: later.jitterMs,
    loss: later.loss,
    refused: merge(earlier.refused, later.refused, (a = 0, b = 0) => a + b),
  };
}
