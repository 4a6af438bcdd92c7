export { RecordingError, type RecordingErrorCode } from './file-format.js';
export { type PoseClip, readPoseClip, sampleTrack, writePoseClip } from './pose-clip.js';
export type { PoseReader, RecordedEvent, Recording, Track } from './recording.js';
export { readRecording } from './recording-reader.js';
