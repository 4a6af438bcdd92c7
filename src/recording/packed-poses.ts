import { checkInteger, describe } from '../base/index.js';
import { createDecoder } from '../codec/index.js';
import { checkPose, checkPoseLength, type Pose } from '../pose/index.js';
import { RecordingError } from './file-format.js';
import { unpackFrames } from './frame-block.js';
import { lastAtOrBefore, type PoseReader, type Track } from './recording.js';

/** Reads a frame of the run that starts at entry `run`; false when the bytes are damaged. */
type RunReader = (run: number, frame: number, out: Pose) => boolean;

/** Where a track's blocks or packets lie in the file. A run is a block, or a keyframe and the packets that follow it. */
export class PackedPoses {
  frameCount = 0;
  readonly #file: Uint8Array;
  readonly #track: Pick<Track, 'id' | 'rig' | 'storage'>;
  /** Offset and length of each block or packet: a tenth of the memory that a view of each would take. */
  readonly #spans: number[] = [];
  /** The first frame of each run. */
  readonly #runs: number[] = [];

  constructor(file: Uint8Array, track: Pick<Track, 'id' | 'rig' | 'storage'>) {
    this.#file = file;
    this.#track = track;
  }

  /** Frames since the last keyframe, that one included. */
  get runLength(): number {
    return this.frameCount - (this.#runs.at(-1) ?? -Infinity);
  }

  /** `bytes` is a view into the file. */
  add(bytes: Uint8Array, frameCount: number, startsRun: boolean): void {
    if (startsRun) this.#runs.push(this.frameCount);
    this.#spans.push(bytes.byteOffset - this.#file.byteOffset, bytes.length);
    this.frameCount += frameCount;
  }

  open(): PoseReader {
    const { id, rig } = this.#track;
    const read = this.#track.storage === 'lossless' ? this.#openBlocks() : this.#openPackets();
    const runStart = (run: number): number => this.#runs[run]!;
    return (frame, out) => {
      checkInteger('frame', frame, 0, this.frameCount - 1);
      checkPoseLength(rig, out, 'out');
      if (read(lastAtOrBefore(this.#runs.length, runStart, frame), frame, out)) return out;
      throw new RecordingError('damaged', `frame ${frame} of ${describe(id)} is damaged and cannot be decoded`);
    };
  }

  #span(index: number): Uint8Array {
    const offset = this.#spans[2 * index]!;
    return this.#file.subarray(offset, offset + this.#spans[2 * index + 1]!);
  }

  #openPackets(): RunReader {
    const { rig } = this.#track;
    const decoder = createDecoder(rig);
    const pose = rig.rest.slice();
    let decoded = -1;
    return (run, frame, out) => {
      const keyframe = this.#runs[run]!;
      if (decoded < keyframe || decoded > frame) {
        decoder.reset();
        decoded = keyframe - 1;
      }
      for (; decoded < frame; decoded++) if (!decoder.decode(this.#span(decoded + 1), pose).ok) return false;
      out.set(pose);
      return true;
    };
  }

  #openBlocks(): RunReader {
    const { poseLength } = this.#track.rig;
    let held = -1;
    let block: Float32Array | undefined;
    return (run, frame, out) => {
      const first = this.#runs[run]!;
      if (run !== held) {
        block = this.#unpack(run, (this.#runs[run + 1] ?? this.frameCount) - first);
        held = run;
      }
      if (block) out.set(block.subarray((frame - first) * poseLength, (frame - first + 1) * poseLength));
      return block !== undefined;
    };
  }

  #unpack(run: number, count: number): Float32Array | undefined {
    const { rig } = this.#track;
    const block = unpackFrames(this.#span(run), count, rig.poseLength);
    try {
      for (let at = 0; block && at < block.length; at += rig.poseLength) {
        checkPose(rig, block.subarray(at, at + rig.poseLength), 'pose');
      }
      return block;
    } catch {
      return undefined;
    }
  }
}
