import type { BoneShape } from './bone-shape.js';
import type { BoneSteps } from './bone-steps.js';

type Axis = 'x' | 'y' | 'z' | 'w';

/**
 * What turns one bone's six integers into its position and rotation. `xy` is the basis matrix's entry in row x and
 * column y. These are fields, not a typed array, because the hot loops then need no index and no bounds check.
 */
export type BoneGrid = Readonly<
  Record<`${Axis}${Axis}` | 'restX' | 'restY' | 'restZ' | 'moveStep' | 'swingStep' | 'twistStep', number>
>;

/** `factor` shrinks the steps. A root may be far out, so the step of its move shrinks only eightfold. */
export function createBoneGrid(
  { basis, rest, isRoot, parentUnit }: BoneShape,
  steps: BoneSteps,
  factor: number,
): BoneGrid {
  const [[xx, yx, zx, wx], [xy, yy, zy, wy], [xz, yz, zz, wz], [xw, yw, zw, ww]] = basis;
  const [restX, restY, restZ] = rest;
  const moveStep = (steps.move / parentUnit) * (isRoot ? Math.max(factor, 0.125) : factor);
  // A rotation by an angle has the parameter tan(angle / 4), so the parameter's step is a quarter of the angle's.
  const swingStep = (steps.swing / 4) * factor;
  const twistStep = (steps.twist / 4) * factor;
  // oxfmt-ignore
  return {
    xx, xy, xz, xw, yx, yy, yz, yw, zx, zy, zz, zw, wx, wy, wz, ww,
    restX, restY, restZ, moveStep, swingStep, twistStep,
  };
}

/**
 * rotation = basis × swing × twist, where the parameters a, b and c, each an integer times its step, give
 * swing = (2a, 2b, 0, 1 - a² - b²) / (1 + a² + b²) and twist = (0, 0, 2c, 1 - c²) / (1 + c²).
 */
export function restoreRotation(
  grid: BoneGrid,
  swingA: number,
  swingB: number,
  twist: number,
  out: Float32Array,
  at: number,
): void {
  const a = swingA * grid.swingStep;
  const b = swingB * grid.swingStep;
  const c = twist * grid.twistStep;
  const swing = a * a + b * b;
  const unit = 1 / ((1 + swing) * (1 + c * c));
  const sine = 2 * c;
  const cosine = 1 - c * c;
  const x = 2 * (a * cosine + b * sine);
  const y = 2 * (b * cosine - a * sine);
  const z = (1 - swing) * sine;
  const w = (1 - swing) * cosine;
  out[at] = (grid.xx * x + grid.xy * y + (grid.xz * z + grid.xw * w)) * unit;
  out[at + 1] = (grid.yx * x + grid.yy * y + (grid.yz * z + grid.yw * w)) * unit;
  out[at + 2] = (grid.zx * x + grid.zy * y + (grid.zz * z + grid.zw * w)) * unit;
  out[at + 3] = (grid.wx * x + grid.wy * y + (grid.wz * z + grid.ww * w)) * unit;
}
