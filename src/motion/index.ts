export { type ClipMeasurement, ClipMeter } from './clip-measurement.js';
export { exportRecording } from './glb-export.js';
export type { Motion, MotionOptions } from './motion.js';
export { loadMotion } from './motion-loader.js';
