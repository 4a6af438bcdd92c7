// A text channel's message is a prefix and then base64. docs/formats/text.md gives the layout.

import { strFromU8, strToU8 } from 'fflate';
import { ByteReader, ByteWriter, varintLength } from '../bits/index.js';

/** The most characters that a message may have. */
export const MAX_TEXT_LENGTH = 1_000_000;

const PREFIX = 'posewire1:';
/** The sender, and the most that the three varints after it take. */
const HEADER_BYTES = 4 + 3 * 8;

/** One message of a text channel. */
export interface TextMessage {
  /** Picked at random by each end. */
  readonly sender: number;
  /** Counts the sender's messages. */
  readonly sequence: number;
  /** The most messages in a row that the sender has lately missed from anyone. */
  readonly missed: number;
  /** The number of the first packet among all of the sender's. The others follow on. */
  readonly firstPacket: number;
  readonly packets: readonly Uint8Array[];
}

/** How many bytes of packets always fit in a message of `maxLength` characters. */
export function textCapacity(maxLength: number): number {
  return Math.floor((maxLength - PREFIX.length) / 4) * 3 - HEADER_BYTES;
}

/** How much of that a packet takes. */
export function packetBytes(packet: Uint8Array): number {
  return varintLength(packet.length) + packet.length;
}

/** The message as ASCII that JSON need not escape. */
export function writeTextMessage({ sender, sequence, missed, firstPacket, packets }: TextMessage): string {
  const out = new ByteWriter().u32(sender).varint(sequence).varint(missed).varint(firstPacket);
  for (const packet of packets) out.blob(packet);
  return PREFIX + btoa(strFromU8(out.view(), true));
}

/** Undefined for anything but a whole message. */
export function readTextMessage(text: unknown): TextMessage | undefined {
  if (typeof text !== 'string' || text.length > MAX_TEXT_LENGTH || !text.startsWith(PREFIX)) return undefined;
  let reader: ByteReader;
  try {
    reader = new ByteReader(strToU8(atob(text.slice(PREFIX.length)), true));
  } catch {
    return undefined;
  }
  const [sender, sequence, missed, firstPacket] = [reader.u32(), reader.varint(), reader.varint(), reader.varint()];
  const packets: Uint8Array[] = [];
  while (reader.remaining > 0) packets.push(reader.blob());
  return reader.failed ? undefined : { sender, sequence, missed, firstPacket, packets };
}
