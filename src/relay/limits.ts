import { checkInteger, checkOptionNames } from '../base/index.js';
import { MAX_FOCUS } from '../hosted/index.js';
import { RIG_LIMITS } from '../pose/index.js';

/** What clients can make a host do and hold. */
export interface RelayLimits {
  /** The most rooms at once. 1,000 by default. */
  readonly rooms: number;
  /** The most links that have not been let in yet. One more ends the oldest. 1,024 by default. */
  readonly halfOpen: number;
  /** How long a client may be silent, and how long joining may take. 10,000 by default. */
  readonly timeoutMs: number;
  /** The largest packet, in either direction. 16,384 by default. */
  readonly packetBytes: number;
  /** A client that sends more bytes than this, over a few seconds, is sent away. 1 MiB by default. */
  readonly uploadBytesPerSecond: number;
  /** A client that sends more packets than this, over a few seconds, is sent away. 2,000 by default. */
  readonly packetsPerSecond: number;
  /**
   * How many of one player's events are passed on, with bursts of two seconds' worth. The rest are dropped, and the
   * player is told. 60 by default.
   */
  readonly eventsPerSecond: number;
  /** As `eventsPerSecond`, for lines of chat and changes of name. Clients keep to it by themselves. 5 by default. */
  readonly chatsPerSecond: number;
  /** As `eventsPerSecond`, for tells. Clients keep to it by themselves. 30 by default. */
  readonly tellsPerSecond: number;
  /** As `eventsPerSecond`, for poses. A pose counts once for each 128 bones. 4,096 by default. */
  readonly posesPerSecond: number;
  /** The most avatars that one player may send. 64 by default. */
  readonly avatarsPerPlayer: number;
  /**
   * The most props that one player may own at a time. They count towards the room's avatars, and not the player's.
   * 1,024 by default.
   */
  readonly propsPerPlayer: number;
  /** The most avatars in one room. 2,048 by default. */
  readonly avatarsPerRoom: number;
  /** The most bones in one avatar. A weight counts as a bone. 1,024 by default. */
  readonly bones: number;
  /** The most bones in all of one player's avatars. 8,192 by default. */
  readonly bonesPerPlayer: number;
  /**
   * The memory that one player's decoded clips may take. Past it, an avatar's poses travel without its further clips.
   * 16 MiB by default.
   */
  readonly clipBytesPerPlayer: number;
  /** As `clipBytesPerPlayer`, for all players together. 512 MiB by default. */
  readonly clipBytesPerHost: number;
  /** The largest asset or large message. 4 MiB by default. */
  readonly assetBytes: number;
  /** The most assets that one player may share at a time. 32 by default. */
  readonly assetsPerPlayer: number;
  /** The most bytes of assets that one player may share. 8 MiB by default. */
  readonly assetBytesPerPlayer: number;
  /** The most bytes of assets in one room. 128 MiB by default. */
  readonly assetBytesPerRoom: number;
  /** The most bytes of assets in all rooms. 512 MiB by default. */
  readonly assetBytesPerHost: number;
  /** How many avatars a client may ask for at full rate. 8 by default, which is also the most. */
  readonly focusPerPlayer: number;
  /**
   * How long chat and reliable messages are kept for a player who is reconnecting, or for a node that is silent. 60,000
   * by default.
   */
  readonly resumeMs: number;
  /** How much chat and reliable data is kept for one player. The oldest is given up. 1 MiB by default. */
  readonly resumeBytesPerPlayer: number;
  /** As `resumeBytesPerPlayer`, for one room's other nodes. 4 MiB by default. */
  readonly resumeBytesPerRoom: number;
  /** As `resumeBytesPerPlayer`, for all players and nodes together. 128 MiB by default. */
  readonly resumeBytesPerHost: number;
  /** The most players whose reconnection is waited for. One more ends the oldest session. 4,096 by default. */
  readonly awayPlayers: number;
  /** The most banned ids and users. One more lifts the oldest ban. 65,536 by default. */
  readonly bans: number;
  /** The most other nodes in one room. 64 by default. */
  readonly nodes: number;
  /** How long another node may be silent before its players leave. 5,000 by default. */
  readonly nodeTimeoutMs: number;
}

const MIB = 2 ** 20;
const RANGES: Record<keyof RelayLimits, readonly [usual: number, min: number, max: number]> = {
  rooms: [1000, 1, Infinity],
  halfOpen: [1024, 1, Infinity],
  timeoutMs: [10_000, 2000, Infinity],
  packetBytes: [16_384, 1200, 65_000],
  uploadBytesPerSecond: [MIB, 4096, Infinity],
  packetsPerSecond: [2000, 10, Infinity],
  posesPerSecond: [4096, 1, Infinity],
  eventsPerSecond: [60, 0, Infinity],
  chatsPerSecond: [5, 0, Infinity],
  tellsPerSecond: [30, 0, Infinity],
  avatarsPerPlayer: [64, 0, 16_384],
  propsPerPlayer: [1024, 0, 16_384],
  avatarsPerRoom: [2048, 0, 16_384],
  bones: [RIG_LIMITS.bones, 1, RIG_LIMITS.bones + RIG_LIMITS.weights],
  bonesPerPlayer: [8192, 1, Infinity],
  clipBytesPerPlayer: [16 * MIB, 0, Infinity],
  clipBytesPerHost: [512 * MIB, 0, Infinity],
  assetBytes: [4 * MIB, 0, 8 * MIB],
  assetsPerPlayer: [32, 0, 1024],
  assetBytesPerPlayer: [8 * MIB, 0, Infinity],
  assetBytesPerRoom: [128 * MIB, 0, Infinity],
  assetBytesPerHost: [512 * MIB, 0, Infinity],
  focusPerPlayer: [MAX_FOCUS, 0, MAX_FOCUS],
  resumeMs: [60_000, 0, Infinity],
  // All of it must fit a new connection's queue, beside the room's players and rigs.
  resumeBytesPerPlayer: [MIB, 4096, 2 * MIB],
  resumeBytesPerRoom: [4 * MIB, 4096, Infinity],
  resumeBytesPerHost: [128 * MIB, 4096, Infinity],
  awayPlayers: [4096, 0, Infinity],
  bans: [65_536, 2, Infinity],
  nodes: [64, 1, 4096],
  nodeTimeoutMs: [5000, 1500, Infinity],
};

/** Fills in the defaults, and throws on a limit that is unknown or out of range. */
export function resolveLimits(given: Partial<RelayLimits> = {}): RelayLimits {
  checkOptionNames('limits', given, RANGES);
  const entries = Object.entries(RANGES).map(([name, [usual, min, max]]) => [
    name,
    checkInteger(`limits.${name}`, given[name as keyof RelayLimits] ?? usual, min, max),
  ]);
  return Object.freeze(Object.fromEntries(entries) as RelayLimits);
}
