import type { Mesh, Object3D } from 'three';
import type { Pose } from '../pose/index.js';
import type { NodeTree } from './node-tree.js';
import { morphNames, type Trait } from './rig-traits.js';
import { type SpinMeter, wrapTurns } from './spin-meter.js';
import { isVisible } from './suspense.js';

/** Lists the traits of a tree, and reads the weights that stand for them. */
export class WeightReader {
  readonly traits: Trait[] = [];
  readonly #tree: NodeTree;
  /** For each trait whose weight is used, what gives it. */
  readonly #sources: ((() => number) | undefined)[] = [];
  /** Bones are seldom hidden, so they get no weight for it until one is. */
  readonly #assumedVisible: Object3D[] = [];
  readonly #hideable = new Set<Object3D>();

  constructor(tree: NodeTree) {
    this.#tree = tree;
  }

  add(bone: number, kind: Trait['kind'], value: number, name = '', source?: () => number): void {
    this.traits.push({ bone, kind, value, name });
    this.#sources.push(source);
  }

  /** A bone that `previous` had to carry the flag of keeps it. */
  addVisibility(bone: number, previous: WeightReader | undefined): void {
    const listed = this.#tree.nodes[bone]!;
    const node = this.#tree.models.get(listed) ?? listed;
    const wasHidden = previous && previous.#hideable.has(node);
    if (bone > 0 && 'isBone' in node && isVisible(node) && !wasHidden) return void this.#assumedVisible.push(node);
    this.#hideable.add(node);
    this.add(bone, 'visible', 1, '', () => Number(isVisible(node)));
  }

  addMorphs(bone: number, gain: number): void {
    const mesh = this.#tree.nodes[bone] as Mesh;
    morphNames(mesh).forEach((name, index) => {
      this.add(bone, 'morph', gain, name, () => gain * (mesh.morphTargetInfluences?.[index] ?? 0));
    });
  }

  addSpin(bone: number, { turns }: SpinMeter): void {
    for (const axis of ['x', 'y', 'z'] as const) this.add(bone, 'spin', 1, axis, () => wrapTurns(turns[axis]));
  }

  /** Returns the name of the first node with a weight that is not finite, which is left as it was. */
  read(pose: Pose, weightOffset: number): string | undefined {
    let broken: string | undefined;
    this.#sources.forEach((source, index) => {
      const weight = Math.fround(source?.() ?? 0);
      if (Number.isFinite(weight)) pose[weightOffset + index] = weight;
      else broken ??= this.#tree.names[this.traits[index]!.bone];
    });
    return broken;
  }

  /** Whether a bone with no flag is hidden. */
  isOutgrown(): boolean {
    return !this.#assumedVisible.every(isVisible);
  }
}
