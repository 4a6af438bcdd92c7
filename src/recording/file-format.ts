// The framing of a `.pose` file, as docs/formats/pose-file.md lays it out.
import { type ByteReader, ByteWriter, crc32 } from '../bits/index.js';

/** As in PNG, the high first byte, the CRLF and the Ctrl-Z show a transfer that treated the file as text. */
export const MAGIC: readonly number[] = [0x89, 0x50, 0x4f, 0x53, 0x45, 0x0d, 0x0a, 0x1a];

/** The version that is written, and the newest that is read. */
const FILE_VERSION = 1;

/** Record types. Zero is never one, because a crash may leave a file padded with zeros. */
export const RECORD = { rig: 1, track: 2, frames: 3, packet: 4, meta: 5, event: 6, leave: 7, end: 8 } as const;

/** The flags of a packet record. The two bits above `teleported` hold a `PARENT` value. */
export const PACKET_FLAGS = { keyframe: 1, teleported: 2, parentShift: 2 } as const;

/** How a packet record changes its track's parent. */
export const PARENT = { same: 0, world: 1, anchor: 2, avatar: 3 } as const;

/** The most that one file may hold. */
export const RECORDING_LIMITS = {
  recordBytes: 2 ** 23,
  /** All rigs together, inflated. */
  rigBytes: 2 ** 25,
  rigs: 2 ** 12,
  tracks: 2 ** 16,
  /** Of all tracks together. */
  frames: 2 ** 24,
  /** From one keyframe to the next, which bounds the cost of a seek. */
  runFrames: 256,
  blockFrames: 256,
  blockFloats: 2 ** 20,
  /** An id, a peer, an anchor or an event's name. */
  nameBytes: 1024,
  /** One meta, or one event's data. */
  jsonBytes: 2 ** 16,
  /** Times stay within this of zero, where a double still holds microseconds. Unix times fit until 2109. */
  timeMs: 2 ** 42,
  minRate: 0.001,
  maxRate: 100_000,
} as const;

/** Why a file was refused. */
export type RecordingErrorCode = 'not-a-recording' | 'newer-version' | 'damaged' | 'too-large' | 'empty';

/** The one error that a file's contents can cause. Its message gives the cause in words. */
export class RecordingError extends Error {
  /** Always `RecordingError`. */
  override readonly name = 'RecordingError';
  /** The cause, as a fixed word. */
  readonly code: RecordingErrorCode;

  constructor(code: RecordingErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** Whether `bytes` start as a `.pose` file does. */
export function isRecording(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, at) => bytes[at] === byte);
}

/** The first bytes of every file. */
export function fileHeader(): Uint8Array<ArrayBuffer> {
  return new ByteWriter(16).bytes(Uint8Array.from(MAGIC)).u16(FILE_VERSION).take();
}

/** Moves `file` past the header, and returns the version. */
export function readFileHeader(file: ByteReader): number {
  const magic = file.bytes(Math.min(MAGIC.length, file.remaining));
  if (magic.length === 0) throw new RecordingError('not-a-recording', 'the file is empty');
  if (magic.some((byte, at) => byte !== MAGIC[at])) {
    const mangled = String.fromCharCode(...magic).includes('POSE');
    const cause = mangled ? 'it seems to have been altered by a transfer as text' : 'its first bytes are wrong';
    throw new RecordingError('not-a-recording', `this is not a .pose file: ${cause}`);
  }
  const version = file.u16();
  if (file.failed) throw new RecordingError('damaged', 'the file is cut short inside its header');
  if (version === 0) throw new RecordingError('damaged', 'the file claims version 0, which does not exist');
  if (version > FILE_VERSION) {
    throw new RecordingError(
      'newer-version',
      `the file was written by a newer posewire (format version ${version}; this one reads up to ${FILE_VERSION}). Update posewire to read it`,
    );
  }
  return version;
}

/** A whole record: type, length, payload, and a checksum of those three. */
export function frameRecord(type: number, payload: Uint8Array): Uint8Array<ArrayBuffer> {
  const out = new ByteWriter(payload.length + 9).u8(type).blob(payload);
  return out.u32(crc32(out.view())).take();
}

/** The record at which `file`, a reader of `bytes`, stands; or why there is none. */
export function readRecord(
  file: ByteReader,
  bytes: Uint8Array,
): { type: number; payload: Uint8Array } | 'cut-short' | 'damaged' {
  const start = file.offset;
  const type = file.u8();
  if (type === 0) return bytes.subarray(start).every((byte) => byte === 0) ? 'cut-short' : 'damaged';
  const length = file.varint();
  if (length > RECORDING_LIMITS.recordBytes) return 'damaged';
  const payload = file.bytes(length);
  const covered = bytes.subarray(start, file.offset);
  const checksum = file.u32();
  if (file.failed) return 'cut-short';
  return checksum === crc32(covered) ? { type, payload } : 'damaged';
}
