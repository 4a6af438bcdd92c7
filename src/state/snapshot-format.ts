import { ByteReader, ByteWriter } from '../bits/index.js';
import type { WorldSchema } from './entity-type.js';

// docs/formats/snapshots.md describes all of this.

/** The lane of a connection that snapshots take. */
export const LANE = 0;
export const LANE_NAME = 'entities';

export const TICK_BITS = 24;
export const RATE_BITS = 7;
export const STREAK_BITS = 4;
export const MAX_RATE = 2 ** RATE_BITS;
export const MAX_STREAK = 2 ** STREAK_BITS - 1;
/** Generations are only ever compared for equality, between neighbours in time. */
export const GENERATION_CYCLE = 2 ** 16;

/** What a record is, commonest first, because smaller numbers take fewer bits. */
export const RECORD = { deltaOfSameAge: 0, delta: 1, whole: 2, removal: 3, end: 4 } as const;

/** The start of every snapshot. */
export interface SnapshotHeader {
  readonly tick: number;
  /** On the authority's clock. */
  readonly timeMs: number;
  readonly rate: number;
  /** How many ticks in a row before this one had something to say. Silence before those was not loss. */
  readonly streak: number;
  /** It went by an ordered link, so the authority counts on it having been accepted. */
  readonly assumed: boolean;
}

const VERSION = 1;
const DESCRIPTION_BYTES = 1000;

/** What an authority sends when it is attached to an open connection, where a request may already have come and gone. */
export function writeInvitation(): Uint8Array {
  return Uint8Array.of(VERSION);
}

/** A replica asks for the whole world: to begin with, or `again` because it has lost its place. */
export function writeRequest(schema: WorldSchema, again: boolean): Uint8Array {
  const out = new ByteWriter().u8(VERSION).u8(again ? 1 : 0);
  return out.varint(schema.maxEntities).bytes(schema.catalogue.describe(DESCRIPTION_BYTES)).take();
}

/** What a request asks, or in words why it cannot be served. */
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
