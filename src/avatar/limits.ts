/** What an avatar may carry, and what other players can make a room hold. docs/networking.md lists them. */
export const ROOM_LIMITS = {
  /** An avatar's meta, as JSON in UTF-8. */
  metaBytes: 2048,
  /** An anchor's id, or that of an avatar named as a parent. */
  parentBytes: 128,
  /** A prop's id. With its prefix, it fits a parent's. */
  propIdBytes: 120,
  eventNameBytes: 64,
  /** An event's data, as JSON in UTF-8. */
  eventBytes: 1024,
  /** Events of one avatar that wait to be sent, or for their moment. */
  pendingEvents: 256,
  /** Poses a second. */
  rate: 240,
  /** A fixed playout delay. */
  delayMs: 2000,
  /** Poses of one avatar that wait for its rig or description, and their size together. */
  heldPoses: 64,
  heldBytes: 131_072,
  /** No avatar is added once the others would take this much with every buffer of poses full. */
  poseMemoryBytes: 2 ** 30,
} as const;

/** A still avatar repeats its pose this often, so that others know that it is there. */
export const HEARTBEAT_MS = 1000;
