import { BONE_LENGTH, type Pose, type Rig } from '../../pose/index.js';
import { type BoneGrid, copyGrid } from '../predictive/bone-grid.js';
import { createLattice, type Lattice } from '../predictive/lattice.js';
import { followsBase, type FrameMix } from './mix-layout.js';

/** The share of `maxError` by which one step of a root's turn may move the furthest thing that it carries. */
const ROOT_TURN_SHARE = 0.6;
const ROOT_MOVE_SHARE = 0.5;
const LONGEST_LEVER = 16;

/**
 * The predictive lattice, with finer steps for roots. There each bone makes up for its parent's rounding at no cost,
 * since it moves anyway. Here it would have to leave the base to do so.
 */
export function createLayeredLattice(rig: Rig, maxErrorMetres: number): Lattice {
  const lattice = createLattice(rig, maxErrorMetres);
  const steps = lattice.steps.map((own, bone) => {
    const { isRoot, reach } = lattice.shapes[bone]!;
    if (!isRoot) return own;
    const turn = (ROOT_TURN_SHARE * maxErrorMetres) / Math.min(reach, LONGEST_LEVER);
    const move = Math.min(own.move, ROOT_MOVE_SHARE * maxErrorMetres);
    return { move, swing: Math.min(own.swing, turn), twist: Math.min(own.twist, 2 * turn), scale: own.scale };
  });
  return { ...lattice, steps };
}

/** A sender's own copy of a lattice, whose origin is `base` for each bone that follows it in `mix`. Both may change. */
export function latticeOnBase(lattice: Lattice, base: Pose, mix: FrameMix): Lattice {
  const { rest, parents } = lattice.rig;
  const moved: BoneGrid[] = [];
  const shifted: BoneGrid[] = [];
  const shift = (grids: readonly BoneGrid[]): readonly BoneGrid[] => {
    for (let bone = 0; bone < grids.length; bone++) {
      const grid = (shifted[bone] = grids[bone]!);
      if (parents[bone]! < 0 || !followsBase(mix, bone)) continue;
      moveGrid(grid, rest, base, BONE_LENGTH * bone, (shifted[bone] = moved[bone] ??= copyGrid(grid)));
    }
    return shifted;
  };
  return { ...lattice, origin: base, shift };
}

/** Multiplies each column of the grid's basis by base × rest⁻¹, and puts its rest position at the base's. */
// oxfmt-ignore
function moveGrid(g: BoneGrid, rest: Pose, base: Pose, at: number, out: BoneGrid): void {
  const bx = base[at + 3]!, by = base[at + 4]!, bz = base[at + 5]!, bw = base[at + 6]!;
  const rx = -rest[at + 3]!, ry = -rest[at + 4]!, rz = -rest[at + 5]!, rw = rest[at + 6]!;
  const x = bw * rx + bx * rw + by * rz - bz * ry, y = bw * ry - bx * rz + by * rw + bz * rx;
  const z = bw * rz + bx * ry - by * rx + bz * rw, w = bw * rw - bx * rx - by * ry - bz * rz;
  const m = g.basis, turned = out.basis;
  for (let k = 0; k < 4; k++) {
    const mx = m[k]!, my = m[4 + k]!, mz = m[8 + k]!, mw = m[12 + k]!;
    turned[k] = w * mx + x * mw + y * mz - z * my;
    turned[4 + k] = w * my - x * mz + y * mw + z * mx;
    turned[8 + k] = w * mz + x * my - y * mx + z * mw;
    turned[12 + k] = w * mw - x * mx - y * my - z * mz;
  }
  out.restX = base[at]!; out.restY = base[at + 1]!; out.restZ = base[at + 2]!;
  out.moveStep = g.moveStep; out.swingStep = g.swingStep; out.twistStep = g.twistStep;
}
