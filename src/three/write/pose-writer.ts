import { Matrix4, Object3D, type SkinnedMesh, Vector3 } from 'three';
import { BONE_LENGTH, type Rig } from '../../pose/index.js';
import type { Sample } from '../../room/index.js';
import type { Mask } from '../api.js';
import type { Stage } from '../space/stage.js';
import { localTransform } from '../space/transforms.js';
import { type Follower, OWN_NODE_MARK } from '../tree/adapter.js';
import { frameNode, listTree, maskTest, type NodeTree, riddenBone } from '../tree/node-tree.js';
import { isSaneScale, readTraits, SCALE_NOISE, type Trait } from '../tree/rig-traits.js';
import { followRig } from './adapter-binding.js';
import { matchBones } from './bone-matching.js';
import { BoneWriter, type DirectBone } from './bone-writer.js';
import { CurvedPaths } from './curved-paths.js';
import { ancestors, type LooseBone, LooseWriter, type RootOf } from './loose-writer.js';
import { matchRoots } from './root-matching.js';
import { isOtherSkeleton } from './skeleton-check.js';
import { WeightWriter } from './weight-writer.js';

const matrix = /* @__PURE__ */ new Matrix4();
const point = /* @__PURE__ */ new Vector3();

/** A rig bound to the nodes of an object that shows it. */
export class PoseWriter {
  readonly rig: Rig;
  readonly tree: NodeTree;
  /** Whether the object only follows the first bone, at its own scale, and nothing in it moves. */
  readonly rootOnly: boolean;
  /** Names of the bones that have no node here, and no node below them either. */
  readonly unmatched: readonly string[];
  /** Whether the bones that match are clearly those of another skeleton. */
  readonly isOtherSkeleton: boolean;
  /** The root bones whose places it will ask for. */
  readonly roots: readonly number[];
  readonly #nodes: (Object3D | undefined)[];
  /**
   * The node that the first bone moves when only one end has wrapped the model in a group. It is this screen's wrapper,
   * or a spare node if the wrapper is the sender's.
   */
  readonly #wrapper: Object3D | undefined;
  readonly #driven = new Set<Object3D>();
  readonly #paths: CurvedPaths | undefined;
  readonly #direct: BoneWriter;
  readonly #loose: LooseWriter;
  /** The loose nodes that give the object its place. */
  readonly #outer: LooseWriter;
  readonly #weights: WeightWriter;
  readonly #followers: Follower[];
  /** Whether the last frame wrote every bone. */
  #isContinuous = false;

