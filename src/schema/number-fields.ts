import { f16round } from '@petamoriken/float16';
import { checkInteger, checkNumber } from '../base/index.js';
import { bitsOfHalf, halfOfBits } from '../bits/index.js';
import { codeCell, quantityCell } from './cell.js';
import { BadValue, type Field, type FieldCoder, nextNumber } from './field.js';

const SAFE = Number.MAX_SAFE_INTEGER;
const TURN = 2 * Math.PI;
const MAX_HALF = 65504;
const MAX_SINGLE = 3.4028234663852886e38;
const scratch = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

/**
 * It adds two products because `to - from` can overflow, and clamps the sum because rounding can take it out of range.
 */
function lerp(from: number, to: number, share: number): number {
  return Math.max(Math.min(from, to), Math.min(Math.max(from, to), from * (1 - share) + to * share));
}

function numberIn(value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && value >= min && value <= max) return value;
  throw new BadValue(`a number from ${min} to ${max}`, value);
}

/** A whole number from `min` to `max`, in as few bits as that range needs. It is not interpolated. */
export function integer(min: number, max: number): Field<number> {
  checkInteger('min', min, -SAFE, SAFE);
  checkInteger('max', max, min, Math.min(SAFE, min + SAFE));
  const coder: FieldCoder<number> = {
    type: `integer(${min}, ${max})`,
    cells: [quantityCell(max - min)],
    quantise(value, out) {
      if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) out.push(value - min);
      else throw new BadValue(`a whole number from ${min} to ${max}`, value);
    },
    restore: (cursor) => min + nextNumber(cursor),
  };
  return coder;
}

/** A number from `min` to `max`, rounded to a multiple of `precision`, such as 0.001. */
export function float(min: number, max: number, precision: number): Field<number> {
  checkNumber('min', min, -SAFE, SAFE);
  checkNumber('max', max, min, SAFE);
  checkNumber('precision', precision, Math.max(-min, max, 1) / 2 ** 48, SAFE);
  // Dividing by 1000 gives the double nearest to a decimal; multiplying by 0.001 often does not.
  const perUnit = 1 / precision;
  const lowest = Math.round(min * perUnit);
  const coder: FieldCoder<number> = {
    type: `float(${min}, ${max}, ${precision})`,
    cells: [quantityCell(Math.round(max * perUnit) - lowest)],
    quantise: (value, out) => void out.push(Math.round(numberIn(value, min, max) * perUnit) - lowest),
    restore(cursor) {
      const steps = lowest + nextNumber(cursor);
      return Math.min(max, Math.max(min, precision < 1 ? steps / perUnit : steps * precision));
    },
    blend: lerp,
  };
  return coder;
}

/**
 * Any angle in radians, as one of 2^`bits` directions. `bits` is 12 by default. It arrives from -π to π, and turns the
 * short way round.
 */
export function angle(bits = 12): Field<number> {
  const steps = 2 ** checkInteger('bits', bits, 2, 30);
  const wrap = (radians: number): number => radians - TURN * Math.round(radians / TURN);
  const coder: FieldCoder<number> = {
    type: `angle(${bits})`,
    cells: [quantityCell(steps - 1)],
    quantise(value, out) {
      const turns = wrap(numberIn(value, -SAFE, SAFE)) / TURN;
      out.push((Math.round(turns * steps) + steps / 2) & (steps - 1));
    },
    restore: (cursor) => (nextNumber(cursor) / steps - 0.5) * TURN,
    blend: (from, to, share) => wrap(from + wrap(to - from) * share),
  };
  return coder;
}

/** A finite half float: 16 bits, about three digits, up to ±65,504. */
export function float16(): Field<number> {
  const coder: FieldCoder<number> = {
    type: 'float16',
    cells: [codeCell(0xffff, (code) => (code & 0x7c00) !== 0x7c00)],
    quantise(value, out) {
      out.push(bitsOfHalf(f16round(numberIn(value, -MAX_HALF, MAX_HALF))));
    },
    restore: (cursor) => halfOfBits(nextNumber(cursor)),
    blend: lerp,
  };
  return coder;
}

/** A finite single float: 32 bits. */
export function float32(): Field<number> {
  const coder: FieldCoder<number> = {
    type: 'float32',
    cells: [codeCell(0xffffffff, (code) => (code & 0x7f800000) !== 0x7f800000)],
    quantise(value, out) {
      scratch.setFloat32(0, numberIn(value, -MAX_SINGLE, MAX_SINGLE));
      out.push(scratch.getUint32(0));
    },
    restore(cursor) {
      scratch.setUint32(0, nextNumber(cursor));
      return scratch.getFloat32(0);
    },
    blend: lerp,
  };
  return coder;
}

/** A finite double, exactly: 64 bits. */
export function float64(): Field<number> {
  const coder: FieldCoder<number> = {
    type: 'float64',
    cells: [codeCell(0xffffffff), codeCell(0xffffffff, (high) => (high & 0x7ff00000) !== 0x7ff00000)],
    quantise(value, out) {
      scratch.setFloat64(0, numberIn(value, -Number.MAX_VALUE, Number.MAX_VALUE));
      out.push(scratch.getUint32(4), scratch.getUint32(0));
    },
    restore(cursor) {
      scratch.setUint32(4, nextNumber(cursor));
      scratch.setUint32(0, nextNumber(cursor));
      return scratch.getFloat64(0);
    },
    blend: lerp,
  };
  return coder;
}
