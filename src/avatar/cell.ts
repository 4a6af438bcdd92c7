import type { Parent } from './room.js';

const CELL_ID = /^@cell( -?\d{1,12}){3}$/;

/** An anchor that every screen and every host has, because its id is its place, in whole metres. */
export interface CellAnchor {
  readonly anchor: `@cell ${string}`;
}

export function isCell(parent: Parent): parent is CellAnchor {
  return parent !== null && 'anchor' in parent && CELL_ID.test(parent.anchor);
}

/** The cell at whole x, y and z, or the world if they are beyond every cell. */
export function cellOf(place: readonly number[]): Parent {
  const cell = { anchor: `@cell ${place.join(' ')}` };
  return isCell(cell) ? cell : null;
}

/** x, y and z. */
export function placeOf(cell: CellAnchor): number[] {
  return cell.anchor.split(' ').slice(1).map(Number);
}
