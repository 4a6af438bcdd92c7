import { checkNumber, describe } from '../base/index.js';
import type { CodecOptions } from '../codec/index.js';
import { checkRig, type Pose, type Rig } from '../pose/index.js';
import { RecordingError } from './file-format.js';
import { checkTrack, type Meta, type Track } from './recording.js';
import { readRecording } from './recording-reader.js';
import { type TrackStart, writeRecording } from './recording-writer.js';
import { createTrackEncoder } from './track-encoder.js';
import { sampleEvenly, TrackSampler } from './track-sampler.js';

/** Evenly spaced poses of one skeleton. */
export interface PoseClip {
  /** What the clip is called. */
  readonly name: string;
  /** The skeleton that its poses are of. */
  readonly rig: Rig;
  /** Frames a second. */
  readonly rate: number;
  /** Its poses, in order. */
  readonly frames: readonly Pose[];
  /** Anything worth keeping beside it, such as a credit. */
  readonly meta?: Meta;
}

/** A clip as a `.pose` file, bit for bit. */
export function writePoseClip(clip: PoseClip): Uint8Array<ArrayBuffer> {
  return writeRecording((writer) => {
    const durationMs = clipDurationMs(clip);
    writer.addTrack(clipStart(clip, 'lossless')).frames(clip.frames);
    writer.end(durationMs);
  });
}

/** Writes several clips as one `.pose` file with a track for each, either bit for bit or as a codec's packets. */
export function writePoseClips(
  clips: Iterable<PoseClip>,
  coding: 'lossless' | Pick<CodecOptions, 'codec' | 'maxError'>,
  onProgress?: (shareOfClip: number) => void,
): Uint8Array<ArrayBuffer> {
  return writeRecording((writer) => {
    for (const clip of clips) {
      const durationMs = clipDurationMs(clip);
      const track = writer.addTrack(clipStart(clip, coding === 'lossless' ? 'lossless' : 'packets'));
      if (coding === 'lossless') track.frames(clip.frames);
      else {
        const encode = createTrackEncoder(clip.rig, coding);
        clip.frames.forEach((pose, frame) => {
          track.packet({ timeMs: (frame * 1000) / clip.rate, ...encode(pose) });
          onProgress?.(frame / clip.frames.length);
        });
      }
      track.leave(durationMs);
    }
    writer.end(0);
  });
}

/** How a clip's track starts. */
function clipStart({ name, rig, rate, meta = {} }: PoseClip, storage: Track['storage']): TrackStart {
  if (typeof name !== 'string') throw new TypeError(`clip.name must be a string, got ${describe(name)}`);
  if (rate === undefined) throw new TypeError('clip.rate must be a number, got undefined');
  return { id: name, peer: '', rig: checkRig(rig), meta, rate, storage, startMs: 0 };
}

/** From a clip's first frame to its last. */
function clipDurationMs({ frames, rate }: PoseClip): number {
  if (!frames?.length) throw new RangeError(`clip.frames must hold at least one pose, got ${describe(frames)}`);
  return ((frames.length - 1) * 1000) / rate;
}

/** The first clip of a `.pose` file, or its first avatar at 30 Hz. `warning` says when the file is not whole. */
export function readPoseClip(bytes: Uint8Array | ArrayBuffer): PoseClip & { readonly warning: string | undefined } {
  const { tracks, warning } = readRecording(bytes);
  if (!tracks[0]) throw new RecordingError('empty', warning ?? 'the file holds no pose');
  return { ...sampleTrack(tracks[0]), warning };
}

/**
 * A track as evenly spaced poses, `rate` a second, starting `skipSeconds` after its first. By default the rate is the
 * track's own, which gives its own frames, or 30 if it has none.
 */
export function sampleTrack(track: Track, rate = track?.rate ?? 30, skipSeconds = 0): PoseClip {
  const { id, rig, metas } = checkTrack(track);
  const lastMs = track.timeMsOf(track.frameCount - 1);
  const startMs = Math.min(track.startMs + 1000 * checkNumber('skipSeconds', skipSeconds, 0, Infinity), lastMs);
  const sampler = new TrackSampler(track);
  const frames = sampleEvenly(rig, (lastMs - startMs) / 1000, rate, (seconds) =>
    sampler.seek(startMs + 1000 * seconds).blend(new Float32Array(rig.poseLength)),
  );
  return { name: id, rig, rate, frames, meta: metas[0]!.meta };
}
