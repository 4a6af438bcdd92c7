export { type Adapter, adapters } from './adapter.js';
export type { Avatar, LocalAvatar, PoseSync, PoseSyncOptions, PublishOptions } from './api.js';
export { ownSkeletons } from './model.js';
export { createPoseSync } from './pose-sync.js';
export { readTraits } from './rig-traits.js';
export { localTransform } from './transforms.js';
