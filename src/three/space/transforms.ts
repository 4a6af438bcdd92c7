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

export function copyTransform(from: Transform, to: Transform): void {
  to.position.copy(from.position);
  to.quaternion.copy(from.quaternion);
  to.scale.copy(from.scale);
}

const SHEAR_COSINE = 0.01;

const ONE = /* @__PURE__ */ new Vector3(1, 1, 1);
const NO_TURN = /* @__PURE__ */ new Quaternion();
const IDENTITY = /* @__PURE__ */ new Matrix4();
const matrix = /* @__PURE__ */ new Matrix4();
const axisX = /* @__PURE__ */ new Vector3();
const axisY = /* @__PURE__ */ new Vector3();
const axisZ = /* @__PURE__ */ new Vector3();
const scratch = /* @__PURE__ */ createTransform();

/**
 * A node's world matrix as the next render will have it. `matrixWorld` is a frame old when the game calls us, unless
 * the game writes it itself. `scales` gives some nodes another scale than the one that they have.
 */
export function worldMatrix(
  node: Object3D | null | undefined,
  out: Matrix4,
  scales?: ReadonlyMap<Object3D, Vector3>,
): Matrix4 {
  out.identity();
  for (; node; node = node.parent) {
    if (!node.matrixWorldAutoUpdate) return out.premultiply(node.matrixWorld);
    if (node.matrixAutoUpdate) node.updateMatrix();
    const scale = scales?.get(node);
    const local = scale && localTransform(node);
    out.premultiply(local ? matrix.compose(local.position, local.quaternion, scale) : node.matrix);
  }
  return out;
}

/**
 * Splits a matrix into `out`. A matrix with a scale of zero has no rotation to find, and three's versions differ in
 * what they make of it, so its rotation is taken to be `turn`.
 */
export function decompose(source: Matrix4, turn: Quaternion, out: Transform): Transform {
  if (source.determinant() === 0) {
    out.position.setFromMatrixPosition(source);
    out.quaternion.copy(turn);
    out.scale.setFromMatrixScale(source);
  } else source.decompose(out.position, out.quaternion, out.scale);
  out.quaternion.normalize();
  return out;
}

/** Leaves a matrix with only its position and rotation. */
export function removeScale(frame: Matrix4): Matrix4 {
  const { position, quaternion } = decompose(frame, NO_TURN, scratch);
  return frame.compose(position, quaternion, ONE);
}

/** A node's transform relative to its parent. The result is only valid until the next call here. */
export function localTransform(node: Object3D): Transform {
  let local = node.matrix;
  if (!node.matrixWorldAutoUpdate) local = worldMatrix(node.parent, matrix).invert().multiply(node.matrixWorld);
  else if (node.matrixAutoUpdate) {
    if (!node.pivot) return node;
    node.updateMatrix();
  }
  return decompose(local, node.quaternion, scratch);
}

/** `out` = `space` × `transform`. The scale is multiplied in last, so that a zero there does not lose the rotation. */
export function transformBy(space: Matrix4, { position, quaternion, scale }: Transform, out: Transform): Transform {
  const { x, y, z } = scale;
  decompose(matrix.compose(position, quaternion, ONE).premultiply(space), quaternion, out);
  out.scale.set(out.scale.x * x, out.scale.y * y, out.scale.z * z);
  return out;
}

/** Whether a transform fits float32 and has a rotation. */
export function isUsable({ position: p, quaternion: q, scale: s }: Transform): boolean {
  const turn = q.lengthSq();
  return turn > 1e-12 && turn + p.lengthSq() + s.lengthSq() < 1e60;
}

/** Whether a matrix's axes are more than half a degree from right angles, so that no `Transform` can describe it. */
export function isSheared(source: Matrix4): boolean {
  source.extractBasis(axisX, axisY, axisZ);
  return isSkew(axisX, axisY) || isSkew(axisY, axisZ) || isSkew(axisZ, axisX);
}

const isSkew = (a: Vector3, b: Vector3): boolean => Math.abs(a.dot(b)) > SHEAR_COSINE * a.length() * b.length();

/**
 * Moves a node to `place`. `parent` is the matrix of its parent in the same space, and is overwritten. Under a parent
 * that is scaled to nothing, the node stays as it is.
 */
export function placeUnder(parent: Matrix4, node: Object3D, place: Transform, keepsScale: boolean): void {
  if (parent.determinant() === 0) return;
  const local = parent.equals(IDENTITY) ? place : transformBy(parent.invert(), place, scratch);
  if (keepsScale) local.scale.copy(node.scale);
  if (isUsable(local)) setLocalTransform(node, local);
}

/** The inverse of `localTransform`. */
export function setLocalTransform(node: Object3D, local: Transform): void {
  node.position.copy(local.position);
  if (!node.quaternion.equals(local.quaternion)) node.quaternion.copy(local.quaternion);
  node.scale.copy(local.scale);
  if (node.pivot) {
    node.updateMatrix();
    node.position.multiplyScalar(2).sub(scratch.position.setFromMatrixPosition(node.matrix));
  }
  if (!node.matrixAutoUpdate) node.updateMatrix();
}
