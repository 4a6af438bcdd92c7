export { isRecording, RECORDING_LIMITS, RecordingError } from './file-format.js';
export { type PoseClip, readPoseClip, sampleTrack, writePoseClip } from './pose-clip.js';
export {
  type Json,
  lastAtOrBefore,
  type Meta,
  type Parent,
  type RecordedEvent,
  type Recording,
  type Track,
} from './recording.js';
export { readRecording, toBytes } from './recording-reader.js';
export { type PacketEntry, RecordingWriter, type TrackWriter, writeRecording } from './recording-writer.js';
export { checkClipSize, parentAt, sampleEvenly, TrackSampler } from './track-sampler.js';
