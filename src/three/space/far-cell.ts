// Far from the origin, float32 cannot hold a position to within `maxError`. An avatar there rides a cell.

import { type Matrix4, Vector3 } from 'three';
import { type CellAnchor, cellOf, type Parent, placeOf } from '../../room/index.js';

/** In multiples of `maxError`: a little less than the farthest that the codec takes a root from its parent. */
const REACH = 3_500_000;

const places = /* @__PURE__ */ new WeakMap<CellAnchor, Vector3>();
const point = /* @__PURE__ */ new Vector3();

/** From a cell's space to the room's. */
export function cellFrame(cell: CellAnchor, out: Matrix4): Matrix4 {
  if (!places.has(cell)) places.set(cell, new Vector3().fromArray(placeOf(cell)));
  return out.makeTranslation(places.get(cell)!);
}

/** Whether a place is too far from a parent's frame to be sent relative to it. NaN is not. */
export function isOutOfReach(place: Vector3, frame: Matrix4, maxError: number): boolean {
  return place.distanceTo(point.setFromMatrixPosition(frame)) > REACH * maxError;
}

/** The cell at a place, or the room's own space if it is beyond every cell. */
export function cellAt(place: Vector3): Parent {
  return cellOf(point.copy(place).round().toArray());
}
