import type { Mesh, Object3D } from 'three';
import { RIG_LIMITS } from '../../pose/index.js';
import { isPlainWeight, MAX_MORPHS, morphNames } from '../tree/rig-traits.js';

/** Influences this close are the same. */
const SAME_INFLUENCE = 1e-5;
/** A mask of this many fits in a weight's name. */
const MAX_SHARED_NAMES = 512;

/** One mesh's morph target. */
interface Target {
  readonly mesh: Object3D;
  readonly index: number;
}

const influenceOf = ({ mesh, index }: Target): number => (mesh as Mesh).morphTargetInfluences?.[index] ?? 0;
const agree = (a: Target, b: Target): boolean => Math.abs(influenceOf(a) - influenceOf(b)) <= SAME_INFLUENCE;

/** The morph targets of each name that two or more of these meshes have. */
export function repeatedTargets(meshes: Iterable<Object3D>): Map<string, Target[]> {
  const targets = new Map<string, Target[]>();
  for (const mesh of meshes) {
    morphNames(mesh).forEach((name, index) => targets.set(name, [...(targets.get(name) ?? []), { mesh, index }]));
  }
  return new Map([...targets].filter(([name, { length }]) => length > 1 && isPlainWeight(name)));
}

/**
 * The morph targets that several meshes have under one name and move together, as a face's skin, teeth and eyes do. Each
 * of those travels once. A mesh that is ever seen to differ from the others goes its own way from then on.
 */
export class SharedShapes {
  readonly #targets: Map<string, Target[]>;
  readonly #apart: Set<Object3D>;

  /**
   * `unsent` are the meshes that are left out of the rig. posewire 0.1.0 would move them along with the others, so the
   * names that they have are not shared.
   */
  constructor(meshes: readonly Object3D[], unsent: readonly Object3D[], previous?: SharedShapes) {
    const apart = (this.#apart = new Set(previous && previous.#apart));
    const together = (): Map<string, Target[]> => repeatedTargets(meshes.filter((mesh) => !apart.has(mesh)));
    for (const all of together().values()) {
      const targets = all.filter(({ mesh }) => !apart.has(mesh));
      const support = targets.map((target) => targets.filter((other) => agree(target, other)).length);
      const usual = targets[support.indexOf(Math.max(...support))]!;
      for (const target of targets) if (!agree(target, usual)) apart.add(target.mesh);
    }
    this.#targets = together();
    for (const name of unsent.flatMap(morphNames)) this.#targets.delete(name);
    let count = 0;
    for (const [at, [name, { length }]] of [...this.#targets].entries()) {
      if (at >= MAX_SHARED_NAMES || (count += length) > MAX_MORPHS - RIG_LIMITS.weights) this.#targets.delete(name);
    }
  }

  get names(): string[] {
    return [...this.#targets.keys()];
  }

  has(mesh: Object3D, name: string): boolean {
    return this.#targets.has(name) && !this.#apart.has(mesh);
  }

  influenceOf(name: string): number {
    return influenceOf(this.#targets.get(name)![0]!);
  }

  /** Whether a mesh now differs from those that it shares with. */
  isSplit(): boolean {
    for (const targets of this.#targets.values())
      if (!targets.every((target) => agree(target, targets[0]!))) return true;
    return false;
  }
}
