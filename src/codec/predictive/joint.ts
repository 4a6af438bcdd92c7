import type { BoneShape } from './bone-shape.js';

/** Shares of `maxError` by which an origin may miss and still keep its last move. */
const KEPT_MOVE_SHARE = 0.8;
const KEPT_ROOT_MOVE_SHARE = 0.5;

/** One bone as an encoder sees it while it fits a pose. Lengths are in metres. */
export class Joint {
  /** The true origin minus the shown one, in the true bone's space. */
  missX = 0;
  missY = 0;
  missZ = 0;
  /** The quaternion from the true bone's space to the shown one's. */
  turnX = 0;
  turnY = 0;
  turnZ = 0;
  turnW = 1;

  /** In a scaled pose: metres per unit of the true and of the shown space, and its size relative to rest. */
  unit = 1;
  shownUnit = 1;
  growth = 1;
  /** In a scaled pose: a bit for each axis whose scale is negative. */
  mirrored = 0;

  /** From the bone to its main child. */
  readonly tipX: number = 0;
  readonly tipY: number = 0;
  readonly tipZ: number = 0;
  readonly widthSquared: number = 0;
  readonly radius: number = 0;
  /** How far it turns towards where its main child should be, per unit of tip × miss. */
  readonly lean: number = 0;
  readonly keptMissSquared: number = 0;
  readonly hasLength: boolean = false;
  readonly parent: Joint = this;

  /** With no arguments it is the world, which is never off. */
  constructor(parent?: Joint, shape?: BoneShape, maxErrorMetres = 0) {
    if (!parent || !shape) return;
    const { axis, length, width, radius, isRoot } = shape;
    this.parent = parent;
    this.hasLength = length > 0;
    this.tipX = axis[0] * length;
    this.tipY = axis[1] * length;
    this.tipZ = axis[2] * length;
    this.widthSquared = width * width;
    this.radius = radius;
    // Leaning trades error at the tip for error at the radius, so a short or a bulky bone leans less.
    this.lean = isRoot || length < 0.02 ? 0 : 0.4 / (length * length + radius * radius + 0.0036);
    this.keptMissSquared = ((isRoot ? KEPT_ROOT_MOVE_SHARE : KEPT_MOVE_SHARE) * maxErrorMetres) ** 2;
  }
}
