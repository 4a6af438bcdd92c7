// docs/formats/pose-packets.md, "Header"
import { Reader, times } from './bytes.js';
import { demand } from './refusal.js';

const LAP = 16_384;

const modulo = (a: number, b: number) => ((a % b) + b) % b;

export interface Format {
  /** 0 is `delta`, 1 is `predictive`, and 2 is that against clips. */
  codec: number;
  setting: number;
  rigHash: number;
}

export interface Header {
  sequence: number;
  /** Only a keyframe has one. */
  format?: Format;
  age: number;
  gap: number;
  /** Sequence numbers, newest first. */
  references: number[];
  /** The packet inside a repeat. */
  inner?: Header;
  /** With the lap's mask taken off. */
  body: Uint8Array;
}

function readBody(reader: Reader): Uint8Array {
  const body = Uint8Array.from(reader.rest());
  demand(body.length > 0);
  return body;
}

function readKeyframe(reader: Reader, lowBits: number): Header {
  const formatByte = reader.unsigned(1);
  demand(formatByte >> 4 === 1, 'wrong-version');
  const format = { codec: formatByte % 16, rigHash: reader.unsigned(4), setting: reader.unsigned(2) };
  const lap = reader.varint();
  demand(lap < 2 ** 28);
  return { sequence: lap * LAP + lowBits, format, age: 0, gap: 0, references: [], body: readBody(reader) };
}

function readPlan(reader: Reader, kind: number): { count: number; age: number; gap: number } {
  if (kind === 1) return { count: 3, age: 1, gap: 1 };
  if (kind === 3) return { count: 1, age: 1, gap: 0 };
  const first = reader.unsigned(1);
  const [age, shape] = [first >> 2, first % 4];
  if (shape === 0) return { count: 1, age, gap: 0 };
  if (shape < 3) return { count: 3, age, gap: shape === 1 ? 1 : age };
  const second = reader.unsigned(1);
  const [gap, count] = [second >> 2, second % 4];
  demand(count >= 2 && gap >= 1);
  return { count, age, gap };
}

function readInner(packet: Uint8Array, outerLowBits: number, newest: number): Header {
  demand(packet[0] % 4 !== 3);
  const inner = readHeader(packet, newest);
  demand(modulo(inner.sequence + 1, LAP) === outerLowBits);
  return inner;
}

/** Splits a packet into its header's fields and its body. `newest` is the receiver's newest sequence number. */
export function readHeader(packet: Uint8Array, newest: number): Header {
  const reader = new Reader(packet);
  const lead = reader.unsigned(2);
  const [lowBits, kind] = [lead >> 2, lead % 4];
  if (kind === 0) return readKeyframe(reader, lowBits);

  const { count, age, gap } = readPlan(reader, kind);
  demand(age >= 1 && age + (count - 1) * gap <= 63);
  const innerPacket = kind === 3 ? reader.take(reader.varint()) : undefined;
  const body = readBody(reader);
  const inner = innerPacket && readInner(innerPacket, lowBits, newest);
  const earliest = newest - LAP / 2;
  const sequence = inner ? inner.sequence + 1 : earliest + modulo(lowBits - earliest, LAP);
  body[0] ^= modulo(Math.floor(sequence / LAP) * 157, 256);
  return { sequence, age, gap, references: times(count, (index) => sequence - age - index * gap), inner, body };
}
