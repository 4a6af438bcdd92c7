export { blendPoses, isAboutFace, turnAmount } from './blending.js';
export { createErrorMeter, type ErrorMeter } from './error-metric.js';
export { MATRIX_LENGTH, restScales, worldMatrices } from './kinematics.js';
export {
  BONE_LENGTH,
  checkPose,
  checkPoseLength,
  checkPoseRange,
  LARGEST_POSE_VALUE,
  type Pose,
  type PoseLayout,
} from './pose-layout.js';
export { checkRig, DEFAULT_RADIUS, defineRig, RIG_LIMITS, type Rig, type RigDefinition } from './rig.js';
export { decodeRig, encodeRig, MAX_RIG_BYTES } from './rig-description.js';
