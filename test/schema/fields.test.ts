import fc from 'fast-check';
import { Quaternion, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { coderOf, defineMessage, type Field, field, maxCellBits } from '../../src/schema/index.js';

const single = <T>(value: Field<T>) => defineMessage('probe', { value });
const bitsOf = (value: Field) => maxCellBits(coderOf('value', value).cells, false);

function roundTrip<T>(declared: Field<T>, value: T): T {
  const message = single(declared);
  const bytes = message.encode({ value } as never);
  expect(bytes.length).toBeLessThanOrEqual(message.maxBytes);
  const result = message.decode(bytes);
  if (!result.ok) throw new Error('refused its own bytes');
  return (result.value as { value: T }).value;
}

describe('sizes', () => {
  it.each([
    [field.boolean(), 1],
    [field.integer(0, 31), 5],
    [field.integer(0, 32), 6],
    [field.integer(1000, 1003), 2],
    [field.integer(7, 7), 0],
    [field.integer(0, 2 ** 32), 33],
    [field.float(-1, 1, 0.001), 11],
    [field.float16(), 16],
    [field.float32(), 32],
    [field.float64(), 64],
    [field.angle(9), 9],
    [field.vector3(field.float16()), 48],
    [field.quaternion(), 32],
    [field.enum(['a', 'b', 'c']), 2],
    [field.string(31), 5 + 31 * 8],
    [field.array(field.boolean(), 7), 3 + 7],
    [field.optional(field.integer(0, 3)), 3],
  ])('$0.type takes at most $1 bits', (declared, bits) => expect(bitsOf(declared)).toBe(bits));

  it('spends one bit on an absent optional, and only the length on an empty string', () => {
    const message = defineMessage('m', { a: field.optional(field.float64()), b: field.string(127) });
    expect(message.encode({ b: '' })).toHaveLength(1);
  });
});

describe('values', () => {
  it('keeps every integer of any range', () => {
    const bound = fc.integer({ min: -(2 ** 52) + 1, max: 2 ** 52 - 1 });
    fc.assert(
      fc.property(fc.tuple(bound, bound, bound), (three) => {
        const [min, value, max] = three.sort((a, b) => a - b);
        for (const each of [min, value, max]) expect(roundTrip(field.integer(min, max), each)).toBe(each);
      }),
    );
  });

  it('keeps a float within half its precision and within its range', () => {
    const bound = fc.double({ min: -5000, max: 5000, noNaN: true });
    const precisions = fc.constantFrom(1e-6, 0.001, 0.3, 1, 7);
    fc.assert(
      fc.property(fc.tuple(bound, bound, bound), precisions, (three, precision) => {
        const [min, value, max] = three.sort((a, b) => a - b);
        for (const each of [min, value, max]) {
          const got = roundTrip(field.float(min, max, precision), each);
          expect(Math.abs(got - each)).toBeLessThanOrEqual(precision / 2 + 1e-11);
          expect(got >= min && got <= max).toBe(true);
        }
      }),
    );
  });

  it('gives back round decimals and zero exactly', () => {
    for (const value of [0, 0.009, -0.7, 1.001]) expect(roundTrip(field.float(-1.2345, 2, 0.001), value)).toBe(value);
  });

  it('rounds half and single floats to nearest, and keeps doubles', () => {
    expect(roundTrip(field.float16(), 1.0009)).toBe(1.0009765625);
    expect(roundTrip(field.float16(), -65504)).toBe(-65504);
    expect(roundTrip(field.float32(), 0.1)).toBe(Math.fround(0.1));
    const doubles = fc.double({ noNaN: true, noDefaultInfinity: true });
    fc.assert(fc.property(doubles, (value) => Object.is(roundTrip(field.float64(), value), value)));
  });

  it('wraps angles', () => {
    expect(roundTrip(field.angle(), 0)).toBe(0);
    expect(roundTrip(field.angle(), Math.PI)).toBe(-Math.PI);
    expect(roundTrip(field.angle(), 4 * Math.PI + 1)).toBeCloseTo(1, 2);
  });

  it('keeps a three.js quaternion within 0.3 degrees, and the identity exactly', () => {
    const part = fc.integer({ min: -1000, max: 1000 });
    fc.assert(
      fc.property(part, part, part, part, (...parts) => {
        const sent = new Quaternion(...parts).normalize();
        expect(new Quaternion().copy(roundTrip(field.quaternion(), sent)).angleTo(sent)).toBeLessThan(0.0052);
      }),
    );
    expect(roundTrip(field.quaternion(), new Quaternion(0, 0, 0, -1))).toEqual({ x: 0, y: 0, z: 0, w: 1 });
  });

  it('takes a three.js vector', () => {
    expect(roundTrip(field.vector3(field.float(-9, 9, 0.5)), new Vector3(1, -2.4, 3))).toEqual({ x: 1, y: -2.5, z: 3 });
  });

  it('keeps nested values', () => {
    const item = field.struct({
      name: field.string(9),
      kind: field.enum(['a', 'b']),
      data: field.optional(field.bytes(3)),
    });
    const value = [
      { name: '\ufeffé😀', kind: 'b' as const, data: Uint8Array.of(0, 255, 7) },
      { name: '', kind: 'a' as const },
    ];
    expect(roundTrip(field.array(item, 2), value)).toEqual(value);
  });
});

describe('a value that does not fit', () => {
  it.each([
    [field.integer(0, 31), 32, 'probe.value must be a whole number from 0 to 31, got 32'],
    [field.integer(0, 31), -1, 'got -1'],
    [field.integer(0, 31), 1.5, 'got 1.5'],
    [field.integer(0, 31), '3', 'got "3"'],
    [field.float(0, 1, 0.1), 1.0001, 'a number from 0 to 1'],
    [field.float(0, 1, 0.1), NaN, 'got NaN'],
    [field.float16(), 65505, 'to 65504'],
    [field.float32(), 1e39, 'got 1e+39'],
    [field.float64(), Infinity, 'got Infinity'],
    [field.angle(), NaN, 'got NaN'],
    [field.boolean(), 1, 'true or false'],
    [field.enum(['a', 'b']), 'c', 'one of "a", "b"'],
    [field.string(3), '😀', 'at most 3 bytes of UTF-8, got 4 bytes'],
    [field.bytes(2), new Uint8Array(3), 'got 3 bytes'],
    [field.bytes(2), [1], 'a Uint8Array'],
    [field.quaternion(), { x: 0, y: 0, z: 0, w: 0 }, 'non-zero'],
    [field.quaternion(), null, 'got null'],
    [field.array(field.boolean(), 1), [true, true], 'got 2 items'],
    [field.vector2(field.float16()), undefined, 'probe.value must be an object'],
    [field.array(field.vector2(field.float16()), 2), [{ x: 1, y: 1 }, { x: 1 }], 'probe.value[1].y must be'],
  ])('throws on write: $0.type, $2', (declared, value, words) => {
    expect(() => roundTrip(declared as Field, value)).toThrow(words);
    expect(() => roundTrip(declared as Field, value)).toThrow(RangeError);
  });

  it.each([
    [field.integer(0, 20), [21]],
    [field.float(0, 1, 0.1), [11]],
    [field.enum(['a', 'b', 'c']), [3]],
    [field.float16(), [0x00, 0x7c]],
    [field.float32(), [0, 0, 0xc0, 0x7f]],
    [field.float64(), [0, 0, 0, 0, 0, 0, 0xf0, 0x7f]],
    [field.string(255), [1, 0xff]],
    [field.bytes(200), [201, ...Array(201).fill(0)]],
    [field.array(field.boolean(), 4), [5]],
    [field.boolean(), [2]],
  ])('is refused on read: $0.type', (declared, bytes) => {
    expect(single(declared as Field).decode(Uint8Array.from(bytes))).toEqual({ ok: false, code: 'malformed' });
  });
});

describe('a wrong declaration', () => {
  it.each([
    [() => field.integer(5, 4), 'max'],
    [() => field.integer(0.5, 4), 'min'],
    [() => field.integer(-(2 ** 52), 2 ** 52), 'max'],
    [() => field.float(0, 1, 0), 'precision'],
    [() => field.quaternion(25), 'bits'],
    [() => field.enum([]), 'choices'],
    [() => field.enum(['a', 'a']), 'choices'],
    [() => field.bytes(2 ** 23 + 1), 'maxBytes'],
    [() => field.array(field.integer(1, 1), 9), 'item'],
    [() => field.vector3(0.01 as never), 'component'],
    [() => defineMessage('m', { on: field.boolean as never }), 'm.on must be a field'],
    [() => defineMessage('m', { ['__proto__']: field.boolean() }), '__proto__'],
    [() => defineMessage('m', { toString: field.optional(field.boolean()) }), 'toString'],
  ])('names the argument: $1', (declare, words) => expect(declare).toThrow(words));
});

describe('blending', () => {
  const blend = <T>(declared: Field<T>, from: T, to: T) => coderOf('f', declared).blend?.(from, to, 0.25) ?? from;

  it('moves floats, and holds whatever is discrete or stepped', () => {
    const number = field.float(0, 9, 1);
    const all = field.struct({
      moves: number,
      count: field.integer(0, 9),
      held: field.stepped(number),
      list: field.array(number, 2),
      grows: field.array(number, 2),
      stays: field.optional(number),
      comes: field.optional(number),
    });
    const from = { moves: 0, count: 0, held: 0, list: [0], grows: [0], stays: 0 };
    const to = { moves: 4, count: 4, held: 4, list: [4], grows: [4, 4], stays: 4, comes: 4 };
    expect(blend(all, from, to)).toEqual({ ...from, moves: 1, list: [1], stays: 1 });
  });

  it('turns the short way round', () => {
    expect(blend(field.angle(), 3, -3)).toBeCloseTo(3 + (2 * Math.PI - 6) / 4);
    const to = new Quaternion(0, -Math.sin(1), 0, -Math.cos(1));
    const expected = new Quaternion().slerp(to, 0.25);
    expect(new Quaternion().copy(blend(field.quaternion(), new Quaternion(), to)).angleTo(expected)).toBeLessThan(1e-6);
  });
});
