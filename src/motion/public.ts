export {
  type Motion,
  type MotionClip,
  MotionError,
  type MotionFormat,
  type MotionOptions,
  type SideFileReader,
  type Units,
} from './motion.js';
export { isMotionFile, loadMotion } from './motion-loader.js';
export { lendMotion } from './lent-motion.js';
export { toAnimationClip } from './animation-clip.js';
export { type ClipMeasurement, measureClip } from './clip-measurement.js';
export { toGlb } from './glb-export.js';
