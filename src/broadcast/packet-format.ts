// A broadcast packet is a short header and then messages. docs/formats/broadcast.md gives the layout.

import { ByteReader, ByteWriter, crc32, varintLength } from '../bits/index.js';

/** The version of the broadcast format. */
export const BROADCAST_VERSION = 1;

/** No UTF-8 text starts with this byte. */
export const MAGIC = 0xf7;
/** The second byte of a packet that holds only poses: the short form, which is nearly all the traffic. */
export const PLAIN = 0xb0 + BROADCAST_VERSION;
/** The second byte of any other packet. It has a version and a checksum, so that chance never changes who is here. */
export const SEALED = 0x70;
const SEALED_OVERHEAD_BYTES = 11;

/** The kinds of message, by their number on the wire. */
export const KINDS = ['pose', 'description', 'event', 'leave', 'ask', 'ask-resource', 'resource', 'part'] as const;

export type Kind = (typeof KINDS)[number];

/** A message's slot is one of its sender's avatars, counted from 1 and never reused. This slot is all of them. */
export const EVERY_SLOT = 0;
const MAX_SLOT = 2 ** 26;

export interface Message {
  readonly kind: Kind;
  readonly slot: number;
  readonly body: Uint8Array;
  /** Whether it means nothing to version 1, and must go in a packet which that version drops whole. */
  readonly extended?: boolean;
}

/** The goodbye for one slot, or every one. */
export function goodbye(slot: number): Message {
  return { kind: 'leave', slot, body: new Uint8Array(0) };
}

/** A peer id as the game sees it. */
export function nameOfPeer(peerId: number): string {
  return (peerId >>> 0).toString(16).padStart(8, '0');
}

/** The id that an avatar has on every screen. */
export function nameOfAvatar(peerId: number, slot: number): string {
  return `${nameOfPeer(peerId)}-${slot}`;
}

/** In a plain packet, a pose of this kind makes the packet an extended one. */
const EXTENDED_POSE = 1;

const tagOf = ({ kind, slot }: Message): number => (slot * KINDS.length + KINDS.indexOf(kind)) * 2;

/** The most that a message adds to a packet. */
export function messageBytes(message: Message): number {
  return varintLength(tagOf(message)) + varintLength(message.body.length) + message.body.length;
}

/** How many bytes of messages always fit in a packet. */
export function packetCapacity(maxPacketBytes: number): number {
  return maxPacketBytes - SEALED_OVERHEAD_BYTES;
}

/** Appends messages. The last says so in its tag, in place of a length. */
export function writeMessages(out: ByteWriter, messages: readonly Message[], kindOffset = 0): ByteWriter {
  messages.forEach((message, index) => {
    const tag = tagOf(message) + 2 * kindOffset;
    if (index === messages.length - 1) out.varint(tag + 1).bytes(message.body);
    else out.varint(tag).blob(message.body);
  });
  return out;
}

/**
 * A packet of one or more messages, all extended or none. `out` is scratch. An extended packet starts as any other, so
 * that version 1 does not take it for the game's own, and then differs so that it looks damaged to that version.
 */
export function encodePacket(out: ByteWriter, peerId: number, messages: readonly Message[]): Uint8Array<ArrayBuffer> {
  const plain = messages.every(({ kind }) => kind === 'pose');
  out.u8(MAGIC).u8(plain ? PLAIN : SEALED);
  if (!plain) out.u8(BROADCAST_VERSION);
  const { extended } = messages[0]!;
  writeMessages(out.u32(peerId), messages, plain && extended ? EXTENDED_POSE : 0);
  if (!plain) out.u32(crc32(out.view()) ^ (extended ? -1 : 0));
  return out.take();
}

/** Whether `bytes` start as one of our packets does. */
export function isBroadcastPacket(bytes: Uint8Array): boolean {
  return bytes[0] === MAGIC && (bytes[1] === PLAIN || bytes[1] === SEALED);
}

/** Steps through the messages of a packet without copying them. One reader serves any number of packets. */
export class PacketReader {
  version = 0;
  /** As a signed 32-bit number, which engines keep unboxed. */
  peerId = 0;
  /** After `next`: the message, whose body is `bytes` from `start` to `end`. */
  kind: Kind = 'pose';
  slot = 0;
  start = 0;
  end = 0;
  readonly #reader = new ByteReader();
  #limit = 0;
  #done = true;
  #isPlain = false;

  /** Starts on a packet. False if it is damaged anywhere. Of another version's packet, only `version` is read. */
  open(bytes: Uint8Array): boolean {
    const reader = this.#reader.open(bytes);
    const sealed = bytes[1] === SEALED;
    const limit = bytes.length - (sealed ? 4 : 0);
    if (limit < 7) return false;
    if (sealed) {
      reader.offset = limit;
      const difference = reader.u32() ^ crc32(bytes.subarray(0, limit));
      if (difference !== 0 && difference !== -1) return false;
    }
    reader.offset = 2;
    this.version = sealed ? reader.u8() : BROADCAST_VERSION;
    this.peerId = reader.u32() | 0;
    return this.version !== BROADCAST_VERSION || this.#checkMessages(limit, sealed);
  }

  /** Starts on bare messages, as parts join to. False if they are damaged. */
  openMessages(bytes: Uint8Array): boolean {
    this.#reader.open(bytes);
    return this.#checkMessages(bytes.length, true);
  }

  next(): boolean {
    if (this.#done) return false;
    const reader = this.#reader;
    const tag = reader.varint(MAX_SLOT * KINDS.length * 2 - 1);
    this.#done = (tag & 1) === 1;
    const kind = (tag >> 1) & 7;
    this.kind = this.#isPlain && kind === EXTENDED_POSE ? 'pose' : KINDS[kind]!;
    this.slot = tag >> 4;
    const length = this.#done ? this.#limit - reader.offset : reader.varint();
    this.start = reader.offset;
    this.end = this.start + length;
    if (length < 0 || this.end > this.#limit) reader.fail();
    else reader.offset = this.end;
    return !reader.failed;
  }

  /** Lets go of the bytes. */
  close(): void {
    this.#reader.open();
    this.#done = true;
  }

  /** Walks the framing first, so that a damaged packet is refused whole. */
  #checkMessages(limit: number, anyKind: boolean): boolean {
    const reader = this.#reader;
    const first = reader.offset;
    this.#limit = limit;
    this.#isPlain = !anyKind;
    this.#done = false;
    while (this.next()) if (!anyKind && this.kind !== 'pose') return false;
    reader.offset = first;
    this.#done = reader.failed;
    return !reader.failed;
  }
}
