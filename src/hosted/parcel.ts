import type { Json } from '../avatar/index.js';
import { checkText } from '../bits/index.js';
import { checkMessageSize, type Connection, sendEncoded } from '../net/index.js';
import type { Declaration, Message } from '../schema/index.js';
import type { Sending } from './api.js';
import { decodeBroadcast, decodeRecord, encodeBroadcast, type RoomRecord, TEXT_BYTES } from './records.js';
import type { RoomLanes } from './room-lanes.js';

/**
 * What outlives a connection: a record, or the encoded value of a declared reliable `message`. Parcels carry no
 * numbers. Both ends count them, in the order in which the reliable channel delivers them.
 */
export interface Parcel {
  readonly bytes: Uint8Array;
  readonly message?: Message;
}

/** Throws on a value that is wrong or too large. */
export function packMessage<T>(message: Message<T>, value: T): Parcel {
  return { message: message as Message, bytes: checkMessageSize(message as Message, message.encode(value)) };
}

export function sendParcel(lanes: RoomLanes, { message, bytes }: Parcel): void {
  if (message) sendEncoded(lanes.connection, message, bytes);
  else lanes.sendRecord(bytes);
}

/** Calls `count` for each declared message that is a parcel, ahead of any listener that is added later. */
export function countMessages(connection: Connection, declarations: readonly Declaration[], count: () => void): void {
  for (const declaration of new Set(declarations)) {
    const message = declaration as Message;
    if (message.kind === 'message' && message.channel === 'reliable') connection.onMessage(message, count);
  }
}

/** What a sender puts in a `tell` record. */
export type Tell = Pick<RoomRecord<'tell'>, 'event' | 'to'>;

/** Throws on an argument that is wrong or over its limit. */
export function encodeTell(name: string, data: Json | undefined, to: string | undefined): Tell {
  return { event: encodeBroadcast(name, data), to: to === undefined ? '' : checkText('to', to, TEXT_BYTES.id, 1) };
}

/** What a `tell` record says. Undefined when it is malformed. */
export function readTell({ event, to }: Tell): { name: string; data?: Json; to?: string } | undefined {
  const decoded = decodeBroadcast(event);
  return decoded && { name: decoded.name, data: decoded.data, to: to || undefined };
}

/** A parcel as the game gave it. Undefined for one of the protocol's own. */
export function unpack({ message, bytes }: Parcel): Sending | undefined {
  if (message) {
    const decoded = message.decode(bytes);
    return decoded.ok ? { kind: 'message', message, value: decoded.value } : undefined;
  }
  const record = decodeRecord(bytes);
  if (record?.kind === 'chat' || record?.kind === 'line') return { kind: 'chat', text: record.text };
  if (record?.kind === 'rename') return { kind: 'rename', name: record.name };
  const told = record?.kind === 'tell' ? readTell(record) : undefined;
  return told && { kind: 'tell', ...told };
}
