import { checkInteger } from '../base/index.js';
import { codeCell, quantityCell } from './cell.js';
import { BadValue, type Field, type FieldCoder, nextNumber } from './field.js';

/** A rotation. A three.js `Quaternion` is one. */
export interface QuaternionValue {
  /** The X component of its vector part. */
  x: number;
  /** The Y component of its vector part. */
  y: number;
  /** The Z component of its vector part. */
  z: number;
  /** Its scalar part. */
  w: number;
}

function normalised(x: number, y: number, z: number, w: number): QuaternionValue {
  const length = Math.sqrt(x * x + y * y + z * z + w * w);
  return { x: x / length, y: y / length, z: z / length, w: w / length };
}

function slerp(from: QuaternionValue, to: QuaternionValue, share: number): QuaternionValue {
  const dot = from.x * to.x + from.y * to.y + from.z * to.z + from.w * to.w;
  const arc = Math.acos(Math.min(1, Math.abs(dot)));
  const a = arc < 1e-4 ? 1 - share : Math.sin((1 - share) * arc);
  const b = (arc < 1e-4 ? share : Math.sin(share * arc)) * (dot < 0 ? -1 : 1);
  return normalised(a * from.x + b * to.x, a * from.y + b * to.y, a * from.z + b * to.z, a * from.w + b * to.w);
}

/**
 * A rotation `{ x, y, z, w }` in 2 + 3 × `bits` bits. With the default of 10, it is within a quarter of a degree or so.
 */
export function quaternion(bits = 10): Field<QuaternionValue> {
  // The largest component is left out. The others lie within ±√½, on an odd number of steps so that 0 is exact.
  const middle = 2 ** (checkInteger('bits', bits, 4, 24) - 1) - 1;
  const perUnit = middle * Math.SQRT2;
  const component = quantityCell(2 * middle);
  const coder: FieldCoder<QuaternionValue> = {
    type: `quaternion(${bits})`,
    cells: [codeCell(3), component, component, component],
    quantise(value, out) {
      const { x, y, z, w } = (value ?? {}) as QuaternionValue;
      const parts = [x, y, z, w];
      const length = parts.every(Number.isFinite) ? Math.sqrt(x * x + y * y + z * z + w * w) : NaN;
      if (!(length > 1e-6 && length < Infinity)) throw new BadValue('a finite, non-zero { x, y, z, w }', value);
      let largest = 0;
      for (let i = 1; i < 4; i++) if (Math.abs(parts[i]!) > Math.abs(parts[largest]!)) largest = i;
      const scale = (Math.sign(parts[largest]!) * perUnit) / length;
      out.push(largest);
      for (let i = 0; i < 4; i++) if (i !== largest) out.push(middle + Math.round(parts[i]! * scale));
    },
    restore(cursor) {
      const largest = nextNumber(cursor);
      const parts = [0, 0, 0, 0];
      let rest = 1;
      for (let i = 0; i < 4; i++) {
        if (i === largest) continue;
        parts[i] = (nextNumber(cursor) - middle) / perUnit;
        rest -= parts[i]! * parts[i]!;
      }
      parts[largest] = Math.sqrt(Math.max(0, rest));
      return normalised(parts[0]!, parts[1]!, parts[2]!, parts[3]!);
    },
    blend: slerp,
  };
  return coder;
}
