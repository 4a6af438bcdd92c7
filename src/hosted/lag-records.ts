// How long each player's poses take to reach their node.

import { ByteReader, ByteWriter } from '../bits/index.js';
import { encodeRecord, type RoomRecord, TEXT_BYTES } from './records.js';

/** This many fit a reliable record, however long their ids. */
const LAGS_PER_RECORD = 256;

export type Lag = readonly [player: string, lagMs: number];

export function lagRecords(lags: readonly Lag[]): Uint8Array[] {
  const records: Uint8Array[] = [];
  for (let first = 0; first < lags.length; first += LAGS_PER_RECORD) {
    const out = new ByteWriter();
    for (const [player, lagMs] of lags.slice(first, first + LAGS_PER_RECORD)) out.text(player).varint(lagMs);
    records.push(encodeRecord('lags', { lags: out.take() }));
  }
  return records;
}

export function decodeLags(record: RoomRecord<'lags'>): Lag[] | 'malformed' {
  const reader = new ByteReader(record.lags);
  const lags: Lag[] = [];
  while (reader.remaining > 0 && lags.length < LAGS_PER_RECORD)
    lags.push([reader.text(TEXT_BYTES.id), reader.varint()]);
  return reader.finished ? lags : 'malformed';
}
