import type { Mesh, Object3D } from 'three';
import { RIG_LIMITS } from '../pose/index.js';
import { morphNames } from '../three/index.js';
import { changes, type MorphTrack } from './node-tracks.js';

/** The weights that a scene's poses carry. As the plugin does, it takes all the morph targets of a mesh or none. */
export class MorphWeights {
  readonly names: string[] = [];
  /** The meshes that some track sets to other weights than they rest at, each with the index of its first weight. */
  readonly meshes = new Map<Object3D, number>();
  readonly notes: string[] = [];
  readonly #rest: number[] = [];

  /** `tracks` are those of all clips, so that one rig serves them all. */
  constructor(tracks: readonly MorphTrack[]) {
    const morphing = new Set(tracks.filter((track) => leavesRest(track) || changes(track)).map(({ node }) => node));
    for (const mesh of morphing) {
      const names = morphNames(mesh);
      if (this.names.length + names.length > RIG_LIMITS.weights) continue;
      this.meshes.set(mesh, this.names.length);
      this.names.push(...names);
      this.#rest.push(...(mesh as Mesh).morphTargetInfluences!);
    }
    const leftOut = morphing.size - this.meshes.size;
    if (leftOut === 0) return;
    this.notes.push(
      `a pose holds at most ${RIG_LIMITS.weights} morph targets, so those of ${leftOut} of its ${morphing.size} meshes were left out`,
    );
  }

  /** Writes the weights that `tracks` give at a time. What they do not set is at rest. */
  write(tracks: readonly MorphTrack[], seconds: number, out: Float32Array): void {
    out.set(this.#rest);
    for (const { node, first, valueAt } of tracks) {
      const offset = this.meshes.get(node);
      if (offset !== undefined) out.set(valueAt(seconds), offset + first);
    }
  }
}

function leavesRest({ node, first, times, valueAt }: MorphTrack): boolean {
  const rest = (node as Mesh).morphTargetInfluences!;
  return Array.from(valueAt(times[0]!)).some((weight, at) => Math.abs(weight - rest[first + at]!) > 1e-5);
}
