export {
  type AdaptedSender,
  type Adapter,
  adapters,
  type Follower,
  type NodeTest,
  originals,
  OWN_NODE_MARK,
  type ShownSender,
} from './adapter.js';
export type { Avatar, LocalAvatar, PoseSync, PoseSyncOptions, Prop, PublishOptions } from './api.js';
export { freeTree, ownSkeletons, removeLabels } from './freeing.js';
export { foldLinks, isLink } from './hand-layout.js';
export { carriers, isSkinned, measureReach } from './mesh-reach.js';
export { createMixerReader } from './mixer-reader.js';
export { checkObject, plainName } from './node-tree.js';
export { createPoseSync } from './pose-sync.js';
export { influenceIn, isSaneScale, morphNames, readMorphs, readTraits } from './rig-traits.js';
export { suspended } from './suspense.js';
export { createTransform, isUsable, localTransform, setLocalTransform, type Transform } from './transforms.js';
export type { Roots } from './tree-walk.js';
