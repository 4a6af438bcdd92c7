import { checkInteger, checkNumber, describe } from '../base/index.js';
import { ByteWriter, checkText, encodeText } from '../bits/index.js';
import { checkPose, encodeRig, type Pose, type Rig, RIG_LIMITS } from '../pose/index.js';
import { fileHeader, frameRecord, PACKET_FLAGS, PARENT, RECORD, RECORDING_LIMITS as LIMITS } from './file-format.js';
import { FileBudget } from './file-budget.js';
import { blockCapacity, packFrames } from './frame-block.js';
import type { Json, Meta, Parent, Track } from './recording.js';

/** What starts a track. */
export interface TrackStart extends Pick<Track, 'id' | 'peer' | 'rig' | 'storage'> {
  readonly meta: Meta;
  /** The moment of its first frame. */
  readonly startMs: number;
  /** For evenly spaced frames, which lossless ones must be. */
  readonly rate?: number;
}

/** A codec's packet, and what rides beside it. */
export interface PacketEntry {
  readonly timeMs: number;
  readonly packet: Uint8Array;
  readonly keyframe: boolean;
  readonly teleported?: boolean;
  readonly parent?: Parent;
}

/** Adds to one track. A call that throws has written nothing that a reader would refuse. */
export interface TrackWriter {
  frames(poses: readonly Pose[]): void;
  packet(entry: PacketEntry): void;
  meta(timeMs: number, meta: Meta): void;
  event(timeMs: number, name: string, data: Json | undefined): void;
  leave(timeMs: number): void;
}

/** Writes a `.pose` file front to back, handing over the header and then one whole record at a time. */
export class RecordingWriter {
  readonly #write: (chunk: Uint8Array<ArrayBuffer>) => void;
  readonly #budget = new FileBudget();
  readonly #rigIndexes = new Map<number, number>();
  #trackCount = 0;

  constructor(write: (chunk: Uint8Array<ArrayBuffer>) => void) {
    this.#write = write;
    write(fileHeader());
  }

  addTrack(start: TrackStart): TrackWriter {
    const { rig, startMs, rate } = start;
    const head = new ByteWriter().blob(nameBytes('id', start.id)).blob(nameBytes('peer', start.peer));
    head.u8(start.storage === 'lossless' ? 0 : 1).f64(checkRecordedTime(startMs));
    head.f64(rate === undefined ? 0 : checkNumber('rate', rate, LIMITS.minRate, LIMITS.maxRate));
    head.blob(metaBytes(start.meta)).varint(this.#rigIndex(rig));
    this.#budget.spend('tracks', 1);
    this.#emit(RECORD.track, head);

    const index = this.#trackCount++;
    const begin = (): ByteWriter => new ByteWriter().varint(index);
    let lastMicroseconds = 0;
    let lastParent: Parent = null;
    return {
      frames: (poses) => {
        checkInteger('the number of frames', poses.length, 0, LIMITS.frames);
        poses.forEach((pose, frame) => checkPose(rig, pose, `frames[${frame}]`));
        this.#budget.spend('frames', poses.length);
        const capacity = blockCapacity(rig.poseLength);
        for (let from = 0; from < poses.length; from += capacity) {
          const block = poses.slice(from, from + capacity);
          this.#emit(RECORD.frames, begin().varint(block.length).bytes(packFrames(block, rig.poseLength)));
        }
      },
      packet: ({ timeMs, packet, keyframe, teleported, parent = null }) => {
        const microseconds = Math.max(Math.round((checkRecordedTime(timeMs) - startMs) * 1000), lastMicroseconds);
        const out = begin().varint(microseconds - lastMicroseconds);
        const flags = (keyframe ? PACKET_FLAGS.keyframe : 0) | (teleported ? PACKET_FLAGS.teleported : 0);
        writeFlagsAndParent(out, flags, parent, lastParent);
        this.#budget.spend('frames', 1);
        this.#emit(RECORD.packet, out.bytes(packet));
        lastMicroseconds = microseconds;
        lastParent = parent;
      },
      meta: (timeMs, meta) => this.#emit(RECORD.meta, begin().f64(checkRecordedTime(timeMs)).blob(metaBytes(meta))),
      event: (timeMs, name, data) => {
        const out = begin().f64(checkRecordedTime(timeMs)).blob(nameBytes('name', name));
        this.#emit(RECORD.event, out.blob(jsonBytes('data', data)));
      },
      leave: (timeMs) => this.#emit(RECORD.leave, begin().f64(checkRecordedTime(timeMs))),
    };
  }

  /** Marks the file as whole. Tracks that have not left last until `timeMs`. */
  end(timeMs: number): void {
    this.#emit(RECORD.end, new ByteWriter().f64(checkRecordedTime(timeMs)));
  }

  #rigIndex(rig: Rig): number {
    if (!this.#rigIndexes.has(rig.hash)) {
      const description = encodeRig(rig);
      this.#budget.spendOnRig(description);
      this.#write(frameRecord(RECORD.rig, description));
      this.#rigIndexes.set(rig.hash, this.#rigIndexes.size);
    }
    return this.#rigIndexes.get(rig.hash)!;
  }

  #emit(type: number, payload: ByteWriter): void {
    this.#write(frameRecord(type, payload.view()));
  }
}

/** The file that `fill` writes, in one piece. */
export function writeRecording(fill: (writer: RecordingWriter) => void): Uint8Array<ArrayBuffer> {
  const file = new ByteWriter(4096);
  fill(new RecordingWriter((chunk) => file.bytes(chunk)));
  return file.take();
}

function writeFlagsAndParent(out: ByteWriter, flags: number, parent: Parent, last: Parent): void {
  const start = (change: number): ByteWriter => out.u8(flags | (change << PACKET_FLAGS.parentShift));
  if (parent === last || JSON.stringify(parent) === JSON.stringify(last)) start(PARENT.same);
  else if (parent === null) start(PARENT.world);
  else if ('anchor' in parent) start(PARENT.anchor).blob(nameBytes('parent.anchor', parent.anchor));
  else {
    start(PARENT.avatar).blob(nameBytes('parent.avatar', parent.avatar));
    out.varint(checkInteger('parent.bone', parent.bone, 0, RIG_LIMITS.bones - 1));
  }
}

function checkRecordedTime(timeMs: number): number {
  return checkNumber('timeMs', timeMs, -LIMITS.timeMs, LIMITS.timeMs);
}

function nameBytes(name: string, text: string): Uint8Array {
  return encodeText(checkText(name, text, LIMITS.nameBytes));
}

function jsonBytes(name: string, value: Json | undefined): Uint8Array {
  return encodeText(checkText(`${name} as JSON`, JSON.stringify(value) ?? '', LIMITS.jsonBytes));
}

function metaBytes(meta: Meta): Uint8Array {
  const bytes = jsonBytes('meta', meta);
  if (bytes[0] !== 0x7b) throw new TypeError(`meta must be a plain object, got ${describe(meta)}`);
  return bytes;
}
