import { Matrix4, type Object3D, type SkinnedMesh, Vector3 } from 'three';
import { BONE_LENGTH, type Rig } from '../pose/index.js';
import type { Sample } from '../room/index.js';
import type { Mask } from './api.js';
import { matchBones } from './bone-matching.js';
import { BoneWriter, type DirectBone } from './bone-writer.js';
import { frameNode, listTree, maskTest, type NodeTree, type Roots } from './node-tree.js';
import { isSaneScale, readTraits, SCALE_NOISE } from './rig-traits.js';
import { blendBone } from './root-motion.js';
import {
  createTransform,
  localTransform,
  setWorldTransform,
  type Transform,
  transformBy,
  worldMatrix,
} from './transforms.js';
import { createWeightWriter } from './weight-writer.js';

const matrix = /* @__PURE__ */ new Matrix4();
const world = /* @__PURE__ */ createTransform();
const link = /* @__PURE__ */ createTransform();
const frames: Matrix4[] = [];
const point = /* @__PURE__ */ new Vector3();

/** A rig bound to the nodes of an object that shows it. */
export class PoseWriter {
  readonly rig: Rig;
  /** Whether the object only follows the first bone, at its own scale, and nothing in it moves. */
  readonly rootOnly: boolean;
  /** Names of the bones that have no node here, and no node below them either. */
  readonly unmatched: readonly string[];
  /** The root bones whose world transforms `write` will ask for. */
  readonly roots: readonly number[];
  readonly #tree: NodeTree;
  readonly #nodes: (Object3D | undefined)[];
  readonly #units: ArrayLike<number>;
  readonly #direct: BoneWriter;
  /** Bones that hang elsewhere here than on the sender, roots among them, parents first. They go by world transform. */
  readonly #loose: number[] = [];
  /** The ancestors of those, in the rig. */
  readonly #above: number[];
  readonly #driven = new Set<Object3D>();
  readonly #writeWeights: (sample: Sample) => void;
  readonly #senderSizes: number[];
  #isNew = true;

