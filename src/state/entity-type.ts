import { checkInteger, describe } from '../base/index.js';
import {
  type Catalogue,
  type Cell,
  checkName,
  checkPriority,
  codeCell,
  coderOf,
  createCatalogue,
  type Declaration,
  extendFields,
  type Field,
  type FieldCoder,
  type Fields,
  fieldTerms,
  maxCellBits,
  structCoder,
  type Values,
} from '../schema/index.js';

/** The largest state of one entity. With its headers, it fits the smallest packet that a connection can have. */
export const MAX_STATE_BYTES = 440;
/** Teleports are counted modulo this, so that one still shows when the snapshot that carried it is lost. */
export const TELEPORT_CYCLE = 16;

/** How an entity type is sent. */
export interface EntityTypeOptions {
  /** Its weight when a tick cannot carry every change, from 0.001 to 1000. The default is 1. */
  readonly priority?: number;
}

/** A declared kind of entity, whose state is `T`. */
export interface EntityType<T = unknown> extends Declaration, Field<T>, Required<EntityTypeOptions> {
  readonly kind: 'entity';
  /** The type that this one extends. */
  readonly base: EntityType | undefined;
}

/** An entity type that still knows its fields. */
export interface ExtendableEntityType<F extends Fields> extends EntityType<Values<F>> {
  readonly fields: F;
  /** A new type with these fields after this one's. Its entities count as this type too, in `is` and `all`. */
  extend<More extends Fields>(name: string, fields: More, options?: EntityTypeOptions): ExtendableEntityType<F & More>;
}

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

function declareEntity<F extends Fields>(
  name: string,
  fields: F,
  priority: number | undefined,
  base: EntityType | undefined,
): ExtendableEntityType<F> {
  const coder = structCoder(checkName(name), fields);
  const maxBytes = Math.ceil(maxCellBits(coder.cells, false) / 8);
  if (maxBytes > MAX_STATE_BYTES) {
    throw new RangeError(
      `the fields of ${describe(name)} can take ${maxBytes} bytes, and an entity may take ${MAX_STATE_BYTES}; send bulky data as a message`,
    );
  }
  const type: ExtendableEntityType<F> = {
    ...coder,
    kind: 'entity',
    name,
    terms: fieldTerms('field ', coder),
    priority: checkPriority(priority),
    base,
    fields,
    extend: (newName, more, options = {}) =>
      declareEntity(newName, extendFields(name, fields, more), options.priority ?? priority, type),
  };
  return type;
}

/** Declares a kind of entity. Its snapshots, its interpolation and its TypeScript type follow from `fields`. */
export function defineEntity<F extends Fields>(
  name: string,
  fields: F,
  options: EntityTypeOptions = {},
): ExtendableEntityType<F> {
  return declareEntity(name, fields, options.priority, undefined);
}

/** Whether `type` is `wanted`, or extends it. */
export function isOfType(type: EntityType | undefined, wanted: EntityType): boolean {
  return type !== undefined && (type === wanted || isOfType(type.base, wanted));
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
