import type { BitReader } from '../bits/index.js';
import { readCells } from '../schema/index.js';
import { type EntityFrame, frameOf, readDifferences } from './entity-delta.js';
import { readGolomb } from './golomb.js';
import { RECORD } from './snapshot-format.js';
import type { Layout, WorldSchema } from './world-schema.js';

/** Why a snapshot was refused. A refused snapshot changes nothing but a counter, and is not acknowledged. */
export type SnapshotRefusal = 'malformed' | 'missing-reference' | 'too-large';

/** What tells an entity from the others that have had the same id. */
export interface Identity {
  readonly layout: Layout;
  readonly generation: number;
}

/** What a snapshot says of an entity that exists. */
export interface EntityUpdate {
  readonly identity: Identity;
  readonly frame: EntityFrame;
  readonly woke: boolean;
}

/** What a snapshot says of one id. With no `update`, nothing has that id any more. */
export interface SnapshotRecord {
  readonly id: number;
  readonly update: EntityUpdate | undefined;
}

/** Finds the frame that a delta names, and whose it is. */
export type FindReference = (id: number, tick: number) => { identity: Identity; frame: EntityFrame } | undefined;

function readWhole(reader: BitReader, schema: WorldSchema, tick: number): EntityUpdate | undefined {
  const generation = readGolomb(reader);
  const layout = schema.layouts[schema.typeCell.read(reader) as number];
  const woke = reader.flag();
  return (
    layout && {
      identity: { layout, generation },
      woke,
      frame: frameOf(tick, readCells(reader, layout.cells), undefined),
    }
  );
}

function readDelta(reader: BitReader, identity: Identity, reference: EntityFrame, tick: number): EntityUpdate {
  const woke = reader.flag();
  const moving = reader.flag();
  const values = readDifferences(reader, identity.layout.cells, { reference, tick, moving }, reader.flag());
  return { identity, woke, frame: frameOf(tick, values, reference) };
}

/** Reads the records after a header, changing nothing. Ids only rise, so there are at most `maxEntities`. */
export function readRecords(
  reader: BitReader,
  schema: WorldSchema,
  tick: number,
  find: FindReference,
): SnapshotRecord[] | SnapshotRefusal {
  const records: SnapshotRecord[] = [];
  for (let id = -1, age = 0; ;) {
    const kind = readGolomb(reader);
    if (kind === RECORD.end) return reader.finished ? records : 'malformed';
    id += readGolomb(reader) + 1;
    if (kind === RECORD.delta) age = readGolomb(reader) + 1;
    if (reader.failed || kind > RECORD.end || (kind === RECORD.deltaOfSameAge && age === 0)) return 'malformed';
    if (id >= schema.maxEntities) return 'too-large';
    if (kind === RECORD.removal) records.push({ id, update: undefined });
    else if (kind === RECORD.whole) records.push({ id, update: readWhole(reader, schema, tick) });
    else {
      const found = find(id, tick - age);
      if (!found) return 'missing-reference';
      records.push({ id, update: readDelta(reader, found.identity, found.frame, tick) });
    }
  }
}
