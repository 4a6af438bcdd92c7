import { Matrix4, type Mesh, type Object3D } from 'three';
import { WEIGHT_STEP } from '../codec/index.js';
import { BONE_LENGTH, DEFAULT_RADIUS, defineRig, type Pose, RIG_LIMITS, type Rig } from '../pose/index.js';
import type { PublishOptions } from './api.js';
import { measureExtents } from './bone-radii.js';
import { listTree, maskTest, type NodeTree, type Roots } from './node-tree.js';
import { isSaneScale, morphNames, SCALE_NOISE, type Trait, traitName } from './rig-traits.js';
import { createTransform, isUsable, localTransform, type Transform, transformBy, worldMatrix } from './transforms.js';

/** The share of `maxError` kept back from the codec. Half is for steps in morph weights, half for noise in scales. */
export const RESERVED_SHARE = 0.04;

const MAX_MORPH_GAIN = 256;
/** A bone that grows to this many times its static scale is measured again, since its least radius grows with it. */
const MAX_GROWTH = 4;

const matrix = /* @__PURE__ */ new Matrix4();
const root = /* @__PURE__ */ createTransform();

/** The rig of an object's tree as it is now, and the means to read poses of it. */
export class PoseReader {
  readonly tree: NodeTree;
  readonly rig: Rig;
  /** The last pose read. */
  readonly pose: Pose;
  /** The name of the first node whose values could not be used, and were held. */
  broken: string | undefined;

  /** Each node's static scale, and the product of those down to it: its metres per unit. */
  readonly #folds: number[];
  readonly #units: number[];
  /** Each node's scale over its static scale, now and when the rig was made. */
  readonly #scales: Float32Array;
  readonly #firstScales: Float32Array;
  /** How far each bone's branch reaches from it, in metres: the lever of any change in its scale. */
  readonly #levers: number[];
  readonly #drifts: Float64Array;
  readonly #noiseMetres: number;
  readonly #traits: Trait[] = [];
  /** For each trait that is a morph target, its index in the mesh. */
  readonly #morphIndices: number[] = [];
  /** Bones are seldom hidden, so they get no weight for it until one is. */
  readonly #assumedVisible: Object3D[] = [];

