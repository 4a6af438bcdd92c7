import { describe, viewOfBytes } from '../base/index.js';
import { ByteReader } from '../bits/index.js';
import { decodeRig, type Rig } from '../pose/index.js';
import { FileBudget } from './file-budget.js';
import { readFileHeader, readRecord, RECORD, RECORDING_LIMITS as LIMITS } from './file-format.js';
import type { Recording } from './recording.js';
import { readTime, TrackBuilder } from './track-builder.js';

/** A view of whichever form of bytes the caller has. */
export function toBytes(bytes: Uint8Array | ArrayBuffer): Uint8Array {
  const view = viewOfBytes(bytes);
  if (view) return view;
  throw new TypeError(`bytes must be a Uint8Array or an ArrayBuffer, got ${describe(bytes)}`);
}

/**
 * Reads a `.pose` file. One that is cut short or damaged reads up to its last whole record, and says so in `ending`
 * and `warning`. Throws a `RecordingError` on another kind of file, a newer version, or more than the limits allow.
 * The recording refers to `bytes`, so leave them unchanged.
 */
export function readRecording(bytes: Uint8Array | ArrayBuffer): Recording {
  const whole = toBytes(bytes);
  const file = new ByteReader(whole);
  const version = readFileHeader(file);
  const contents = new Contents(whole);
  let ending: Recording['ending'] = 'complete';
  let goodBytes = file.offset;
  while (ending === 'complete' && contents.endMs === undefined) {
    const record = readRecord(file, whole);
    if (typeof record === 'string') ending = record;
    else if (contents.add(record.type, record.payload, file.offset - goodBytes)) goodBytes = file.offset;
    else ending = 'damaged';
  }
  if (ending === 'complete' && file.remaining > 0) ending = 'damaged';

  const builders = contents.tracks.filter((track) => track.frameCount > 0);
  const startMs = builders.reduce((least, track) => Math.min(least, track.firstMs), Infinity);
  const endMs = builders.reduce((most, track) => Math.max(most, track.lastMs), contents.endMs ?? -Infinity);
  const durationMs = builders.length > 0 ? endMs - startMs : 0;
  const state = ending === 'damaged' ? 'damaged' : 'cut short';
  const warning = `the file is ${state} at byte ${goodBytes} of ${whole.length}; the ${(durationMs / 1000).toFixed(2)} s before that were read`;
  return {
    version,
    tracks: builders.map((track) => track.finish(startMs, endMs)),
    durationMs,
    ending,
    warning: ending === 'complete' ? undefined : warning,
  };
}

/** What the records so far add up to. */
class Contents {
  readonly tracks: TrackBuilder[] = [];
  endMs: number | undefined;
  readonly #rigs: Rig[] = [];
  readonly #budget = new FileBudget();
  readonly #reader = new ByteReader();
  readonly #file: Uint8Array;

  constructor(file: Uint8Array) {
    this.#file = file;
  }

  /** Returns false, having changed nothing, when the record makes no sense. */
  add(type: number, payload: Uint8Array, recordBytes: number): boolean {
    const reader = this.#reader.open(payload);
    if (type > RECORD.end) return true;
    if (type === RECORD.rig) return this.#addRig(payload);
    if (type === RECORD.track) return this.#addTrack(reader);
    if (type !== RECORD.end) return this.tracks[reader.varint(LIMITS.tracks)]?.add(type, reader, recordBytes) ?? false;
    const endMs = readTime(reader);
    if (!reader.failed) this.endMs = endMs;
    return !reader.failed;
  }

  #addRig(description: Uint8Array): boolean {
    this.#budget.spendOnRig(description);
    const rig = decodeRig(description);
    if (rig) this.#rigs.push(rig);
    return rig !== undefined;
  }

  #addTrack(reader: ByteReader): boolean {
    this.#budget.spend('tracks', 1);
    const track = TrackBuilder.read(reader, this.#rigs, this.#file, this.#budget);
    if (track) this.tracks.push(track);
    return track !== undefined;
  }
}
