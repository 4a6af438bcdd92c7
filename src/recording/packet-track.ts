import { createEncoder, type CodecOptions, isKeyframe } from '../codec/index.js';
import type { Pose, Rig } from '../pose/index.js';
import { clipDurationMs, clipStart, type PoseClip } from './pose-clip.js';
import { type PacketEntry, writeRecording } from './recording-writer.js';

/** A seek decodes at most this many packets. */
const KEYFRAME_INTERVAL = 60;

/** Encodes a track's poses in order, with keyframes to seek to. */
export function createTrackEncoder(
  rig: Rig,
  { codec, maxError }: Pick<CodecOptions, 'codec' | 'maxError'>,
): (pose: Pose) => Pick<PacketEntry, 'packet' | 'keyframe'> {
  const encoder = createEncoder(rig, { codec, maxError, delivery: 'ordered', keyframeInterval: KEYFRAME_INTERVAL });
  return (pose) => {
    const packet = encoder.encode(pose);
    return { packet, keyframe: isKeyframe(packet) };
  };
}

/** Clips as one `.pose` file, a track each: exact, or as a codec's packets. */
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
