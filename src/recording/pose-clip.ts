import { describe } from '../base/index.js';
import { checkRig, type Pose, type Rig } from '../pose/index.js';
import { RecordingError } from './file-format.js';
import type { Meta } from './recording.js';
import { readRecording } from './recording-reader.js';
import { writeRecording } from './recording-writer.js';

/** Evenly spaced poses of one skeleton. */
export interface PoseClip {
  readonly name: string;
  readonly rig: Rig;
  /** Frames a second. */
  readonly rate: number;
  readonly frames: readonly Pose[];
  /** Anything worth keeping beside it, such as a credit. */
  readonly meta?: Meta;
}

/** A clip as a `.pose` file, bit for bit. */
export function writePoseClip(clip: PoseClip): Uint8Array<ArrayBuffer> {
  return writeRecording((writer) => {
    const { name, rig, rate, frames, meta = {} } = clip;
    if (!frames?.length) throw new RangeError(`frames must hold at least one pose, got ${describe(frames)}`);
    writer
      .addTrack({ id: name, peer: '', rig: checkRig(rig), meta, rate, storage: 'lossless', startMs: 0 })
      .frames(frames);
    writer.end(((frames.length - 1) * 1000) / rate);
  });
}

/** The first clip of a `.pose` file. */
export function readPoseClip(bytes: Uint8Array | ArrayBuffer): PoseClip & { readonly warning: string | undefined } {
  const { tracks, warning } = readRecording(bytes);
  const track = tracks[0];
  if (!track) throw new RecordingError('empty', 'the file holds no pose');
  const read = track.openPoses();
  const frames = track.timesMs.map((_, frame) => read(frame, new Float32Array(track.rig.poseLength)));
  return { name: track.id, rig: track.rig, rate: track.rate!, frames, meta: track.metas[0]!.meta, warning };
}
