// Where a client looks from, and which avatars it wants at full rate.

import { ByteReader, ByteWriter } from '../bits/index.js';
import { encodeRecord, type RoomRecord, TEXT_BYTES } from './records.js';

/** The most avatars that a client may ask for at full rate. */
export const MAX_FOCUS = 8;

type Point = readonly [x: number, y: number, z: number];

export function encodeViewpoint(point: Point | undefined): Uint8Array {
  const out = new ByteWriter();
  for (const value of point ?? []) out.f32(value);
  return encodeRecord('viewpoint', { position: out.take() });
}

/** Undefined for no viewpoint. */
export function decodeViewpoint({ position }: RoomRecord<'viewpoint'>): Point | undefined | 'malformed' {
  if (position.length === 0) return undefined;
  const reader = new ByteReader(position);
  const point = [reader.f32(), reader.f32(), reader.f32()] as const;
  return reader.finished && point.every(Number.isFinite) ? point : 'malformed';
}

export function encodeFocus(ids: readonly string[]): Uint8Array {
  const out = new ByteWriter();
  for (const id of ids) out.text(id);
  return encodeRecord('focus', { avatars: out.take() });
}

export function decodeFocus({ avatars }: RoomRecord<'focus'>): string[] | 'malformed' {
  const reader = new ByteReader(avatars);
  const ids: string[] = [];
  while (reader.remaining > 0 && ids.length < MAX_FOCUS) ids.push(reader.text(TEXT_BYTES.id));
  return reader.finished ? ids : 'malformed';
}
