'use client';

export { PoseSyncProvider, type PoseSyncProviderProps } from './provider.js';
export { RemoteAvatars, type RemoteAvatarsProps } from './remote-avatars.js';
export { usePoseSync } from './session.js';
export { useProp } from './use-prop.js';
export { usePublish } from './use-publish.js';
