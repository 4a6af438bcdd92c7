import { checkInteger, describe } from '../base/index.js';
import { type CellValue, listCell, maxCellBits } from './cell.js';
import { MAX_LENGTH } from './discrete-fields.js';
import { BadValue, coderOf, type Field, type FieldCoder, type Fields, quantisePart, type Values } from './field.js';

type Members = Record<string, unknown>;

/** The coder of an object with the given fields. `name` is the argument's name in errors. */
export function structCoder<F extends Fields>(name: string, fields: F): FieldCoder<Values<F>> {
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
    throw new TypeError(`${name} must be an object of fields, got ${describe(fields)}`);
  }
  // Every object inherits names such as `constructor`, so a field of that name would never read as undefined.
  const inherited = Object.keys(fields).find((key) => key in Object.prototype);
  if (inherited) throw new RangeError(`${name} cannot have a field named ${inherited}`);
  const members = Object.entries(fields).map(([key, member]) => [key, coderOf(`${name}.${key}`, member)] as const);
  const blending = members.filter(([, member]) => member.blend);
  const coder: FieldCoder<Members> = {
    type: `{ ${members.map(([key, member]) => `${key}: ${member.type}`).join(', ')} }`,
    cells: members.flatMap(([, member]) => member.cells),
    members,
    quantise(value, out) {
      if (typeof value !== 'object' || value === null) throw new BadValue('an object', value);
      for (const [key, member] of members) quantisePart(member, key, (value as Members)[key], out);
    },
    restore(cursor) {
      const value: Members = {};
      for (const [key, member] of members) value[key] = member.restore(cursor);
      return value;
    },
  };
  if (blending.length > 0) {
    coder.blend = (from, to, share) => {
      const value = { ...from };
      for (const [key, member] of blending) value[key] = member.blend!(from[key], to[key], share);
      return value;
    };
  }
  return coder as FieldCoder<Values<F>>;
}

/** An object with fields of its own. */
export function struct<F extends Fields>(fields: F): Field<Values<F>> {
  return structCoder('fields', fields);
}

/** `{ x, y }`, each a `component`. A three.js `Vector2` is one. */
export function vector2(component: Field<number>): Field<{ x: number; y: number }> {
  return struct({ x: coderOf('component', component), y: component });
}

/** `{ x, y, z }`, each a `component`. A three.js `Vector3` is one. */
export function vector3(component: Field<number>): Field<{ x: number; y: number; z: number }> {
  return struct({ x: coderOf('component', component), y: component, z: component });
}

/** Up to `maxLength` items. Items are interpolated while the length stays the same. */
export function array<T>(item: Field<T>, maxLength: number): Field<T[]> {
  const inner = coderOf('item', item);
  // Otherwise a few bytes could claim millions of items.
  if (maxCellBits(inner.cells, false) === 0) throw new RangeError('item must have more than one possible value');
  checkInteger('maxLength', maxLength, 1, MAX_LENGTH);
  const expected = `an array of at most ${maxLength} items`;
  const coder: FieldCoder<T[]> = {
    type: `array(${inner.type}, ${maxLength})`,
    cells: [listCell(inner.cells, maxLength)],
    quantise(value, out) {
      if (!Array.isArray(value)) throw new BadValue(expected, value);
      if (value.length > maxLength) throw new BadValue(expected, value, `${value.length} items`);
      const values: CellValue[] = [];
      for (let i = 0; i < value.length; i++) quantisePart(inner, i, value[i], values);
      out.push(values);
    },
    restore(cursor) {
      const items: T[] = [];
      const within = { values: cursor.values[cursor.at++] as CellValue[], at: 0 };
      while (within.at < within.values.length) items.push(inner.restore(within));
      return items;
    },
  };
  if (inner.blend) {
    coder.blend = (from, to, share) =>
      from.length === to.length ? from.map((start, i) => inner.blend!(start, to[i]!, share)) : from;
  }
  return coder;
}

/** An `item` or `undefined`, for one more bit. */
export function optional<T>(item: Field<T>): Field<T | undefined> {
  const inner = coderOf('item', item);
  if (inner.cells.length === 0) throw new RangeError('item must have at least one field');
  const coder: FieldCoder<T | undefined> = {
    type: `optional(${inner.type})`,
    cells: [listCell(inner.cells, 1)],
    quantise(value, out) {
      const values: CellValue[] = [];
      if (value !== undefined) inner.quantise(value, values);
      out.push(values);
    },
    restore(cursor) {
      const values = cursor.values[cursor.at++] as CellValue[];
      return values.length > 0 ? inner.restore({ values, at: 0 }) : undefined;
    },
  };
  if (inner.blend) {
    coder.blend = (from, to, share) => (from === undefined || to === undefined ? from : inner.blend!(from, to, share));
  }
  return coder;
}

/** An `item` that entity views never interpolate: it holds each value until the next is due. */
export function stepped<T>(item: Field<T>): Field<T> {
  const coder: FieldCoder<T> = { ...coderOf('item', item), blend: undefined };
  return coder;
}
