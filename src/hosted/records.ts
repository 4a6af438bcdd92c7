// What clients, hosts and nodes tell each other beside poses. docs/formats/hosted.md gives the layouts.

import { bytesOf, decodeEvent, encodeEvent, type Json, type Resource } from '../avatar/index.js';
import { ByteReader, ByteWriter } from '../bits/index.js';
import { splitPayload } from '../net/index.js';
import type { Rig } from '../pose/index.js';

export const HOSTED_VERSION = 1;
/**
 * How much of the protocol an end speaks. Level 1 is version 1 as it was first released, whose hello has no room for a
 * new field, so a client adds its level to its count of attempts, in steps that no count reaches.
 */
export const LEVEL = 2;
const ATTEMPTS_PER_LEVEL = 0x100_0000;
export const attemptOf = (count: number): number => (LEVEL - 1) * ATTEMPTS_PER_LEVEL + count;
export const levelOf = (attempt: number): number => Math.min(LEVEL, 1 + Math.floor(attempt / ATTEMPTS_PER_LEVEL));

export const SECRET_BYTES = 16;
/** The most players that a room can have, and so that a host can make a client hold. */
export const MAX_PLAYERS = 16_384;
/** A host numbers its avatars below this. */
export const MAX_SLOTS = 32_768;
/** The longest texts, in bytes of UTF-8. */
export const TEXT_BYTES = { room: 128, name: 64, token: 3800, chat: 1024, id: 128, reason: 256 } as const;
/** A host's rates allow this many seconds' worth at once. */
export const BURST_SECONDS = 2;
/** Fits a reliable record. */
const PART_BYTES = 60_000;

/** `number` is a varint, `bytes` a blob, and a figure is text of at most that many bytes. */
type FieldKind = 'number' | 'bytes' | number;

const ID = TEXT_BYTES.id;
const HASH = 64;
const WORDS = 1024;

/** A record's tag is its place in this table, so new ones go at the end. */
const LAYOUTS = {
  hello: { secret: 'bytes', attempt: 'number', room: TEXT_BYTES.room, name: TEXT_BYTES.name, token: TEXT_BYTES.token },
  welcome: { rate: 'number', wireTime: 'number' },
  join: { player: ID, name: TEXT_BYTES.name, attempt: 'number' },
  leave: { player: ID },
  resource: { part: 'bytes' },
  askResource: { hash: 'number' },
  describe: { slot: 'number', avatar: ID, player: ID, description: 'bytes' },
  remove: { slot: 'number' },
  reject: { slot: 'number', code: 32, reason: WORDS },
  refresh: { slot: 'number', node: ID },
  poses: { bundle: 'bytes' },
  event: { slot: 'number', event: 'bytes' },
  chat: { player: ID, text: TEXT_BYTES.chat },
  broadcast: { player: ID, event: 'bytes' },
  notice: { code: 32, reason: WORDS },
  offer: { player: ID, hash: HASH, size: 'number' },
  want: { hash: HASH },
  held: { hash: HASH },
  decline: { hash: HASH, code: 32, reason: WORDS },
  release: { player: ID, hash: HASH },
  fetch: { hash: HASH },
  missing: { hash: HASH, code: 32, reason: WORDS },
  asset: { hash: HASH, bytes: 'bytes' },
  sync: { node: ID },
  kick: { player: ID, reason: TEXT_BYTES.reason, banMs: 'number' },
  // Level 2.
  terms: {
    rate: 'number',
    wireTime: 'number',
    posesPerSecond: 'number',
    chatsPerSecond: 'number',
    tellsPerSecond: 'number',
    session: 'number',
    received: 'number',
    sent: 'number',
    kept: 'number',
  },
  clipReady: { slot: 'number', hash: 'number' },
  thinned: { code: 32 },
  ack: { number: 'number' },
  line: { player: ID, name: TEXT_BYTES.name, text: TEXT_BYTES.chat },
  tell: { player: ID, name: TEXT_BYTES.name, to: ID, event: 'bytes' },
  rename: { player: ID, name: TEXT_BYTES.name },
  refused: { number: 'number' },
  returned: { record: 'bytes' },
  missed: {},
  viewpoint: { position: 'bytes' },
  focus: { avatars: 'bytes' },
  nodeRecord: { session: 'number', number: 'number', node: ID, record: 'bytes' },
  nodeStatus: { session: 'number', peer: 'number', next: 'number', first: 'number' },
  verdict: { slot: 'number', prop: ID, won: 'number', waitMs: 'number' },
  lags: { lags: 'bytes' },
} as const satisfies Record<string, Record<string, FieldKind>>;

type Layouts = typeof LAYOUTS;
type Value<Kind> = Kind extends 'number' ? number : Kind extends 'bytes' ? Uint8Array : string;
type Fields<Kind extends keyof Layouts> = { readonly [Name in keyof Layouts[Kind]]: Value<Layouts[Kind][Name]> };

/** A record of one of the given kinds. Its bytes are views into what was read. */
export type RoomRecord<Kind extends keyof Layouts = keyof Layouts> = {
  [Each in Kind]: { readonly kind: Each } & Fields<Each>;
}[Kind];

const KINDS = /* @__PURE__ */ Object.keys(LAYOUTS) as (keyof Layouts)[];

/** A field that is left out is empty: the other end knows it from the connection. */
export function encodeRecord<Kind extends keyof Layouts>(kind: Kind, fields: Partial<Fields<Kind>>): Uint8Array {
  const out = new ByteWriter(64).u8(KINDS.indexOf(kind));
  for (const [name, fieldKind] of Object.entries<FieldKind>(LAYOUTS[kind])) {
    const value = (fields as Record<string, unknown>)[name];
    if (value === undefined) out.varint(0);
    else if (fieldKind === 'number') out.varint(value as number);
    else if (fieldKind === 'bytes') out.blob(value as Uint8Array);
    else out.text(value as string);
  }
  return out.take();
}

export function decodeRecord(bytes: Uint8Array): RoomRecord | undefined {
  const reader = new ByteReader(bytes);
  const kind = KINDS[reader.u8()];
  if (!kind) return undefined;
  const record: Record<string, unknown> = { kind };
  for (const [name, fieldKind] of Object.entries<FieldKind>(LAYOUTS[kind])) {
    if (fieldKind === 'number') record[name] = reader.varint();
    else record[name] = fieldKind === 'bytes' ? reader.blob() : reader.text(fieldKind);
  }
  return reader.finished ? (record as RoomRecord) : undefined;
}

/** What a rig counts as under a host's limits, for which a weight is a bone. */
export const bonesOf = (rig: Rig): number => rig.boneCount + rig.weights.length;

/** A host's work grows with the rig, so a pose counts against `posesPerSecond` once for each 128 bones and weights. */
export const costOfPose = (rig: Rig): number => Math.ceil(bonesOf(rig) / 128);

/** The records that carry a rig or a clip. */
export function resourceRecords(resource: Resource): Uint8Array[] {
  return splitPayload(resource.hash, bytesOf(resource), PART_BYTES).map((part) => encodeRecord('resource', { part }));
}

/** A volatile event is an avatar's event without a moment. Throws on a name or data that is over its limit. */
export function encodeBroadcast(name: string, data: Json | undefined): Uint8Array {
  return encodeEvent({ sequence: 0, wireTime: 0, name, data });
}

export const decodeBroadcast: (bytes: Uint8Array) => { name: string; data: Json | undefined } | undefined = decodeEvent;
