import { BONE_LENGTH, type Pose, type Rig } from '../../pose/index.js';
import type { BoneGrid } from '../predictive/bone-grid.js';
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

type MovedGrid = { -readonly [Key in keyof BoneGrid]: number };

/** A sender's own copy of a lattice, whose origin is `base` for each bone that follows it in `mix`. Both may change. */
export function latticeOnBase(lattice: Lattice, base: Pose, mix: FrameMix): Lattice {
  const { rest, parents } = lattice.rig;
  const moved: MovedGrid[] = [];
  const shifted: BoneGrid[] = [];
  const shift = (grids: readonly BoneGrid[]): readonly BoneGrid[] => {
    for (let bone = 0; bone < grids.length; bone++) {
      const grid = (shifted[bone] = grids[bone]!);
      if (parents[bone]! < 0 || !followsBase(mix, bone)) continue;
      moveGrid(grid, rest, base, BONE_LENGTH * bone, (shifted[bone] = moved[bone] ??= { ...grid }));
    }
    return shifted;
  };
  return { ...lattice, origin: base, shift };
}

/** Multiplies each column of the grid's basis by base × rest⁻¹, and puts its rest position at the base's. */
// oxfmt-ignore
function moveGrid(g: BoneGrid, rest: Pose, base: Pose, at: number, out: MovedGrid): void {
  const bx = base[at + 3]!, by = base[at + 4]!, bz = base[at + 5]!, bw = base[at + 6]!;
  const rx = -rest[at + 3]!, ry = -rest[at + 4]!, rz = -rest[at + 5]!, rw = rest[at + 6]!;
  const x = bw * rx + bx * rw + by * rz - bz * ry, y = bw * ry - bx * rz + by * rw + bz * rx;
  const z = bw * rz + bx * ry - by * rx + bz * rw, w = bw * rw - bx * rx - by * ry - bz * rz;
  out.xx = w * g.xx + x * g.wx + y * g.zx - z * g.yx; out.xy = w * g.xy + x * g.wy + y * g.zy - z * g.yy;
  out.xz = w * g.xz + x * g.wz + y * g.zz - z * g.yz; out.xw = w * g.xw + x * g.ww + y * g.zw - z * g.yw;
  out.yx = w * g.yx - x * g.zx + y * g.wx + z * g.xx; out.yy = w * g.yy - x * g.zy + y * g.wy + z * g.xy;
  out.yz = w * g.yz - x * g.zz + y * g.wz + z * g.xz; out.yw = w * g.yw - x * g.zw + y * g.ww + z * g.xw;
  out.zx = w * g.zx + x * g.yx - y * g.xx + z * g.wx; out.zy = w * g.zy + x * g.yy - y * g.xy + z * g.wy;
  out.zz = w * g.zz + x * g.yz - y * g.xz + z * g.wz; out.zw = w * g.zw + x * g.yw - y * g.xw + z * g.ww;
  out.wx = w * g.wx - x * g.xx - y * g.yx - z * g.zx; out.wy = w * g.wy - x * g.xy - y * g.yy - z * g.zy;
  out.wz = w * g.wz - x * g.xz - y * g.yz - z * g.zz; out.ww = w * g.ww - x * g.xw - y * g.yw - z * g.zw;
  out.restX = base[at]!; out.restY = base[at + 1]!; out.restZ = base[at + 2]!;
  out.moveStep = g.moveStep; out.swingStep = g.swingStep; out.twistStep = g.twistStep;
}
