import { BONE_LENGTH } from './pose-layout.js';
import type { Rig } from './rig.js';

/** Floats in an affine matrix: the x, y and z axes, then the origin. */
export const MATRIX_LENGTH = 12;

/**
 * Writes parent × translation × rotation × scale at `world[at]`, as three.js does, shear included. `parentAt` is the
 * parent's offset in `world`, or negative for none. `scaleAt` is negative for a scale of 1.
 */
function composeWorld(
  world: Float64Array,
  at: number,
  parentAt: number,
  pose: ArrayLike<number>,
  boneAt: number,
  scaleAt: number,
): void {
  const x = pose[boneAt + 3]!;
  const y = pose[boneAt + 4]!;
  const z = pose[boneAt + 5]!;
  const w = pose[boneAt + 6]!;
  const k = 2 / (x * x + y * y + z * z + w * w);
  const sx = scaleAt < 0 ? 1 : pose[scaleAt]!;
  const sy = scaleAt < 0 ? 1 : pose[scaleAt + 1]!;
  const sz = scaleAt < 0 ? 1 : pose[scaleAt + 2]!;
  world[at] = (1 - k * (y * y + z * z)) * sx;
  world[at + 1] = k * (x * y + w * z) * sx;
  world[at + 2] = k * (x * z - w * y) * sx;
  world[at + 3] = k * (x * y - w * z) * sy;
  world[at + 4] = (1 - k * (x * x + z * z)) * sy;
  world[at + 5] = k * (y * z + w * x) * sy;
  world[at + 6] = k * (x * z + w * y) * sz;
  world[at + 7] = k * (y * z - w * x) * sz;
  world[at + 8] = (1 - k * (x * x + y * y)) * sz;
  for (let i = 0; i < 3; i++) world[at + 9 + i] = pose[boneAt + i]!;
  if (parentAt < 0) return;
  for (let column = at; column < at + MATRIX_LENGTH; column += 3) {
    const a = world[column]!;
    const b = world[column + 1]!;
    const c = world[column + 2]!;
    for (let i = 0; i < 3; i++) {
      world[column + i] = world[parentAt + i]! * a + world[parentAt + 3 + i]! * b + world[parentAt + 6 + i]! * c;
    }
  }
  for (let i = 9; i < MATRIX_LENGTH; i++) world[at + i]! += world[parentAt + i]!;
}

/** Forward kinematics: every bone's world matrix, `MATRIX_LENGTH` floats each. */
export function worldMatrices(rig: Rig, pose: ArrayLike<number>, world: Float64Array): Float64Array {
  for (let bone = 0; bone < rig.boneCount; bone++) {
    const scaleAt = rig.scales ? rig.scaleOffset + 3 * bone : -1;
    composeWorld(world, MATRIX_LENGTH * bone, MATRIX_LENGTH * rig.parents[bone]!, pose, BONE_LENGTH * bone, scaleAt);
  }
  return world;
}

/**
 * Metres per unit of each bone's own space at rest: the product of the largest scale component of each bone on the
 * way to it. A bone that rests at scale zero counts as 1, and the product is kept between 1e-9 and 1e9.
 */
export function restScales(rig: Rig): Float64Array {
  const scales = new Float64Array(rig.boneCount).fill(1);
  for (let bone = 0; rig.scales && bone < rig.boneCount; bone++) {
    const at = rig.scaleOffset + 3 * bone;
    const own = Math.max(Math.abs(rig.rest[at]!), Math.abs(rig.rest[at + 1]!), Math.abs(rig.rest[at + 2]!)) || 1;
    const parent = rig.parents[bone]!;
    scales[bone] = Math.min(Math.max(own * (parent < 0 ? 1 : scales[parent]!), 1e-9), 1e9);
  }
  return scales;
}
