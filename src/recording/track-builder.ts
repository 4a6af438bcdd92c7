import { checkInteger } from '../base/index.js';
import type { ByteReader } from '../bits/index.js';
import { type Rig, RIG_LIMITS } from '../pose/index.js';
import type { FileBudget } from './file-budget.js';
import { PACKET_FLAGS, PARENT, RECORD, RECORDING_LIMITS as LIMITS } from './file-format.js';
import { blockCapacity } from './frame-block.js';
import { PackedPoses } from './packed-poses.js';
import type { Meta, Parent, RecordedEvent, Track } from './recording.js';
import type { TrackStart } from './recording-writer.js';

/** Reads a moment, and fails on one that is out of range. */
export function readTime(reader: ByteReader): number {
  const timeMs = reader.f64();
  return Math.abs(timeMs) <= LIMITS.timeMs ? timeMs : reader.fail();
}

/** Gathers one track's records. Each is checked whole before any of it counts. */
export class TrackBuilder {
  readonly #start: TrackStart;
  readonly #budget: FileBudget;
  readonly #poses: PackedPoses;
  /**
   * Each frame's time from the track's start. It stays empty when the track has a rate, because a block of a few bytes
   * can stand for hundreds of frames, and a small file could then take much memory.
   */
  readonly #offsetsMs: number[] = [];
  readonly #metas: { timeMs: number; meta: Meta }[] = [];
  readonly #parents: { frame: number; parent: Parent }[] = [{ frame: 0, parent: null }];
  readonly #teleports = new Set<number>();
  readonly #events: RecordedEvent[] = [];
  #microseconds = 0;
  #bytes = 0;
  #leaveMs: number | undefined;

  /** The track that a track record starts; undefined when the record is malformed. */
  static read(reader: ByteReader, rigs: Rig[], file: Uint8Array, budget: FileBudget): TrackBuilder | undefined {
    const id = reader.text(LIMITS.nameBytes);
    const peer = reader.text(LIMITS.nameBytes);
    const storage = reader.varint(1) === 0 ? 'lossless' : 'packets';
    const startMs = readTime(reader);
    const rate = reader.f64();
    const meta = readMeta(reader);
    const rig = rigs[reader.varint(LIMITS.rigs)];
    const even = rate >= LIMITS.minRate && rate <= LIMITS.maxRate;
    if (reader.failed || !rig || !(even || (rate === 0 && storage === 'packets'))) return undefined;
    return new TrackBuilder({ id, peer, rig, storage, startMs, meta, rate: rate || undefined }, file, budget);
  }

  private constructor(start: TrackStart, file: Uint8Array, budget: FileBudget) {
    this.#start = start;
    this.#budget = budget;
    this.#poses = new PackedPoses(file, start);
  }

  get frameCount(): number {
    return this.#poses.frameCount;
  }

  get firstMs(): number {
    return this.#start.startMs + this.#offsetMs(0);
  }

  get lastMs(): number {
    return Math.max(this.#start.startMs + this.#offsetMs(this.frameCount - 1), this.#leaveMs ?? -Infinity);
  }

  /** Returns false when the record is malformed. */
  add(type: number, reader: ByteReader, recordBytes: number): boolean {
    if (this.#leaveMs !== undefined) return false;
    if (type !== RECORD.frames && type !== RECORD.packet) return this.#addMoment(type, reader);
    if ((type === RECORD.frames) !== (this.#start.storage === 'lossless')) return false;
    const added = type === RECORD.frames ? this.#addFrames(reader) : this.#addPacket(reader);
    if (added) this.#bytes += recordBytes;
    return added;
  }

  /** The track, with its times counted from `zeroMs`. Call it once. */
  finish(zeroMs: number, recordingEndMs: number): Track {
    const { id, peer, rig, storage, rate, startMs, meta } = this.#start;
    const { frameCount } = this;
    const timeMsOf = (frame: number): number =>
      startMs - zeroMs + this.#offsetMs(checkInteger('frame', frame, 0, frameCount - 1));
    const firstMs = timeMsOf(0);
    const endMs = Math.max((this.#leaveMs ?? recordingEndMs) - zeroMs, timeMsOf(frameCount - 1));
    const inOrder = <T extends { timeMs: number }>(moments: T[]): T[] =>
      moments
        .splice(0)
        .map((moment) => ({ ...moment, timeMs: Math.min(Math.max(moment.timeMs - zeroMs, firstMs), endMs) }))
        .sort((a, b) => a.timeMs - b.timeMs);
    return {
      id,
      peer,
      rig,
      storage,
      rate,
      frameCount,
      startMs: firstMs,
      endMs,
      metas: [{ timeMs: firstMs, meta }, ...inOrder(this.#metas)],
      parents: this.#parents,
      teleports: this.#teleports,
      events: inOrder(this.#events),
      bytes: this.#bytes,
      timeMsOf,
      openPoses: () => this.#poses.open(),
    };
  }

  #offsetMs(frame: number): number {
    const { rate } = this.#start;
    return rate === undefined ? this.#offsetsMs[frame]! : (frame * 1000) / rate;
  }

  #addFrames(reader: ByteReader): boolean {
    const count = reader.varint(blockCapacity(this.#start.rig.poseLength));
    if (count === 0) return false;
    this.#budget.spend('frames', count);
    this.#poses.add(reader.bytes(reader.remaining), count, true);
    return true;
  }

  #addPacket(reader: ByteReader): boolean {
    const frame = this.frameCount;
    const microseconds = this.#microseconds + reader.varint(2000 * LIMITS.timeMs - this.#microseconds);
    const flags = reader.u8();
    const keyframe = (flags & PACKET_FLAGS.keyframe) !== 0;
    const parent = readParent(reader, (flags >> PACKET_FLAGS.parentShift) & 3);
    if (reader.failed || (!keyframe && this.#poses.runLength >= LIMITS.runFrames)) return false;
    this.#budget.spend('frames', 1);
    this.#poses.add(reader.bytes(reader.remaining), 1, keyframe);
    this.#microseconds = microseconds;
    if (this.#start.rate === undefined) this.#offsetsMs.push(microseconds / 1000);
    if (flags & PACKET_FLAGS.teleported) this.#teleports.add(frame);
    if (parent !== undefined) this.#parents[frame === 0 ? 0 : this.#parents.length] = { frame, parent };
    return true;
  }

  #addMoment(type: number, reader: ByteReader): boolean {
    const timeMs = readTime(reader);
    if (type === RECORD.meta) {
      const meta = readMeta(reader);
      if (!reader.failed) this.#metas.push({ timeMs, meta });
    } else if (type === RECORD.event) {
      const event = { timeMs, name: reader.text(LIMITS.nameBytes), data: reader.json(LIMITS.jsonBytes) };
      if (!reader.failed) this.#events.push(event);
    } else if (!reader.failed) this.#leaveMs = timeMs;
    return !reader.failed;
  }
}

function readParent(reader: ByteReader, change: number): Parent | undefined {
  if (change === PARENT.same) return undefined;
  if (change === PARENT.world) return null;
  const name = reader.text(LIMITS.nameBytes);
  return change === PARENT.anchor ? { anchor: name } : { avatar: name, bone: reader.varint(RIG_LIMITS.bones - 1) };
}

function readMeta(reader: ByteReader): Meta {
  const meta = reader.json(LIMITS.jsonBytes);
  if (typeof meta !== 'object' || meta === null || Array.isArray(meta)) reader.fail();
  return meta as Meta;
}
