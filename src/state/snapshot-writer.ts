import { BitWriter } from '../bits/index.js';
import { cellBits, type CellValue, PaddedWriter, writeCells } from '../schema/index.js';
import { differenceBits, type EntityFrame, type Prediction, writeDifferences } from './entity-delta.js';
import { golombBits, writeGolomb } from './golomb.js';
import { RECORD, type SnapshotHeader, writeHeader } from './snapshot-format.js';
import type { Layout, WorldSchema } from './world-schema.js';

/** A reference older than this has an age that a Golomb code cannot hold. */
const MAX_AGE = 2 ** 30;

/** An entity as one tick left it. */
export interface Sendable {
  readonly layout: Layout;
  readonly values: readonly CellValue[];
  /** It changed at this tick, and not at the one before. */
  readonly woke: boolean;
}

/** The shortest way to send an entity. */
export interface Coding {
  /** Undefined when it goes whole. */
  readonly prediction: Prediction | undefined;
  /** The size of its cells; 0 for a delta that is just as predicted. */
  readonly bits: number;
}

/** Picks between a delta from `reference` as it stands, one from where it was heading, and the whole state. */
export function chooseCoding({ layout, values }: Sendable, reference: EntityFrame | undefined, tick: number): Coding {
  if (reference && tick - reference.tick < MAX_AGE) {
    const moving = { reference, tick, moving: true };
    const movingBits = reference.earlier ? differenceBits(layout.cells, values, moving) : Infinity;
    if (movingBits === 0) return { prediction: moving, bits: 0 };
    const standing = { reference, tick, moving: false };
    const standingBits = differenceBits(layout.cells, values, standing);
    const bits = Math.min(movingBits, standingBits);
    // A delta may be a little longer than the whole state, because it lets the next delta predict from the entity's
    // speed. It must still fit a packet.
    if (bits <= layout.maxBits + 64) return { prediction: bits === standingBits ? standing : moving, bits };
  }
  return { prediction: undefined, bits: cellBits(layout.cells, values) };
}

/** Writes one snapshot. Records are added in rising order of id. */
export class SnapshotWriter {
  readonly #schema: WorldSchema;
  readonly #out: BitWriter;
  readonly #maxBits: number;
  #id = -1;
  #age = 0;

  /** With no `maxBytes`, it is a full snapshot, laid out for deflate. */
  constructor(schema: WorldSchema, header: SnapshotHeader, maxBytes?: number) {
    this.#schema = schema;
    this.#maxBits = 8 * (maxBytes ?? Infinity) - golombBits(RECORD.end);
    this.#out = maxBytes === undefined ? new PaddedWriter() : new BitWriter();
    writeHeader(this.#out, header);
  }

  /** Adds a removal. Returns false, and adds nothing, when it does not fit. */
  remove(id: number): boolean {
    const start = this.#begin(RECORD.removal, id);
    return this.#keep(start, id, this.#age);
  }

  /** Adds an entity. Returns false, and adds nothing, when it does not fit. */
  add(id: number, generation: number, entity: Sendable, { prediction, bits }: Coding): boolean {
    const out = this.#out;
    const { layout, values } = entity;
    if (!prediction) {
      const start = this.#begin(RECORD.whole, id);
      writeGolomb(out, generation);
      this.#schema.typeCell.write(out, layout.index);
      writeCells(out.flag(entity.woke), layout.cells, values);
      return this.#keep(start, id, this.#age);
    }
    const age = prediction.tick - prediction.reference.tick;
    const start = this.#begin(age === this.#age ? RECORD.deltaOfSameAge : RECORD.delta, id);
    if (age !== this.#age) writeGolomb(out, age - 1);
    out
      .flag(entity.woke)
      .flag(prediction.moving)
      .flag(bits > 0);
    if (bits > 0) writeDifferences(out, layout.cells, values, prediction);
    return this.#keep(start, id, age);
  }

  finish(): Uint8Array {
    writeGolomb(this.#out, RECORD.end);
    return this.#out.take();
  }

  #begin(record: number, id: number): number {
    const start = this.#out.bitLength;
    writeGolomb(this.#out, record);
    writeGolomb(this.#out, id - this.#id - 1);
    return start;
  }

  #keep(start: number, id: number, age: number): boolean {
    if (this.#out.bitLength > this.#maxBits) {
      this.#out.rewind(start);
      return false;
    }
    this.#id = id;
    this.#age = age;
    return true;
  }
}
