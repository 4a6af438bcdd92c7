/**
 * What stands between the bots. The two that forward are a plain `ws` server, given coded or raw poses. The floor is
 * one that only takes and sends as many packets as a relay did. A replay is the relay's logic with no sockets.
 */
export type Carrier = 'websocket' | 'webrtc' | 'forward-coded' | 'forward-raw' | 'floor' | 'replay';

/** One room under load. */
export interface Scenario {
  readonly carrier: Carrier;
  readonly players: number;
  /** The side of the square that the bots stand in. */
  readonly fieldMetres: number;
  /** Distance tiers, and 100 KB/s for each player. Without it, every avatar goes at full rate. */
  readonly tiered: boolean;
  /** For a replay: the bots play clips through a mixer at 15 Hz, and half of them idle. What they send is recorded in this file once. */
  readonly clipTapes?: string;
  /** The relay's ticks a second, if not `RATE`. */
  readonly relayRate?: number;
  /** Relays that share the room through NATS, each with its share of the bots. One by default. */
  readonly nodes?: number;
  /** What the floor is to match. */
  readonly traffic?: ServerLoad;
  /** Bots that decode everything. */
  readonly checkers: number;
  /** The bots begin one by one in the first third of this. */
  readonly warmUpSeconds: number;
  readonly seconds: number;
}

/** The running totals that a server keeps. Bytes are of packets, with all of our headers and none of the transport's. */
export const TOTALS = [
  // Ticks can be caught up in a batch. Rounds, in which players are sent what is new, cannot.
  'rounds',
  'posesSent',
  'posesReceived',
  'posesEncoded',
  'packetsSent',
  'packetsReceived',
  'bytesSent',
  'bytesReceived',
  'busBytesSent',
] as const;
export type Totals = Record<(typeof TOTALS)[number], number>;

/** What a server's process did in a window of time. */
export interface ServerLoad extends Readonly<Totals> {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly players: number;
  /** The relay's highest `stats.strain`. */
  readonly strain?: number;
  readonly residentBytes?: number;
}

/** What came of a scenario. A replay has no figures for delay, decoding or the bots. */
export interface Outcome {
  /** Of several relays, the busiest. */
  readonly server: ServerLoad;
  /** What NATS took, where `/proc` tells. */
  readonly natsCores?: number;
  /** What each player received in a second: on a WebSocket its framing too, and on a data channel only the messages. */
  readonly meanBytesPerSecond: number;
  readonly maxBytesPerSecond: number;
  /** For each player, both ways and with IP headers. Undefined where loopback is shared with other programs. */
  readonly loopbackBytesPerSecond?: number;
  readonly delayMs?: { readonly p50: number; readonly p99: number };
  /** Bots that were still in at the end, on the transport that they were asked to use. */
  readonly ready: number;
  readonly checked?: number;
  /** Poses that were none of those that their sender had sent. */
  readonly unknown?: number;
  readonly maxErrorMetres?: number;
  /** The fewest poses a second that a checker got of any one avatar that is not idling. */
  readonly slowestHz: number;
  /** The share of the poses due that the bots managed to send. */
  readonly offered?: number;
  readonly botCores?: number;
}

export const RATE = 30;
export const TICK_MS = 1000 / RATE;
export const MAX_ERROR = 0.001;
export const BUDGET_BYTES_PER_SECOND = 100_000;
