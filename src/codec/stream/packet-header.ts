// The header that the codecs share, as docs/formats/pose-packets.md lays it out.
import { type ByteReader, wrapSequence, writeVarint } from '../../bits/index.js';
import type { FrameCodec } from '../frame-codec.js';
import {
  ageOf,
  countOf,
  gapOf,
  KEYFRAME,
  planOf,
  reachOf,
  type ReferencePlan,
  STEADY,
  WINDOW,
} from './reference-plan.js';

/** Sequence numbers in packets, results and acknowledgements wrap at 2 to this power. */
export const POSE_SEQUENCE_BITS = 14;
/** A keyframe's header is the longest: 9 bytes and a varint of at most 4. */
export const MAX_HEADER_BYTES = 13;

const FORMAT_VERSION = 1;
const LAP = 2 ** POSE_SEQUENCE_BITS;
const [KIND_KEYFRAME, KIND_STEADY, KIND_PLANNED, KIND_REPEAT] = [0, 1, 2, 3];
const [SHAPE_ONE, SHAPE_ADJACENT, SHAPE_EVEN, SHAPE_SPELT_OUT] = [0, 1, 2, 3];

/** A parsed header. The keyframe fields are left as they were by other packets. */
export interface PacketHeader {
  wireSequence: number;
  plan: ReferencePlan;
  /** The length of the packet that is carried again between this header and its body, or 0. */
  repeatBytes: number;
  /** Keyframes only: the whole sequence number. */
  sequence: number;
  codecId: number;
  setting: number;
  rigHash: number;
}

export function createHeader(): PacketHeader {
  return { wireSequence: 0, plan: KEYFRAME, repeatBytes: 0, sequence: 0, codecId: 0, setting: 0, rigHash: 0 };
}

/** Whether a packet can be decoded with nothing before it. */
export function isKeyframe(packet: Uint8Array): boolean {
  return packet.length > 2 && (packet[0]! & 3) === KIND_KEYFRAME;
}

/** The codec that a keyframe names. */
export function keyframeCodec(keyframe: Uint8Array): number {
  return keyframe[2]! & 15;
}

/** The sequence number that decoding the packet would report. */
export function packetSequence(packet: Uint8Array): number {
  return (packet[0]! | (packet[1]! << 8)) >> 2;
}

/**
 * What the first byte of a body is xored with: how often the sequence has wrapped. It costs no bits, and makes a
 * packet that is a whole lap early or late fail to parse, where it would otherwise find the wrong references.
 */
export function lapMask(sequence: number): number {
  return Math.imul(Math.floor(sequence / LAP), 157) & 255;
}

function writeLead(out: Uint8Array, kind: number, sequence: number): void {
  const lead = (wrapSequence(sequence, POSE_SEQUENCE_BITS) << 2) | kind;
  out[0] = lead;
  out[1] = lead >> 8;
}

/** Writes a header at the start of `out`, and returns its length. */
export function writeHeader(
  out: Uint8Array,
  sequence: number,
  plan: ReferencePlan,
  codec: FrameCodec,
  rigHash: number,
): number {
  if (plan === STEADY) {
    writeLead(out, KIND_STEADY, sequence);
    return 2;
  }
  if (plan === KEYFRAME) {
    writeLead(out, KIND_KEYFRAME, sequence);
    out[2] = (FORMAT_VERSION << 4) | codec.id;
    for (let i = 0; i < 4; i++) out[3 + i] = rigHash >>> (8 * i);
    out[7] = codec.setting;
    out[8] = codec.setting >> 8;
    return writeVarint(out, 9, Math.floor(sequence / LAP));
  }
  writeLead(out, KIND_PLANNED, sequence);
  const age = ageOf(plan);
  let shape = SHAPE_SPELT_OUT;
  if (countOf(plan) === 1) shape = SHAPE_ONE;
  else if (plan === planOf(3, age, 1)) shape = SHAPE_ADJACENT;
  else if (plan === planOf(3, age, age)) shape = SHAPE_EVEN;
  out[2] = (age << 2) | shape;
  if (shape !== SHAPE_SPELT_OUT) return 3;
  out[3] = (gapOf(plan) << 2) | countOf(plan);
  return 4;
}

/** Writes the header of a packet that carries the packet before it again, and that packet. Returns where they end. */
export function writeRepeatHeader(out: Uint8Array, sequence: number, repeated: Uint8Array): number {
  writeLead(out, KIND_REPEAT, sequence);
  const at = writeVarint(out, 2, repeated.length);
  out.set(repeated, at);
  return at + repeated.length;
}

/** Parses a header into `header`, or says what is wrong with it. */
export function readHeader(reader: ByteReader, header: PacketHeader): 'malformed' | 'wrong-version' | undefined {
  const lead = reader.u16();
  const kind = lead & 3;
  header.wireSequence = lead >> 2;
  header.repeatBytes = 0;
  if (kind === KIND_STEADY) header.plan = STEADY;
  else if (kind === KIND_PLANNED) header.plan = readPlan(reader);
  else if (kind === KIND_REPEAT) {
    header.plan = planOf(1, 1, 0);
    header.repeatBytes = reader.varint() || reader.fail();
  } else {
    const format = reader.u8();
    if (!reader.failed && format >> 4 !== FORMAT_VERSION) return 'wrong-version';
    header.plan = KEYFRAME;
    header.codecId = format & 15;
    header.rigHash = reader.u32();
    header.setting = reader.u16();
    header.sequence = reader.varint(2 ** 28 - 1) * LAP + header.wireSequence;
  }
  return reader.failed || reader.remaining <= header.repeatBytes ? 'malformed' : undefined;
}

function readPlan(reader: ByteReader): ReferencePlan {
  const byte = reader.u8();
  const age = byte >> 2;
  const shape = byte & 3;
  let plan = shape === SHAPE_ONE ? planOf(1, age, 0) : planOf(3, age, shape === SHAPE_EVEN ? age : 1);
  if (shape === SHAPE_SPELT_OUT) {
    const more = reader.u8();
    plan = planOf(more & 3, age, more >> 2);
    if (countOf(plan) < 2 || gapOf(plan) === 0) reader.fail();
  }
  return age === 0 || reachOf(plan) >= WINDOW ? reader.fail() : plan;
}
