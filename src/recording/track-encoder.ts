import { createEncoder, type CodecOptions, isKeyframe } from '../codec/index.js';
import type { Pose, Rig } from '../pose/index.js';
import type { PacketEntry } from './recording-writer.js';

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
