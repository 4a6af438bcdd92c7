// What one node tells the others about one room in one round. docs/formats/hosted.md gives the layout.

import { ByteReader, ByteWriter } from '../../bits/index.js';
import { decodeRecord, HOSTED_VERSION, type RoomRecord } from '../../hosted/index.js';

const KINDS = ['changes', 'everything', 'farewell'] as const;
const NODE_BYTES = 64;

/** `everything` lists all that its node has in the room, and `farewell` says that it has left. */
export interface BatchHeader {
  readonly node: string;
  /** Counts from 0, so that a gap shows a loss. */
  readonly sequence: number;
  readonly kind: (typeof KINDS)[number];
}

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
    records.push(record);
  }
  return { node, sequence, kind, records };
}
