// Far from the origin, float32 cannot hold a position to within `maxError`. An avatar there rides a cell.

import { Matrix4, Object3D, Vector3 } from 'three';
import { type Cell, cellOf, type Parent, placeOf } from '../room/index.js';
import { rigidFrame, worldMatrix } from './transforms.js';

/** In multiples of `maxError`: a little less than the farthest that the codec takes a root from its parent. */
const REACH = 3_500_000;

const nodes = /* @__PURE__ */ new WeakMap<object, Object3D>();
const matrix = /* @__PURE__ */ new Matrix4();
const point = /* @__PURE__ */ new Vector3();
const other = /* @__PURE__ */ new Vector3();

/** A node that lies at a cell, which is measured from `origin`. */
export function cellNode(cell: Cell, origin: Object3D | undefined): Object3D {
  let node = nodes.get(cell);
  if (!node) {
    nodes.set(cell, (node = new Object3D()));
    node.position.fromArray(placeOf(cell));
    node.matrixWorldAutoUpdate = false;
  }
  node.matrixWorld.makeTranslation(node.position).premultiply(rigidFrame(origin, matrix));
  return node;
}

/** Whether `object` is too far from `node`, or the world's origin, to be sent relative to it. NaN is not. */
export function isOutOfReach(object: Object3D, node: Object3D | null, maxError: number): boolean {
  point.setFromMatrixPosition(worldMatrix(object, matrix));
  return point.distanceTo(other.setFromMatrixPosition(worldMatrix(node, matrix))) > REACH * maxError;
}

/** The cell at `object`, or the world if it is beyond every cell. */
export function cellAt(object: Object3D, origin: Object3D | undefined): Parent {
  point.setFromMatrixPosition(worldMatrix(object, matrix)).applyMatrix4(rigidFrame(origin, matrix).invert());
  return cellOf(point.round().toArray());
}
