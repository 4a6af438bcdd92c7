export { type ClipMeasurement, ClipMeter } from './clip-measurement.js';
export { hasHumanoid } from './follower.js';
export { exportRecording } from './glb-export.js';
export { lendMotion } from './lent-motion.js';
export { type Axis, type Motion, MotionError, type MotionOptions } from './motion.js';
export { type MixerMeasurement, measureWithMixer } from './mixer-measurement.js';
export { loadMotion } from './motion-loader.js';
export { listMorphs } from './rig-bones.js';
export { AXES } from './up-axis.js';
