// Far from the origin, float32 cannot hold a position to within `maxError`. An avatar there rides a cell: an anchor
// that every screen has, because its id says where it is.

import { Matrix4, Object3D, Vector3 } from 'three';
import type { Parent } from '../room/index.js';
import { rigidFrame, worldMatrix } from './transforms.js';

/** In multiples of `maxError`: a little less than the farthest that the codec takes a root from its parent. */
const REACH = 3_500_000;
const CELL_ID = /^@cell( -?\d{1,12}){3}$/;

/** An anchor whose id is its place, in whole metres. */
export interface Cell {
  readonly anchor: `@cell ${string}`;
}

const nodes = /* @__PURE__ */ new WeakMap<object, Object3D>();
const matrix = /* @__PURE__ */ new Matrix4();
const point = /* @__PURE__ */ new Vector3();

/** Whether a parent is a cell. */
export function isCell(parent: Parent): parent is Cell {
  return parent !== null && 'anchor' in parent && CELL_ID.test(parent.anchor);
}

/** A node that lies at a cell. Its `position` is the cell's, from `origin`. */
export function cellNode(cell: Cell, origin: Object3D | undefined): Object3D {
  let node = nodes.get(cell);
  if (!node) {
    nodes.set(cell, (node = new Object3D()));
    node.position.fromArray(cell.anchor.split(' ').map(Number), 1);
    node.matrixAutoUpdate = false;
  }
  node.matrix.makeTranslation(node.position).premultiply(rigidFrame(origin, matrix));
  return node;
}

/** The parent for an object that rides nothing: `last` if that is a cell in reach, the world, or a new cell. */
export function cellFor(object: Object3D, origin: Object3D | undefined, maxError: number, last: Parent): Parent {
  point.setFromMatrixPosition(worldMatrix(object, matrix));
  if (origin) point.applyMatrix4(rigidFrame(origin, matrix).invert());
  // A position that is NaN is being held, so it must keep its cell.
  if (isCell(last) && !(point.distanceTo(cellNode(last, origin).position) > REACH * maxError)) return last;
  if (!(point.length() > REACH * maxError)) return null;
  const cell = { anchor: `@cell ${point.round().toArray().join(' ')}` };
  return isCell(cell) ? cell : null;
}
