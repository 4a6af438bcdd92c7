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
