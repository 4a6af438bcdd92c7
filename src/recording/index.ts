export { isRecording, RECORDING_LIMITS, RecordingError } from './file-format.js';
export { type PoseClip, sampleTrack, writePoseClips } from './pose-clip.js';
export {
  checkTrack,
  type Json,
  lastAtOrBefore,
  type Meta,
  type Parent,
  type RecordedEvent,
  type Recording,
  type Track,
} from './recording.js';
export { readRecording, toBytes } from './recording-reader.js';
export {
  type PacketEntry,
  RecordingWriter,
  type TrackStart,
  type TrackWriter,
  writeRecording,
} from './recording-writer.js';
export { tracksById, trackAt } from './avatar-tracks.js';
export { createTrackEncoder } from './track-encoder.js';
export { checkClipSize, jumpsAt, MAX_CLIP_FLOATS, parentAt, sampleEvenly, TrackSampler } from './track-sampler.js';
