import type { BoneShape } from './bone-shape.js';

/** A bone's steps: metres for a move, radians for a swing and a twist, and a share of its rest scale. */
export interface BoneSteps {
  readonly move: number;
  readonly swing: number;
  readonly twist: number;
  readonly scale: number;
}

/** From the middle of a unit cube to its corner: the furthest that rounding three values can take a point. */
const CORNER = 0.866;
const COARSEST_RADIANS = 0.25;
/** A longer lever earns no finer step: the child's own move is then the cheaper way to put it right. */
const LONGEST_LEVER_METRES = 2;

/**
 * Shares `maxError` out. The shares were found by searching for the fewest bytes on real motion, and are part of the
 * wire format. Whatever they are, the move gets what the rotation leaves, so the nearest lattice point always fits.
 */
export function stepsFor({ isRoot, radius, length, width, reach }: BoneShape, maxErrorMetres: number): BoneSteps {
  const isLeaf = length === 0;
  const bulk = Math.min(1, Math.max(0, (radius - 0.03) / 0.12));
  const share = isLeaf ? 0.44 + 0.22 * bulk : 0.32 + 0.16 * bulk;
  const withinRadius = Math.min(COARSEST_RADIANS, (share * maxErrorMetres) / (CORNER * radius));
  const swing = Math.min(
    withinRadius,
    ((isRoot ? 0.48 : 0.75) * maxErrorMetres) / Math.min(length, LONGEST_LEVER_METRES),
  );
  // A twist does not move a child on the axis, so it can be far coarser than a swing.
  const twist = Math.min(
    withinRadius * (isLeaf ? 1 : 1.2),
    (0.4 * maxErrorMetres) / Math.min(width, LONGEST_LEVER_METRES),
    5 * swing,
  );
  const worstTurn = Math.sqrt(2 * swing * swing + twist * twist) / 2;
  const move = Math.min((isRoot ? 0.6 : 0.7) * maxErrorMetres, (0.97 * maxErrorMetres - radius * worstTurn) / CORNER);
  let scale = 1 / 256;
  while (scale * reach > 0.5 * maxErrorMetres && scale > 1 / 1_048_576) scale /= 2;
  return { move, swing, twist, scale };
}
