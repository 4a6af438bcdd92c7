import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';

/** A position, a rotation and a scale. An `Object3D` is one. */
export interface Transform {
  readonly position: Vector3;
  readonly quaternion: Quaternion;
  readonly scale: Vector3;
}

export function createTransform(): Transform {
  return { position: new Vector3(), quaternion: new Quaternion(), scale: new Vector3(1, 1, 1) };
}

const ONE = /* @__PURE__ */ new Vector3(1, 1, 1);
const IDENTITY = /* @__PURE__ */ new Matrix4();
const matrix = /* @__PURE__ */ new Matrix4();
const parentMatrix = /* @__PURE__ */ new Matrix4();
const scratch = /* @__PURE__ */ createTransform();

/** A node's world matrix as the next render will have it. `matrixWorld` is a frame old when the game calls us. */
export function worldMatrix(node: Object3D | null | undefined, out: Matrix4): Matrix4 {
  out.identity();
  for (; node; node = node.parent) {
    if (node.matrixAutoUpdate) node.updateMatrix();
    out.premultiply(node.matrix);
  }
  return out;
}

/** A node's world position and rotation. Its scale is left out, so that metres relative to it stay metres. */
export function rigidFrame(node: Object3D | undefined, out: Matrix4): Matrix4 {
  worldMatrix(node, out).decompose(scratch.position, scratch.quaternion, scratch.scale);
  return out.compose(scratch.position, scratch.quaternion.normalize(), ONE);
}

/** A node's transform relative to its parent. The result is only valid until the next call here. */
export function localTransform(node: Object3D): Transform {
  if (node.matrixAutoUpdate) {
    if (!node.pivot) return node;
    node.updateMatrix();
  }
  node.matrix.decompose(scratch.position, scratch.quaternion, scratch.scale);
  // A flattened matrix has no rotation to find, and three's versions differ in what they make of one.
  if (node.matrix.determinant() === 0) {
    scratch.quaternion.copy(node.quaternion);
    scratch.scale.setFromMatrixScale(node.matrix);
  }
  return scratch;
}

/** `out` = `space` × `transform`. The scale is multiplied in last, so that a zero there does not lose the rotation. */
export function transformBy(space: Matrix4, transform: Transform, out: Transform): Transform {
  const { x, y, z } = transform.scale;
  matrix.compose(transform.position, transform.quaternion, ONE).premultiply(space);
  matrix.decompose(out.position, out.quaternion, out.scale);
  out.scale.set(out.scale.x * x, out.scale.y * y, out.scale.z * z);
  out.quaternion.normalize();
  return out;
}

/**
 * How far to blend two rotations whose quaternions have this dot product. Over 160° in one step is a tracker's glitch
 * or an about-face, with no telling which way round it went, so nothing is shown in between.
 */
export function turnAmount(dot: number, amount: number): number {
  return Math.abs(dot) > 0.17 ? amount : amount < 0.5 ? 0 : 1;
}

/** Whether a transform fits float32 and has a rotation. */
export function isUsable({ position: p, quaternion: q, scale: s }: Transform): boolean {
  const turn = q.lengthSq();
  return turn > 1e-12 && turn + p.lengthSq() + s.lengthSq() < 1e60;
}

/** Moves a node so that it has this world transform, whatever its parents do. */
export function setWorldTransform(node: Object3D, world: Transform): void {
  worldMatrix(node.parent, parentMatrix);
  const local = parentMatrix.equals(IDENTITY) ? world : transformBy(parentMatrix.invert(), world, scratch);
  if (!isUsable(local)) return;
  node.position.copy(local.position);
  if (!node.quaternion.equals(local.quaternion)) node.quaternion.copy(local.quaternion);
  node.scale.copy(local.scale);
  if (node.pivot) {
    node.updateMatrix();
    node.position.multiplyScalar(2).sub(scratch.position.setFromMatrixPosition(node.matrix));
  }
  if (!node.matrixAutoUpdate) node.updateMatrix();
}
