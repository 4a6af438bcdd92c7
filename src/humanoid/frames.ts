import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import { createTransform, localTransform, type Transform } from '../three/index.js';
import { lineage } from './lineage.js';

export const X = new Vector3(1, 0, 0);
export const Y = new Vector3(0, 1, 0);
export const Z = new Vector3(0, 0, 1);

export const placeOf = (matrix: Matrix4): Vector3 => new Vector3().setFromMatrixPosition(matrix);

export const leastTurn = (from: Vector3, to: Vector3): Quaternion => new Quaternion().setFromUnitVectors(from, to);

export function transformOf(matrix: Matrix4): Transform {
  const transform = createTransform();
  matrix.decompose(transform.position, transform.quaternion, transform.scale);
  return transform;
}

export const turnOf = (matrix: Matrix4): Quaternion => transformOf(matrix).quaternion.normalize();

/** A node's local matrix, with the size of 1 if a game has shrunk it out of sight. */
export function solidMatrix(node: Object3D): Matrix4 {
  const { position, quaternion, scale } = localTransform(node);
  const isGone = !(Math.abs(scale.x * scale.y * scale.z) > 1e-15);
  return new Matrix4().compose(position, quaternion.clone().normalize(), isGone ? new Vector3(1, 1, 1) : scale);
}

/** A node's matrix in the space of `root`, as it is now. */
export function matrixIn(root: Object3D, node: Object3D): Matrix4 {
  return lineage(node, root).reduce((matrix, each) => matrix.premultiply(solidMatrix(each)), new Matrix4());
}

/** The frame whose +Y is `up`, and whose +X is as near to `left` as that allows. */
export function frameOf(up: Vector3, left: Vector3): Quaternion {
  const y = up.clone().normalize();
  const x = left.clone().projectOnPlane(y).normalize();
  return new Quaternion().setFromRotationMatrix(new Matrix4().makeBasis(x, y, x.clone().cross(y))).normalize();
}

/** The one of the six axis directions that is nearest to `direction`. */
export function nearestAxis(direction: Vector3): Vector3 {
  const sizes = direction.toArray().map(Math.abs);
  const axis = sizes.indexOf(Math.max(...sizes));
  return new Vector3().setComponent(Math.max(axis, 0), direction.getComponent(Math.max(axis, 0)) < 0 ? -1 : 1);
}

/** `direction`, or an axis if one is within `radians` of it. */
export function snapped(direction: Vector3, radians: number): Vector3 {
  const axis = nearestAxis(direction);
  return axis.angleTo(direction) < radians ? axis : direction.clone().normalize();
}

/** The nearest of the 24 frames whose axes lie along those of the space that it is in. */
export function squared(frame: Quaternion): Quaternion {
  const up = Y.clone().applyQuaternion(frame);
  const axis = nearestAxis(up);
  const left = X.clone().applyQuaternion(frame).applyQuaternion(leastTurn(up, axis));
  return frameOf(axis, nearestAxis(left));
}
