import { checkInteger, describe } from '../base/index.js';
import {
  type Catalogue,
  type Cell,
  codeCell,
  coderOf,
  createCatalogue,
  type FieldCoder,
  maxCellBits,
} from '../schema/index.js';
import type { EntityType } from './entity-type.js';

/** Teleports are counted modulo this, so that one still shows when the snapshot that carried it is lost. */
export const TELEPORT_CYCLE = 16;

/** What both ends of a stream of snapshots are given. */
export interface WorldOptions {
  /** Every entity type in use, in any order. Both ends must list the same. */
  readonly types: readonly EntityType[];
  /** How many entities can exist at once: 16,384 by default, and at most 2^20. No replica may allow fewer than its authority. */
  readonly maxEntities?: number;
}

/** An entity type as snapshots carry it. */
export interface Layout {
  readonly type: EntityType;
  readonly index: number;
  readonly coder: FieldCoder;
  /** The state's cells, and last the count of teleports. */
  readonly cells: readonly Cell[];
  readonly maxBits: number;
}

/** The checked form of `WorldOptions`. */
export interface WorldSchema {
  readonly catalogue: Catalogue<EntityType>;
  readonly layouts: readonly Layout[];
  /** Holds an index into `layouts`. */
  readonly typeCell: Cell;
  readonly maxEntities: number;
}

/** Checks the options that both ends share. */
export function resolveWorld(options: WorldOptions): WorldSchema {
  const catalogue = createCatalogue(options?.types, 'types');
  const layouts = catalogue.declarations.map((type, index): Layout => {
    if (type.kind !== 'entity')
      throw new TypeError(`types must hold entity types, and ${describe(type.name)} is not one`);
    const coder = coderOf('type', type);
    const cells = [...coder.cells, codeCell(TELEPORT_CYCLE - 1)];
    return { type, index, coder, cells, maxBits: maxCellBits(cells, false) };
  });
  return {
    catalogue,
    layouts,
    typeCell: codeCell(Math.max(0, layouts.length - 1), (index) => index < layouts.length),
    maxEntities: checkInteger('maxEntities', options.maxEntities ?? 16_384, 1, 2 ** 20),
  };
}
