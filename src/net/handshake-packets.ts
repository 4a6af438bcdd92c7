import { ByteReader, ByteWriter, truncateText } from '../bits/index.js';
import type { CloseCode } from './connection.js';
import { MAX_PACKET_BYTES, MAX_TRANSFER_BYTES, MIN_PACKET_BYTES } from './settings.js';
import { PACKET, PROTOCOL_VERSION } from './wire.js';

/** What each end tells the other at the handshake. */
export interface Greeting {
  readonly session: number;
  readonly ordered: boolean;
  readonly maxPacketBytes: number;
  readonly maxTransferBytes: number;
  readonly declarationsHash: number;
  readonly payload: Uint8Array;
}

/** A hello from another version, of which only the start can be read. */
export interface ForeignGreeting {
  readonly session: number;
  readonly version: number;
}

/** A close packet. */
export interface Farewell {
  readonly session: number;
  readonly code: CloseCode;
  readonly reason: string;
  /** With `wrong-declarations`, the sender's own, as its catalogue describes them. */
  readonly description: Uint8Array;
}

export const GREETING_HEADER_BYTES = 17;
export const MAX_GREETING_BYTES = 4096;
export const MAX_REASON_BYTES = 400;

/** "pw", so that stray bytes are seldom taken for a hello from another version. */
const MAGIC = 0x7770;

/** A close packet's code is an index into this. */
const CLOSE_CODES: readonly CloseCode[] = [
  'closed',
  'refused',
  'timeout',
  'stalled',
  'overflow',
  'wrong-version',
  'wrong-declarations',
  'link-failed',
];

/** As much of `text` as fits in a reason, cut between characters. */
export function shorten(text: string): string {
  return truncateText(text, MAX_REASON_BYTES);
}

export function writeGreeting(type: 'hello' | 'welcome', greeting: Greeting): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter().u8(PACKET[type]).u16(MAGIC).u8(PROTOCOL_VERSION).u16(greeting.session);
  out.u8(Number(greeting.ordered)).u16(greeting.maxPacketBytes).u32(greeting.maxTransferBytes);
  return out.u32(greeting.declarationsHash).bytes(greeting.payload).take();
}

/** Undefined when it is malformed. The payload is a copy. */
export function readGreeting(packet: Uint8Array): Greeting | ForeignGreeting | undefined {
  const reader = new ByteReader(packet.subarray(1));
  const magic = reader.u16();
  const version = reader.u8();
  const session = reader.u16();
  if (reader.failed || magic !== MAGIC) return undefined;
  if (version !== PROTOCOL_VERSION) return { session, version };
  const ordered = reader.varint(1) === 1;
  const maxPacketBytes = reader.u16();
  const maxTransferBytes = reader.u32();
  const declarationsHash = reader.u32();
  const sound =
    !reader.failed &&
    maxPacketBytes >= MIN_PACKET_BYTES &&
    maxPacketBytes <= MAX_PACKET_BYTES &&
    maxTransferBytes <= MAX_TRANSFER_BYTES &&
    reader.remaining <= MAX_GREETING_BYTES;
  if (!sound) return undefined;
  const payload = new Uint8Array(reader.bytes(reader.remaining));
  return { session, ordered, maxPacketBytes, maxTransferBytes, declarationsHash, payload };
}

export function writeFarewell({ session, code, reason, description }: Farewell): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter().u8(PACKET.close).u16(session).u8(CLOSE_CODES.indexOf(code));
  return out.text(shorten(reason)).blob(description).take();
}

/** Undefined when it is malformed. The description is a view. */
export function readFarewell(packet: Uint8Array): Farewell | undefined {
  const reader = new ByteReader(packet.subarray(1));
  const session = reader.u16();
  const code = CLOSE_CODES[reader.u8()];
  const reason = reader.text(MAX_REASON_BYTES);
  const description = reader.blob();
  return code && reader.finished ? { session, code, reason, description } : undefined;
}
