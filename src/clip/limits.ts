/** The most that a clip, an avatar's list of clips and a mix may hold. Past them, poses travel without clips. */
export const CLIP_LIMITS = {
  /** One clip on the wire, and decoded. */
  bytes: 262_144,
  memoryBytes: 4_194_304,
  /** One avatar's list. */
  listClips: 64,
  listBytes: 1_048_576,
  listMemoryBytes: 16_777_216,
  /** Clips that play at once. */
  mixEntries: 12,
} as const;