  constructor(rig: Rig, object: Object3D, stage: Stage, mask: Mask | undefined, rootOnly: boolean) {
    const tree = (this.tree = listTree(object, stage.roots));
    const rigTraits = readTraits(rig);
    const { traits, units: sentUnits } = rigTraits;
    const isAt = (bone: number, node: number): boolean => {
      point.fromArray(rig.rest, BONE_LENGTH * bone).divideScalar(sentUnits?.[rig.parents[bone]!] ?? 1);
      return point.distanceTo(localTransform(tree.nodes[node]!).position) < 1e-5 * point.length();
    };
    const matches = matchBones(rig, tree, rootOnly && sentUnits ? [0, 0] : matchRoots(rig, rigTraits, tree), isAt);
    const nodes = (this.#nodes = matches.map((node) => tree.nodes[node]));
    const isWrappedHere = sentUnits && matches[0]! > 0 && !('isBone' in nodes[0]!);
    const wrapper = (this.#wrapper = isWrappedHere ? tree.nodes[0] : nodes[0] ? undefined : new Object3D());
    this.rig = rig;
    this.rootOnly = rootOnly;
    // A rig that was not made from an object says nothing of units, so this model keeps its own.
    const units = (!rootOnly && sentUnits) || nodes.map((node) => saneUnit(stage.space.matrixOf(node, matrix)));

    const matched = [...nodes.keys()].filter((bone) => nodes[bone]);
    const aboveMatches = ancestors(rig, matched);
    this.unmatched = rig.names.filter(
      (name, bone) =>
        !nodes[bone] && !aboveMatches.has(bone) && !(tree.adapters.length > 0 && name.startsWith(OWN_NODE_MARK)),
    );

    const isMasked = maskTest(rootOnly ? (node) => node !== nodes[0] : mask, object);
    const carriesVisibility = traits.some(({ kind }) => kind === 'visible');
    const unscaled = new Set(traits.filter(({ kind }) => kind === 'unscaled').map(({ bone }) => bone));
    const unitOf = (bone: number): number | undefined => (unscaled.has(bone) ? undefined : units[bone]);
    const direct: DirectBone[] = [];
    const loose: LooseBone[] = [];
    const pivots: [number, Vector3][] = [];
    /** A hand's joint and its mesh's bone are both moved, unless the rig has each of them. */
    const twinOf = (bone: number): Object3D | undefined => {
      const twin = tree.twins.get(nodes[bone]!);
      return twin && !nodes.includes(twin) ? twin : undefined;
    };
    const drive = (node: Object3D, bone: number): void => {
      this.#driven.add(node);
      // The game may write the original model's world matrices itself, but nothing does that for this copy.
      node.matrixWorldAutoUpdate = true;
      // A bone for which the rig has no visibility flag is visible. A pooled object may still have it hidden from its
      // last avatar.
      if (carriesVisibility && 'isBone' in node) node.visible = true;
      if (node.pivot) pivots.push([bone, node.pivot.clone().multiplyScalar(units[bone]!)]);
      const parent = rig.parents[bone]!;
      const skin = tree.skins.get(node);
      if (
        !nodes[parent] ||
        node === twinOf(bone) ||
        tree.parents[matches[bone]!] !== matches[parent] ||
        node.pivot ||
        skin
      ) {
        return void loose.push({ node, bone, unit: unitOf(bone), skin });
      }
      const fold = unscaled.has(bone) ? undefined : units[bone]! / units[parent]!;
      direct.push({ node, bone, fold, perMetre: 1 / units[parent]! });
      const { scale } = localTransform(node);
      const isOwnScale = !sentUnits || !fold || scale.distanceTo(point.setScalar(fold)) < 2 * SCALE_NOISE * fold;
      node.scale.copy(isOwnScale ? scale : point);
    };
    const isRootMasked = isWrappedHere && isMasked(wrapper!);
    if (wrapper && !isRootMasked) drive(wrapper, 0);
    for (const bone of matched) if (!isMasked(nodes[bone]!) && !(bone === 0 && isRootMasked)) drive(nodes[bone]!, bone);
    for (const bone of matched) if (twinOf(bone) && this.#driven.has(nodes[bone]!)) drive(twinOf(bone)!, bone);

    loose.sort((a, b) => (tree.bones.get(a.node) ?? -1) - (tree.bones.get(b.node) ?? -1));
    const outer = loose.filter(({ node, bone }) => rig.parents[bone]! < 0 || node === tree.nodes[0]);
    this.#paths = CurvedPaths.of(rig, traits, pivots);
    this.#direct = new BoneWriter(direct, rig.poseLength);
    this.#loose = new LooseWriter(rig, loose, stage.space);
    this.#outer = new LooseWriter(rig, outer, stage.space);
    this.roots = this.#loose.roots;
    this.isOtherSkeleton = tree.adapters.length === 0 && isOtherSkeleton(rig, direct);

    // An adapter spells its morph targets as the sender does, so this comes before they are looked up.
    const screen = { driven: this.#driven, isMasked };
    this.#followers = tree.adapters.map((adapter) => followRig(adapter, rig, rigTraits, nodes, screen));
    const morphable = tree.nodes.filter((node) => (node as SkinnedMesh).morphTargetInfluences && !isMasked(node));
    this.#weights = new WeightWriter(rig, traits, (bone, kind) =>
      bone < 0 ? morphable : [...this.#nodesOf(bone, kind), twinOf(bone)!].filter((node) => this.#driven.has(node)),
    );
  }

  /** Corrects a sample for motion that is not a straight line. Give the result to the methods that write. */
  follow(sample: Sample): Sample {
    return this.#paths?.follow(sample) ?? sample;
  }

  writeVisibility(sample: Sample): void {
    this.#weights.writeVisibility(sample);
  }

  /** Writes all of a sample except its visibility. */
  write(sample: Sample, rootOf: RootOf): void {
    const { rig } = this;
    this.#direct.write(sample.from, sample.to, sample.amount, rig.scales ? rig.scaleOffset : undefined);
    this.#loose.write(sample, rootOf);
    this.#weights.writeMorphs(sample);
    for (const follower of this.#followers) {
      follower.writeRoot();
      follower.writeRest();
    }
    if (sample.jumped || !this.#isContinuous) for (const adapter of this.tree.adapters) adapter.settle();
    this.#isContinuous = true;
  }

  /** Moves the object as a whole, and leaves what is in it as it was. */
  writePlace(sample: Sample, rootOf: RootOf): void {
    this.#outer.write(sample, rootOf);
    for (const follower of this.#followers) follower.writeRoot();
    this.#isContinuous = false;
  }

  release(): void {
    this.#direct.release();
  }

  boneOf(node: Object3D): number | undefined {
    const listed = this.tree.nodes[riddenBone(this.tree, node)!];
    const bone = !listed ? -1 : listed === this.#wrapper ? 0 : this.#nodes.indexOf(listed);
    return bone < 0 ? undefined : bone;
  }

  nodeOf(bone: number): Object3D | undefined {
    return (bone === 0 && this.#wrapper) || frameNode(this.tree, this.#nodes[bone]);
  }

  /** The nodes that a trait acts on. A wrapper that only the sender has hides the topmost nodes inside it. */
  #nodesOf(bone: number, kind: Trait['kind']): Object3D[] {
    const node = this.#nodes[bone];
    if (kind !== 'visible') return node ? [node] : [];
    if (node) return [(bone === 0 && this.#wrapper) || node];
    const missing = new Set([bone]);
    return this.#nodes.filter((inner, other): inner is Object3D => {
      const isBelow = missing.has(this.rig.parents[other]!);
      if (isBelow && !inner) missing.add(other);
      return isBelow && inner !== undefined;
    });
  }
}

function saneUnit(toRoom: Matrix4): number {
  const unit = toRoom.getMaxScaleOnAxis();
  return isSaneScale(unit) ? unit : 1;
}
