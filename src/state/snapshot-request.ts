import { ByteReader, ByteWriter } from '../bits/index.js';
import type { WorldSchema } from './world-schema.js';

const VERSION = 1;
const DESCRIPTION_BYTES = 1000;

/** Asks a replica to repeat its request. An authority that is attached to an open connection may have missed it. */
export function writeInvitation(): Uint8Array {
  return Uint8Array.of(VERSION);
}

/** A replica asks for the whole world: to begin with, or `again` because it has lost its place. */
export function writeRequest(schema: WorldSchema, again: boolean): Uint8Array {
  const out = new ByteWriter().u8(VERSION).u8(again ? 1 : 0);
  return out.varint(schema.maxEntities).bytes(schema.catalogue.describe(DESCRIPTION_BYTES)).take();
}

/** Returns what a request asks for, or a string that says why it cannot be served. */
export function readRequest(bytes: Uint8Array, schema: WorldSchema): { again: boolean } | string {
  const reader = new ByteReader(bytes);
  const version = reader.u8();
  if (version !== VERSION) return `snapshots are version ${VERSION} at the authority and ${version} at the replica`;
  const again = reader.u8() === 1;
  const maxEntities = reader.varint();
  const difference = schema.catalogue.explain(reader.bytes(reader.remaining));
  if (difference) return `the authority's entity types are not the replica's: ${difference}`;
  if (maxEntities >= schema.maxEntities) return { again };
  return `maxEntities is ${schema.maxEntities} at the authority and only ${maxEntities} at the replica`;
}
