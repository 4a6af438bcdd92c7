export {
  type AdaptedSender,
  type Adapter,
  adapters,
  type Follower,
  type NodeTest,
  originals,
  OWN_NODE_MARK,
  type ShownSender,
} from './tree/adapter.js';
export type { Avatar, LocalAvatar, PoseSync, PoseSyncOptions, Prop, PublishOptions } from './api.js';
export { freeTree, ownSkeletons, removeLabels } from './tree/freeing.js';
export { foldLinks, isLink } from './tree/hand-layout.js';
export { carriers, isSkinned, measureReach } from './tree/mesh-reach.js';
export { createMixerReader } from './send/mixer-reader.js';
export { checkObject, plainName } from './tree/node-tree.js';
export { createPoseSync } from './pose-sync.js';
export { influenceIn, isSaneScale, morphNames, readMorphs, readTraits } from './tree/rig-traits.js';
export { suspended } from './tree/suspense.js';
export { createTransform, isUsable, localTransform, setLocalTransform, type Transform } from './space/transforms.js';
export type { Roots } from './tree/tree-walk.js';
