import type { BoneShape } from './bone-shape.js';
import type { BoneSteps } from './bone-steps.js';

/** What turns one bone's six integers into its position and rotation. */
export interface BoneGrid {
  /** The 4 × 4 basis matrix, row by row. V8 keeps a plain array's doubles side by side, and scatters those in fields. */
  basis: number[];
  restX: number;
  restY: number;
  restZ: number;
  moveStep: number;
  swingStep: number;
  twistStep: number;
}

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
    basis: [xx, xy, xz, xw, yx, yy, yz, yw, zx, zy, zz, zw, wx, wy, wz, ww],
    restX, restY, restZ, moveStep, swingStep, twistStep,
  };
}

/** Every field is named, because a spread would give the copy another shape, and slow the code that sees both. */
export function copyGrid({ basis, restX, restY, restZ, moveStep, swingStep, twistStep }: BoneGrid): BoneGrid {
  return { basis: basis.slice(), restX, restY, restZ, moveStep, swingStep, twistStep };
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
  const m = grid.basis;
  out[at] = (m[0]! * x + m[1]! * y + (m[2]! * z + m[3]! * w)) * unit;
  out[at + 1] = (m[4]! * x + m[5]! * y + (m[6]! * z + m[7]! * w)) * unit;
  out[at + 2] = (m[8]! * x + m[9]! * y + (m[10]! * z + m[11]! * w)) * unit;
  out[at + 3] = (m[12]! * x + m[13]! * y + (m[14]! * z + m[15]! * w)) * unit;
}
