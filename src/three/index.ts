export { type Adapter, adapters } from './adapter.js';
export type { Avatar, LocalAvatar, PoseSync, PoseSyncOptions, PublishOptions } from './api.js';
export { freeTree, ownSkeletons } from './model.js';
export { createPoseSync } from './pose-sync.js';
export { morphNames, readTraits } from './rig-traits.js';
export { localTransform, setLocalTransform } from './transforms.js';
