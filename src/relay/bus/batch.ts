// What one node tells the others about one room in one round. docs/formats/hosted.md gives the layout.

import { ByteReader, ByteWriter } from '../../bits/index.js';
import { decodeRecord, encodeRecord, HOSTED_VERSION, type RoomRecord } from '../../hosted/index.js';

const KINDS = ['changes', 'everything', 'farewell'] as const;
const NODE_BYTES = 64;

/** `everything` lists all that its node has in the room, and `farewell` says that it has left. */
export interface BatchHeader {
  readonly node: string;
  /** Counts from 0, so that a gap shows a loss. */
  readonly sequence: number;
  readonly kind: (typeof KINDS)[number];
}

/** A node of level 1 drops a whole batch for a tag that it does not know, but skips an asset that it did not ask for. */
export const wrapRecord = (bytes: Uint8Array): Uint8Array => encodeRecord('asset', { bytes });

export function encodeBatch(
  { node, sequence, kind }: BatchHeader,
  records: readonly Uint8Array[],
): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter(records.reduce((sum, record) => sum + record.length + 4, 2 * NODE_BYTES));
  out.u8(HOSTED_VERSION).text(node).varint(sequence).u8(KINDS.indexOf(kind));
  for (const record of records) out.blob(record);
  return out.take();
}

/** The records hold views. Undefined when any part is malformed, or of another version. */
export function decodeBatch(
  bytes: Uint8Array,
  ownNode: string,
): (BatchHeader & { records: RoomRecord[] }) | 'own' | undefined {
  const reader = new ByteReader(bytes);
  const version = reader.u8();
  const node = reader.text(NODE_BYTES);
  const sequence = reader.varint();
  const kind = KINDS[reader.u8()];
  if (reader.failed || version !== HOSTED_VERSION || !kind) return undefined;
  if (node === ownNode) return 'own';
  const records: RoomRecord[] = [];
  while (reader.remaining > 0) {
    const record = decodeRecord(reader.blob());
    if (!record) return undefined;
    const isWrapped = record.kind === 'asset' && record.hash === '';
    // One that cannot be read is of a later level.
    const inner = isWrapped ? decodeRecord(record.bytes) : record;
    if (inner) records.push(inner);
  }
  // Beside a `nodeRecord`, plain chat is the copy for nodes of level 1.
  const hasCopies = records.some((record) => record.kind === 'nodeRecord');
  return { node, sequence, kind, records: hasCopies ? records.filter((record) => record.kind !== 'chat') : records };
}