  /** `previous` is the reader that this one replaces. What that one had to carry stays carried. */
  constructor(
    object: Object3D,
    roots: Roots,
    options: PublishOptions & { readonly maxError: number },
    previous?: PoseReader,
  ) {
    const tree = (this.tree = listTree(object, roots, maskTest(options.mask, object)));
    const { nodes, names, parents } = tree;
    checkCount('nodes', nodes.length, RIG_LIMITS.bones);
    const carriedScales = options.scales || previous?.rig.scales || previous?.hasRescaled();
    this.#noiseMetres = (options.maxError * RESERVED_SHARE) / 2;

    for (const adapter of tree.adapters) adapter.read();
    this.#folds = nodes.map((node, bone) => {
      const { x, y, z } = (bone === 0 ? this.#rootTransform() : localTransform(node)).scale;
      // An animated scale keeps the largest value seen, or nodes that grow in turns would change the rig for ever.
      const before = carriedScales && previous ? (previous.#folds[previous.tree.bones.get(node)!] ?? 0) : 0;
      const fold = Math.max(Math.abs(x), Math.abs(y), Math.abs(z), before);
      return isSaneScale(fold) && Math.abs(fold - 1) > SCALE_NOISE ? Number(fold.toPrecision(8)) : 1;
    });
    this.#units = [];
    this.#folds.forEach((fold, bone) => this.#units.push(fold * (this.#units[parents[bone]!] ?? 1)));

    const rest = new Float32Array(BONE_LENGTH * nodes.length).map((_, at) => Number(at % BONE_LENGTH === 6));
    nodes.forEach((node, bone) => {
      const at = BONE_LENGTH * (previous?.tree.bones.get(node) ?? -1);
      if (at >= 0) rest.set(previous!.pose.subarray(at, at + BONE_LENGTH), BONE_LENGTH * bone);
    });
    this.#scales = new Float32Array(3 * nodes.length).fill(1);
    this.#firstScales = this.#scales.slice();
    this.#readBones(rest);

    const { radii, morphs } = measureExtents(object, roots, tree, this.#units, options.minRadius ?? DEFAULT_RADIUS);
    this.#levers = [...radii];
    for (let bone = nodes.length - 1; bone > 0; bone--) {
      const offset = Math.hypot(...rest.subarray(BONE_LENGTH * bone, BONE_LENGTH * bone + 3));
      this.#levers[parents[bone]!] = Math.max(this.#levers[parents[bone]!]!, offset + this.#levers[bone]!);
    }
    this.#drifts = new Float64Array(nodes.length);
    // Noise that is in the model's file is on the receiver's copy too, so it is given more room than a change is.
    const scales = Boolean(carriedScales) || this.#scaleDrift() > options.maxError / 4;
    this.#firstScales.set(this.#scales);

    const hidBefore = new Set(previous && previous.#hideable());
    nodes.forEach((node, bone) => {
      const add = (kind: Trait['kind'], value: number, name = ''): number =>
        this.#traits.push({ bone, kind, value, name }) - 1;
      if (bone === 0 || this.#folds[bone] !== 1) add('scale', this.#folds[bone]!);
      for (const { standIn, size } of tree.adapters) if (standIn === node) add('size', size);
      if (options.visibility !== false) {
        if (bone > 0 && 'isBone' in node && node.visible && !hidBefore.has(node)) this.#assumedVisible.push(node);
        else add('visible', 1);
      }
      const gain = Math.ceil(((morphs.get(node) ?? 0) * WEIGHT_STEP) / 2 / this.#noiseMetres);
      morphNames(node).forEach((name, index) => {
        this.#morphIndices[add('morph', Math.min(gain || 1, MAX_MORPH_GAIN), name)] = index;
      });
    });
    checkCount('morph targets and visibility flags', this.#traits.length, RIG_LIMITS.weights);

    // The root rests at the origin, so that players who publish one model from different places share a rig.
    const rootPose = rest.slice(0, BONE_LENGTH);
    rest.set([0, 0, 0, 0, 0, 0, 1]);
    const restWeights = this.#traits.map(({ kind }) => Number(kind === 'visible'));
    this.rig = defineRig({
      names,
      parents,
      radii,
      scales,
      weights: this.#traits.map(traitName),
      rest: [...rest, ...(scales ? this.#scales : []), ...restWeights],
    });
    this.pose = this.rig.rest.slice();
    this.pose.set(rootPose);
  }

  /** Reads the tree into `pose`. `toParent` takes world space to the space that the root is sent in. */
  read(toParent: Matrix4): void {
    const { pose, rig } = this;
    for (const adapter of this.tree.adapters) adapter.read();
    this.#readBones(pose, toParent);
    if (rig.scales) pose.set(this.#scales, rig.scaleOffset);
    this.#traits.forEach(({ bone, kind, value }, index) => {
      const node = this.tree.nodes[bone] as Mesh;
      if (kind === 'visible') pose[rig.weightOffset + index] = node.visible ? 1 : 0;
      if (kind !== 'morph') return;
      const weight = Math.fround(value * (node.morphTargetInfluences?.[this.#morphIndices[index]!] ?? 0));
      if (Number.isFinite(weight)) pose[rig.weightOffset + index] = weight;
      else this.broken ??= this.tree.names[bone];
    });
  }

  /** Whether the last pose read has something that this rig cannot carry, or carries badly. */
  isOutgrown(): boolean {
    if (this.#assumedVisible.some((node) => !node.visible)) return true;
    return this.rig.scales ? this.#scales.some((scale) => Math.abs(scale) > MAX_GROWTH) : this.hasRescaled();
  }

  /** Whether scales have changed, by enough to see, since the rig was made. */
  hasRescaled(): boolean {
    return this.#scaleDrift() > this.#noiseMetres;
  }

  /** Whether the rig of `other` would serve for this reader's tree too, so that it need not be sent. */
  fits(other: PoseReader): boolean {
    const [mine, theirs] = [this.rig, other.rig];
    const shape = (rig: Rig): string => JSON.stringify([rig.names, [...rig.parents], rig.weights, rig.scales]);
    return (
      shape(mine) === shape(theirs) &&
      this.tree.nodes.every((node, bone) => node === other.tree.nodes[bone] && mine.radii[bone]! <= theirs.radii[bone]!)
    );
  }

  #hideable(): Object3D[] {
    return this.#traits.filter(({ kind }) => kind === 'visible').map(({ bone }) => this.tree.nodes[bone]!);
  }

  #rootTransform(toParent?: Matrix4): Transform {
    const node = this.tree.nodes[0]!;
    worldMatrix(node.parent, matrix);
    return transformBy(toParent ? matrix.premultiply(toParent) : matrix, localTransform(node), root);
  }

  #readBones(pose: Pose, toParent?: Matrix4): void {
    const { nodes, parents, names } = this.tree;
    for (let bone = 0; bone < nodes.length; bone++) {
      const transform = bone === 0 ? this.#rootTransform(toParent) : localTransform(nodes[bone]!);
      if (!isUsable(transform)) {
        this.broken ??= names[bone];
        continue;
      }
      const { position, quaternion, scale } = transform;
      const unit = bone === 0 ? 1 : this.#units[parents[bone]!]!;
      const at = BONE_LENGTH * bone;
      pose[at] = position.x * unit;
      pose[at + 1] = position.y * unit;
      pose[at + 2] = position.z * unit;
      quaternion.toArray(pose, at + 3);
      const fold = this.#folds[bone]!;
      this.#scales[3 * bone] = scale.x / fold;
      this.#scales[3 * bone + 1] = scale.y / fold;
      this.#scales[3 * bone + 2] = scale.z / fold;
    }
  }

  /** The furthest that scale changes since `#firstScales` can have moved any vertex, in metres. */
  #scaleDrift(): number {
    let worst = 0;
    for (let bone = 0; bone < this.#drifts.length; bone++) {
      let change = 0;
      for (let at = 3 * bone; at < 3 * bone + 3; at++) {
        change = Math.max(change, Math.abs(this.#scales[at]! - this.#firstScales[at]!));
      }
      const above = bone === 0 ? 0 : this.#drifts[this.tree.parents[bone]!]!;
      worst = Math.max(worst, (this.#drifts[bone] = above + change * this.#levers[bone]!));
    }
    return worst;
  }
}

function checkCount(what: string, count: number, limit: number): void {
  if (count <= limit) return;
  throw new RangeError(`object has ${count} ${what}, and the limit is ${limit}: leave some out with the mask option`);
}
