export { basePose, placeAmongKeys } from './base-pose.js';
export {
  type Clip,
  type ClipList,
  isClipHash,
  LEAST_CLIP_HASH,
  MOVE,
  SCALE,
  TURN,
  turnedBones,
  WEIGHT,
  widthOf,
} from './clip.js';
export { type ClipDefinition, decodeClip, defineClip, defineClipInSteps, type TrackDefinition } from './clip-format.js';
export { copyRoots, evaluatePose, evaluateSpan } from './evaluator.js';
export { FREE, LayeredPose, ON_BASE, STEPPED } from './layered-pose.js';
export { CLIP_LIMITS } from './limits.js';
export {
  ADDITIVE,
  blendOfKey,
  ENTRY_LENGTH,
  FADE,
  FILL,
  keyOf,
  loopOfKey,
  type Mix,
  type MixEntry,
  type MixSource,
  NORMAL,
  ONCE,
  PackedMix,
  PING_PONG,
  REPEAT,
  SHARE,
  SPEED,
  TIME,
} from './mix.js';
