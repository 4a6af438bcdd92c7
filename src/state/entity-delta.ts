import type { BitReader, BitWriter } from '../bits/index.js';
import { bitWidth, type Cell, type CellValue, sameCellValue } from '../schema/index.js';
import { golombBits, readGolomb, writeGolomb } from './golomb.js';

/** How many of an entity's newest frames a replica keeps, and so how far back a reference may lie. */
export const REFERENCE_FRAMES = 64;

/** An entity at one tick, exactly as both ends hold it. Its values are never changed. */
export interface EntityFrame {
  readonly tick: number;
  readonly values: readonly CellValue[];
  /** The values of the reference that it was coded against, from which a later delta can tell how fast it moved. */
  readonly earlier: readonly CellValue[] | undefined;
  /** How many ticks before `tick` that reference lies. */
  readonly earlierAge: number;
}

/** What a delta is measured from: a reference, either as it stands or carried on at its own speed until `tick`. */
export interface Prediction {
  readonly reference: EntityFrame;
  readonly tick: number;
  readonly moving: boolean;
}

/** The frame that both ends keep of `values`, coded against `reference` or against nothing. */
export function frameOf(tick: number, values: readonly CellValue[], reference: EntityFrame | undefined): EntityFrame {
  return { tick, values, earlier: reference?.values, earlierAge: reference ? tick - reference.tick : 0 };
}

/** The expected value of cell `i`. Both ends must agree, so it uses only arithmetic that every engine does alike. */
function predict({ reference, tick, moving }: Prediction, cell: Cell, i: number): CellValue {
  const value = reference.values[i]!;
  if (!moving || !reference.earlier || cell.quantityMax === undefined) return value;
  const travelled = (value as number) - (reference.earlier[i] as number);
  const ahead = Math.round((travelled * (tick - reference.tick)) / reference.earlierAge);
  return Math.max(0, Math.min(cell.quantityMax, (value as number) + ahead)) | 0;
}

/** Maps the differences +1, -1, +2, -2 and so on to 0, 1, 2, 3. A difference of 0 is sent as a flag instead. */
const foldDifference = (difference: number): number => (difference > 0 ? 2 * difference - 2 : -2 * difference - 1);
const unfoldDifference = (folded: number): number => ((folded & 1) === 0 ? (folded >> 1) + 1 : -1 - (folded >> 1));

/** A wider quantity has a finer step, so it tends to move more steps. */
const golombOrder = (width: number): number => width >> 2;

/** The bits of the cells that differ from a prediction, with their flags; 0 when none does. */
export function differenceBits(cells: readonly Cell[], values: readonly CellValue[], prediction: Prediction): number {
  let bits = 0;
  for (let i = 0; i < cells.length; i++) {
    const cell = cells[i]!;
    const predicted = predict(prediction, cell, i);
    if (sameCellValue(values[i]!, predicted)) continue;
    if (cell.quantityMax === undefined) bits += cell.bits(values[i]!);
    else {
      const width = bitWidth(cell.quantityMax);
      const folded = foldDifference((values[i] as number) - (predicted as number));
      bits += 1 + Math.min(width, golombBits(folded, golombOrder(width)));
    }
  }
  return bits === 0 ? 0 : bits + cells.length;
}

/**
 * Writes a flag for each cell that says whether it differs from its prediction, and if so its value. A quantity is
 * written as a difference when that is shorter.
 */
export function writeDifferences(
  out: BitWriter,
  cells: readonly Cell[],
  values: readonly CellValue[],
  prediction: Prediction,
): void {
  for (let i = 0; i < cells.length; i++) {
    const cell = cells[i]!;
    const predicted = predict(prediction, cell, i);
    const differs = !sameCellValue(values[i]!, predicted);
    out.flag(differs);
    if (!differs) continue;
    if (cell.quantityMax !== undefined) {
      const width = bitWidth(cell.quantityMax);
      const folded = foldDifference((values[i] as number) - (predicted as number));
      const relative = golombBits(folded, golombOrder(width)) < width;
      out.flag(relative);
      if (relative) {
        writeGolomb(out, folded, golombOrder(width));
        continue;
      }
    }
    cell.write(out, values[i]!);
  }
}

/** The values of a delta. Unless it `differs`, they are the prediction, and nothing is read. */
export function readDifferences(
  reader: BitReader,
  cells: readonly Cell[],
  prediction: Prediction,
  differs: boolean,
): CellValue[] {
  return cells.map((cell, i) => {
    const predicted = predict(prediction, cell, i);
    if (!differs || !reader.flag()) return predicted;
    if (cell.quantityMax === undefined || !reader.flag()) return cell.read(reader);
    const value = (predicted as number) + unfoldDifference(readGolomb(reader, golombOrder(bitWidth(cell.quantityMax))));
    return value >= 0 && value <= cell.quantityMax ? value : reader.fail();
  });
}
