export { createRecorder, type Recorder, type RecorderOptions } from './recorder.js';
export { createReplay, type Replay, type ReplayOptions } from './replay.js';
export { createReplayBuffer, type ReplayBuffer, type ReplayBufferOptions } from './replay-buffer.js';
export type { RecordingOptions } from './room-tap.js';
