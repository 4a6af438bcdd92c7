import type { Rig } from '../../pose/index.js';

/** What a part's triples are. */
export const [KIND_LEAD_MOVE, KIND_MOVE, KIND_TURN, KIND_EXTRA] = [0, 1, 2, 3];

/** A run of triples that costs one flag, and no time, while none of them changes. */
export interface Part {
  readonly kind: number;
  readonly from: number;
  readonly to: number;
  /** The chance, in 4,096ths, that it is all as in the reference. */
  readonly sameChance: number;
}

/**
 * Where things are in a frame: each bone's two swings and twist from 0, each bone's move, each bone's scale, the
 * weights padded to whole triples, and last the refinement.
 */
export interface FrameLayout {
  readonly movesAt: number;
  readonly scalesAt: number;
  readonly weightsAt: number;
  readonly refinementAt: number;
  readonly parts: readonly Part[];
}

/** The length of the arrays that hot loops copy frames and poses into. The largest of either has 11,264 values. */
export const SCRATCH_LENGTH = 16_448;

/** In most rigs only the root and the hips ever leave their rest positions. */
const LEAD_BONES = 2;

export function layOutFrame({ boneCount, scales, weights }: Rig): FrameLayout {
  const movesAt = 3 * boneCount;
  const otherMovesAt = movesAt + 3 * Math.min(LEAD_BONES, boneCount);
  const scalesAt = 6 * boneCount;
  const weightsAt = scalesAt + (scales ? 3 * boneCount : 0);
  const refinementAt = weightsAt + 3 * Math.ceil(weights.length / 3);
  const parts = [
    { kind: KIND_TURN, from: 0, to: movesAt, sameChance: 128 },
    { kind: KIND_LEAD_MOVE, from: movesAt, to: otherMovesAt, sameChance: 512 },
    { kind: KIND_MOVE, from: otherMovesAt, to: scalesAt, sameChance: 2048 },
    { kind: KIND_EXTRA, from: scalesAt, to: weightsAt, sameChance: 4032 },
    { kind: KIND_EXTRA, from: weightsAt, to: refinementAt, sameChance: 4032 },
  ];
  return { movesAt, scalesAt, weightsAt, refinementAt, parts: parts.filter(({ from, to }) => from < to) };
}
