import { type Context, createContext, useContext } from 'react';
import type { Object3D } from 'three';
import type { Avatar, PoseSync } from '../three/index.js';

/** What a provider gives the components below it. */
export interface Session {
  readonly sync: PoseSync;
  /** The group that each avatar is rendered in, while it is. `spawn` hands these to the plugin. */
  readonly groups: Map<Avatar, Object3D>;
  /** Children's effects run before the provider's, so they can meet a session that is about to be replaced. */
  isClosed: boolean;
  /** Moves `sync.update` behind every `useFrame` that there is now. */
  updateLast(): void;
}

/** Null outside a provider, and undefined until the provider's effect has run. */
export const SessionContext: Context<Session | null | undefined> = /* @__PURE__ */ createContext<
  Session | null | undefined
>(null);

export function useSession(caller: string): Session | undefined {
  const session = useContext(SessionContext);
  if (session === null) throw new Error(`${caller} must be used inside <PoseSyncProvider>`);
  return session;
}

/** The provider's `PoseSync`, for anchors, events and the monitor. Undefined during the first render. */
export function usePoseSync(): PoseSync | undefined {
  return useSession('usePoseSync')?.sync;
}
