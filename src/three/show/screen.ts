import type { Object3D } from 'three';
import type { Avatar, PoseSyncOptions } from '../api.js';
import type { SpawnHooks } from './spawner.js';
import type { View } from './view.js';

/** What the avatars and props on one screen share. */
export interface Screen extends SpawnHooks {
  readonly options: Pick<PoseSyncOptions, 'spawn' | 'despawn' | 'mask'>;
  readonly view: View;
  /** The time of the frame being shown, and a number that is new for each frame. */
  readonly frame: { readonly nowMs: number; readonly count: number };
  onSpawn(avatar: Avatar, object: Object3D): void;
}
