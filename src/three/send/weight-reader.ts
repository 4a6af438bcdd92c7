import type { Mesh, Object3D } from 'three';
import { WEIGHT_STEP } from '../../codec/index.js';
import type { Pose } from '../../pose/index.js';
import { isLink } from '../tree/hand-layout.js';
import type { NodeTree } from '../tree/node-tree.js';
import { morphNames, type Trait } from '../tree/rig-traits.js';
import { isVisible } from '../tree/suspense.js';
import { SharedShapes } from './shared-shapes.js';
import { type SpinMeter, wrapTurns } from './spin-meter.js';

/** Lists the traits of a tree, and reads the weights that stand for them. */
export class WeightReader {
  readonly traits: Trait[] = [];
  readonly #tree: NodeTree;
  readonly #gains: ReadonlyMap<Object3D, number>;
  /** For each trait whose weight is used, what gives it. */
  readonly #sources: ((() => number) | undefined)[] = [];
  /** Bones are seldom hidden, so they get no weight for it until one is. */
  readonly #assumedVisible: Object3D[] = [];
  readonly #hideable = new Set<Object3D>();
  readonly #shared: SharedShapes;
  /** The weights that are right only if the codec's steps for them start from zero. */
  readonly #stepped: number[] = [];

  /** `gains` has the gain of every mesh's morph weights, including meshes that are not sent. */
  constructor(tree: NodeTree, gains: ReadonlyMap<Object3D, number>, previous: WeightReader | undefined) {
    this.#tree = tree;
    this.#gains = gains;
    const meshes = tree.nodes.filter((node) => (node as Mesh).morphTargetInfluences);
    const unsent = [...gains.keys()].filter((mesh) => !tree.bones.has(mesh));
    this.#shared = new SharedShapes(meshes, unsent, previous && previous.#shared);
    this.#addShared(meshes);
  }

  add(bone: number, kind: Trait['kind'], value: number, name = '', source?: () => number): void {
    this.traits.push({ bone, kind, value, name });
    this.#sources.push(source);
  }

  /** Adds a node's visibility flag. A bone gets one only if it is hidden now, or had one in `previous`. */
  addVisibility(bone: number, previous: WeightReader | undefined): void {
    const listed = this.#tree.nodes[bone]!;
    if (isLink(listed.name)) return;
    const node = this.#tree.models.get(listed) ?? listed;
    const wasHidden = previous && previous.#hideable.has(node);
    if (bone > 0 && 'isBone' in node && isVisible(node) && !wasHidden) return void this.#assumedVisible.push(node);
    this.#hideable.add(node);
    this.add(bone, 'visible', 1, '', () => Number(isVisible(node)));
  }

  addMorphs(bone: number): void {
    const mesh = this.#tree.nodes[bone] as Mesh;
    const gain = this.#gains.get(mesh) ?? 1;
    const names = morphNames(mesh);
    const isShared = (name: string): boolean => this.#shared.has(mesh, name) && names.includes(name);
    const mask = this.#shared.names.reduceRight((bits, name) => 2n * bits + BigInt(isShared(name)), 0n);
    if (mask > 0n) this.add(bone, 'shares', 1, mask.toString(16));
    names.forEach((name, index) => {
      if (!isShared(name)) this.add(bone, 'morph', gain, name, () => gain * (mesh.morphTargetInfluences?.[index] ?? 0));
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
      else broken ??= this.#tree.names[this.traits[index]!.bone] ?? this.traits[index]!.name;
    });
    return broken;
  }

  /** A clip would shift the steps of these weights, so it is kept from seeing them. */
  hideFromClip(pose: Pose, weightOffset: number): void {
    for (const weight of this.#stepped) pose[weightOffset + weight] = 0;
  }

  /** Whether a bone with no flag is hidden, or a mesh differs from those that it shares its weights with. */
  isOutgrown(): boolean {
    return !this.#assumedVisible.every(isVisible) || this.#shared.isSplit();
  }

  /**
   * Adds the morph targets that several meshes share. posewire 0.1.0 gives a weight with a plain name to every mesh
   * that has such a target, so these must come before any mesh's own. It knows no gain for such a weight, so any finer
   * steps travel in a second weight.
   */
  #addShared(meshes: readonly Object3D[]): void {
    const shared = this.#shared;
    const sharers = meshes.filter((mesh) => shared.names.some((name) => shared.has(mesh, name)));
    const gain = Math.max(1, ...sharers.map((mesh) => this.#gains.get(mesh) ?? 1));
    const coarse = (name: string): number => Math.round(shared.influenceOf(name) / WEIGHT_STEP) * WEIGHT_STEP;
    for (const name of shared.names)
      this.add(-1, 'morph', 1, name, () => (gain > 1 ? coarse(name) : shared.influenceOf(name)));
    if (gain === 1) return;
    for (const name of shared.names)
      this.add(0, 'fine', gain, name, () => gain * (shared.influenceOf(name) - coarse(name)));
    this.#stepped.push(...this.traits.keys());
  }
}