  constructor(rig: Rig, object: Object3D, roots: Roots, mask: Mask | undefined, rootOnly: boolean) {
    const tree = (this.#tree = listTree(object, roots));
    const { traits, units } = readTraits(rig);
    const isAt = (bone: number, node: number): boolean => {
      point.fromArray(rig.rest, BONE_LENGTH * bone).divideScalar(units?.[rig.parents[bone]!] ?? 1);
      return point.distanceTo(localTransform(tree.nodes[node]!).position) < 1e-5 * point.length();
    };
    const matches = matchBones(rig, tree, units !== undefined, isAt);
    const nodes = (this.#nodes = matches.map((node) => tree.nodes[node]));
    this.rig = rig;
    this.rootOnly = rootOnly;
    // A rig that was not made from an object says nothing of units, so this model keeps its own.
    this.#units = (!rootOnly && units) || nodes.map((node) => ownUnit(node));

    const bones = [...nodes.keys()];
    const aboveMatches = ancestors(
      rig,
      bones.filter((bone) => nodes[bone]),
    );
    this.unmatched = rig.names.filter((_, bone) => !nodes[bone] && !aboveMatches.has(bone));

    const isMasked = maskTest(rootOnly ? (node) => node !== nodes[0] : mask, object);
    const carriesVisibility = traits.some(({ kind }) => kind === 'visible');
    const direct: DirectBone[] = [];
    nodes.forEach((node, bone) => {
      if (!node || isMasked(node)) return;
      this.#driven.add(node);
      // A copy of a model whose world matrices the game writes has nothing to write them.
      node.matrixWorldAutoUpdate = true;
      // A bone with no flag is visible, though a pooled object may come with it hidden by its last avatar.
      if (carriesVisibility && 'isBone' in node) node.visible = true;
      const parent = rig.parents[bone]!;
      if (!nodes[parent] || tree.parents[matches[bone]!] !== matches[parent] || node.pivot) {
        this.#loose.push(bone);
        return;
      }
      const fold = this.#units[bone]! / this.#units[parent]!;
      direct.push({ node, bone, fold, perMetre: 1 / this.#units[parent]! });
      const { scale } = localTransform(node);
      const isOwnScale = !units || scale.distanceTo(point.setScalar(fold)) < 2 * SCALE_NOISE * fold;
      node.scale.copy(isOwnScale ? scale : point);
    });
    this.#loose.sort((a, b) => matches[a]! - matches[b]!);
    this.#above = [...ancestors(rig, this.#loose)].sort((a, b) => a - b);
    this.roots = [...new Set([...this.#above, ...this.#loose])].filter((bone) => rig.parents[bone]! < 0);
    this.#direct = new BoneWriter(direct, rig.poseLength);

    const morphable = tree.nodes.filter((node) => (node as SkinnedMesh).morphTargetInfluences && !isMasked(node));
    this.#writeWeights = createWeightWriter(traits, rig.weightOffset, (bone) => {
      if (bone < 0) return morphable;
      return this.#driven.has(nodes[bone]!) ? [nodes[bone]!] : [];
    });
    this.#senderSizes = tree.adapters.map(
      ({ standIn, size }) => traits.find(({ bone, kind }) => kind === 'size' && nodes[bone] === standIn)?.value ?? size,
    );
  }

  /** Shows a sample. `rootOf` gives the world transform of each root bone. */
  write(sample: Sample, rootOf: (bone: number) => Transform): void {
    const { rig } = this;
    this.#direct.write(sample.from, sample.to, sample.amount, rig.scales ? rig.scaleOffset : undefined);
    this.#place(sample, rootOf);
    this.#writeWeights(sample);
    const { adapters } = this.#tree;
    for (let i = 0; i < adapters.length; i++) {
      adapters[i]!.write(this.#driven, this.#senderSizes[i]!);
      if (sample.jumped || this.#isNew) adapters[i]!.settle();
    }
    this.#isNew = false;
  }

  release(): void {
    this.#direct.release();
  }

  boneOf(node: Object3D): number | undefined {
    const listed = this.#tree.nodes[this.#tree.bones.get(node)!];
    const bone = listed ? this.#nodes.indexOf(listed) : -1;
    return bone < 0 ? undefined : bone;
  }

  nodeOf(bone: number): Object3D | undefined {
    return frameNode(this.#tree, this.#nodes[bone]);
  }

  /** Poses the loose bones, from the world matrices that the rig gives their parents. */
  #place(sample: Sample, rootOf: (bone: number) => Transform): void {
    const { parents } = this.rig;
    for (const bone of this.#above) {
      const { position, quaternion, scale } = this.#link(bone, sample, rootOf);
      const frame = (frames[bone] ??= new Matrix4()).compose(position, quaternion, scale);
      if (parents[bone]! >= 0) frame.premultiply(frames[parents[bone]!]!);
    }
    for (const bone of this.#loose) {
      const own = this.#link(bone, sample, rootOf);
      world.position.copy(own.position);
      world.quaternion.copy(own.quaternion);
      world.scale.copy(own.scale).multiplyScalar(this.#units[bone]!);
      if (parents[bone]! >= 0) transformBy(frames[parents[bone]!]!, world, world);
      setWorldTransform(this.#nodes[bone]!, world);
    }
  }

  #link(bone: number, sample: Sample, rootOf: (bone: number) => Transform): Transform {
    if (this.rig.parents[bone]! < 0) return rootOf(bone);
    blendBone(this.rig, sample, bone, link);
    return link;
  }
}

function ancestors({ parents }: Rig, bones: readonly number[]): Set<number> {
  const found = new Set(bones.map((bone) => parents[bone]!));
  // A set's iterator also visits what is added on the way.
  for (const bone of found) found.add(parents[bone] ?? -1);
  found.delete(-1);
  return found;
}

function ownUnit(node: Object3D | undefined): number {
  const unit = worldMatrix(node, matrix).getMaxScaleOnAxis();
  return isSaneScale(unit) ? unit : 1;
}
