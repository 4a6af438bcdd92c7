import type { AnimationClip, Object3D } from 'three';
import type { Rig } from '../pose/index.js';
import type { PoseClip } from '../recording/index.js';

/** The kinds of file that are read. GLB and VRM are `gltf`. */
export type MotionFormat = 'bvh' | 'fbx' | 'gltf' | 'pose';

/** Gives the bytes of a file beside the one being loaded, by its relative path; undefined when there is none. */
export type SideFileReader = (path: string) => SideFile | Promise<SideFile>;
type SideFile = Uint8Array | ArrayBuffer | undefined;

/** A direction in a file's own space. */
export type Axis = 'x' | 'y' | 'z' | '-x' | '-y' | '-z';

/** How `loadMotion` reads a file. */
export interface MotionOptions {
  /** The length of one of the file's units, in metres. By default it is worked out from the file. */
  readonly metresPerUnit?: number;
  /** Time to drop from the start of each clip. By default, only a rest pose put in front of the motion is dropped. */
  readonly skipSeconds?: number;
  /** Which way is up in the file as three reads it. By default it is Y, unless the skeleton stands along another axis. */
  readonly up?: Axis;
  /** Reads the buffers and images that a .gltf file refers to. posewire never fetches them itself. */
  readonly readFile?: SideFileReader;
}

/** What one of a file's units was taken to be. */
export interface Units {
  /** The unit's length in metres. */
  readonly metresPerUnit: number;
  /** Why that length was chosen, in words. */
  readonly reason: string;
}

/** One animation of a file. */
export interface MotionClip {
  /** The animation's name. */
  readonly name: string;
  /** How long it lasts. */
  readonly durationSeconds: number;
  /** False for a clip that holds one pose, as exporters write a model's rest pose. */
  readonly moves: boolean;
  /** The motion's `rig`, except in a recording of several skeletons. */
  readonly rig: Rig;
  /** The same motion for an `AnimationMixer` on the motion's `scene`. */
  readonly animation: AnimationClip;
  /** Its poses, `rate` a second (30 by default). It leaves the scene alone. */
  sample(rate?: number): PoseClip;
}

/** A file's skeleton and animations, in metres. */
export interface Motion {
  /** The kind of file that was read. */
  readonly format: MotionFormat;
  /** The file's skeleton. */
  readonly rig: Rig;
  /** The file's objects, scaled to metres and with Y up. BVH and `.pose` files give bare bones. */
  readonly scene: Object3D;
  /** The nodes of `scene` that poses move, starting with those of `rig` in its order. */
  readonly bones: readonly Object3D[];
  /** The file's animations. Empty for a model with none. */
  readonly clips: readonly MotionClip[];
  /** How long one of the file's units was taken to be, and why. */
  readonly units: Units;
  /** Whatever was left out, dropped or repaired, in words. */
  readonly notes: readonly string[];
}

/** A file that cannot be read. The message names the file and the cause. */
export class MotionError extends Error {
  /** Always `MotionError`. */
  override readonly name = 'MotionError';
}

/** What a parser makes of a file, in the file's own units. */
export interface ParsedFile {
  readonly root: Object3D;
  readonly animations: readonly AnimationClip[];
  /** The unit that the file claims, if its format has one. */
  readonly stated?: Units;
  readonly notes: readonly string[];
}
