/** What a track drives: a bone's rotation, position or scale, or a weight. */
export const [TURN, MOVE, SCALE, WEIGHT] = [0, 1, 2, 3];

/** Floats in one key of a track, by its kind. */
export const widthOf = (kind: number): number => (kind === TURN ? 4 : kind === WEIGHT ? 1 : 3);

/** An animation in a rig's pose space, addressed by its content. Share it freely, and never write to its arrays. */
export interface Clip {
  /** Its form on the wire, as docs/formats/clips.md lays it out. */
  readonly bytes: Uint8Array;
  /** 2^48 plus the first 48 bits of the SHA-256 of `bytes`. No rig's hash is as high. */
  readonly hash: number;
  /** Seconds in one loop. */
  readonly duration: number;
  readonly memoryBytes: number;
  /** The keys' times in seconds, which all tracks share. Two keys at one time make a step. */
  readonly times: Float32Array;
  /** Per track: its kind, its bone or weight, where its first key is in `values`, and how far apart its keys are. */
  readonly tracks: Int32Array;
  /** A row of all the constant tracks, and then for each key a row of all the others. */
  readonly values: Float32Array;
}

/** Numbers per track in `Clip.tracks`. */
export const TRACK_LENGTH = 4;

/** The bones whose rotation changes in a clip. */
export function turnedBones({ tracks }: Clip): number[] {
  const bones: number[] = [];
  for (let at = 0; at < tracks.length; at += TRACK_LENGTH) {
    if (tracks[at] === TURN && tracks[at + 3]! > 0) bones.push(tracks[at + 1]!);
  }
  return bones;
}

/** An avatar's clips by index. A hole is a clip that is not here. */
export type ClipList = readonly (Clip | undefined)[];

export const LEAST_CLIP_HASH = 0x1_0000_0000_0000;

export function isClipHash(hash: number): boolean {
  return Number.isInteger(hash) && hash >= LEAST_CLIP_HASH && hash < 2 * LEAST_CLIP_HASH;
}
