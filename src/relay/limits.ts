import { checkInteger, checkOptionNames } from '../base/index.js';
import { MAX_FOCUS } from '../hosted/index.js';
import { RIG_LIMITS } from '../pose/index.js';

/** What clients can make a host do and hold. docs/hosted-rooms.md gives the defaults. */
export interface RelayLimits {
  readonly rooms: number;
  /** Links that have not been let in yet. One more ends the oldest. */
  readonly halfOpen: number;
  /** How long a client may be silent, and joining may take. */
  readonly timeoutMs: number;
  /** The largest packet, either way. */
  readonly packetBytes: number;
  /** What one client may send. Beyond either, over a few seconds, it is sent away. */
  readonly uploadBytesPerSecond: number;
  readonly packetsPerSecond: number;
  /** What one player may have passed on, with two seconds' worth at once. The rest is dropped, and they are told. */
  readonly eventsPerSecond: number;
  /** A change of name counts as a line of chat. Clients keep to these two rates by themselves. */
  readonly chatsPerSecond: number;
  readonly tellsPerSecond: number;
  /** The same for poses, each of which counts once for each 128 bones. */
  readonly posesPerSecond: number;
  readonly avatarsPerPlayer: number;
  /** Props that one player owns at a time. They count towards the room's avatars, and not the player's. */
  readonly propsPerPlayer: number;
  readonly avatarsPerRoom: number;
  /** In one avatar, and in all of one player's. A weight counts as a bone. */
  readonly bones: number;
  readonly bonesPerPlayer: number;
  /** The memory that decoded clips may take. Past either, an avatar's poses travel without its further clips. */
  readonly clipBytesPerPlayer: number;
  readonly clipBytesPerHost: number;
  /** One asset, or large message. */
  readonly assetBytes: number;
  readonly assetsPerPlayer: number;
  readonly assetBytesPerPlayer: number;
  readonly assetBytesPerRoom: number;
  readonly assetBytesPerHost: number;
  /** How many avatars a client may ask for at full rate. */
  readonly focusPerPlayer: number;
  /** How long chat and reliable messages are kept for a player who is reconnecting, or a node that is silent. */
  readonly resumeMs: number;
  /** How much of them is kept for one player, for one room's other nodes, and in all. The oldest are given up. */
  readonly resumeBytesPerPlayer: number;
  readonly resumeBytesPerRoom: number;
  readonly resumeBytesPerHost: number;
  /** Players who are waited for. One more ends the oldest's session. */
  readonly awayPlayers: number;
  /** Banned ids and users. One more lifts the oldest. */
  readonly bans: number;
  /** Other nodes in one room, and how long one may be silent before its players leave. */
  readonly nodes: number;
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
