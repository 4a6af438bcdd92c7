import { describe } from '../base/index.js';
import {
  checkName,
  checkPriority,
  type Declaration,
  extendFields,
  type Field,
  type Fields,
  fieldTerms,
  maxCellBits,
  structCoder,
  type Values,
} from '../schema/index.js';

/** The largest state of one entity. With its headers, it fits the smallest packet that a connection can have. */
const MAX_STATE_BYTES = 440;

/** How an entity type is sent. */
export interface EntityTypeOptions {
  /** Its weight when a tick cannot carry every change, from 0.001 to 1000. The default is 1. */
  readonly priority?: number;
}

/** A declared kind of entity, whose state is `T`. */
export interface EntityType<T = unknown> extends Declaration, Field<T>, Required<EntityTypeOptions> {
  /** Marks it as an entity type. */
  readonly kind: 'entity';
  /** The type that this one extends. */
  readonly base: EntityType | undefined;
}

/** An entity type as `defineEntity` returns it, which can be extended with more fields. */
export interface ExtendableEntityType<F extends Fields> extends EntityType<Values<F>> {
  /** The fields that it was declared with. */
  readonly fields: F;
  /** A new type with these fields after this one's. Its entities count as this type too, in `is` and `all`. */
  extend<More extends Fields>(name: string, fields: More, options?: EntityTypeOptions): ExtendableEntityType<F & More>;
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
