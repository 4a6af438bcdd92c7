import { Matrix4, type Object3D, Vector3 } from 'three';
import { BONE_LENGTH, DEFAULT_RADIUS, defineRig, type Pose, RIG_LIMITS, type Rig } from '../../pose/index.js';
import type { PublishOptions } from '../api.js';
import type { RoomSpace } from '../space/room-space.js';
import type { Stage } from '../space/stage.js';
import { createTransform, isUsable, localTransform, type Transform, transformBy } from '../space/transforms.js';
import { listTree, maskTest, type NodeTree } from '../tree/node-tree.js';
import { isSaneScale, SCALE_NOISE, traitName } from '../tree/rig-traits.js';
import { measureExtents } from './bone-radii.js';
import { divideError, type ErrorBudget, morphGain, scaleNoise } from './error-budget.js';
import { SpinMeter } from './spin-meter.js';
import { WeightReader } from './weight-reader.js';

const DEFAULT_RATE = 30;
/** A bone that grows to this many times its static scale is measured again, since its least radius grows with it. */
const MAX_GROWTH = 4;

const matrix = /* @__PURE__ */ new Matrix4();
const toMesh = /* @__PURE__ */ new Matrix4();
const result = /* @__PURE__ */ createTransform();

/** The rig of an object's tree as it is now, and the means to read poses of it. */
export class PoseReader {
  readonly tree: NodeTree;
  readonly rig: Rig;
  readonly budget: ErrorBudget;
  /** The last pose read. */
  readonly pose: Pose;
  /** The name of the first node whose values could not be used, and were held. */
  broken: string | undefined;

  /** For each node whose scale stays on this screen, the one that is sent in its place. */
  readonly sentScales = new Map<Object3D, Vector3>();

  readonly #space: RoomSpace;
  /** Each node's static scale, which is folded into its children's positions so that poses are in metres. */
  readonly #folds: number[];
  /** The product of the static scales down to each node: its metres per unit. */
  readonly #units: number[];
  /** Each node's scale over its static scale, now and when the rig was made. */
  readonly #scales: Float32Array;
  readonly #firstScales: Float32Array;
  /** How far each bone's branch reaches from it, in metres: the lever of any change in its scale. */
  readonly #levers: number[];
  readonly #drifts: Float64Array;
  readonly #noiseMetres: number;
  readonly #weights: WeightReader;
  /** One for each node, and how many of them were spinning when the rig was made. */
  readonly #spins: SpinMeter[];
  readonly #spinning: number;

  /**
   * `previous` is the reader that this one replaces. Any scales, flags and spins that its rig carried stay in the new
   * rig.
   */
  constructor(
    object: Object3D,
    stage: Stage,
    options: PublishOptions & { readonly maxError: number; readonly budget?: ErrorBudget },
    previous?: PoseReader,
  ) {
    const tree = (this.tree = listTree(object, stage.roots, maskTest(options.mask, object)));
    const { nodes, names, parents } = tree;
    checkCount('nodes', nodes.length, RIG_LIMITS.bones);
    const carriedScales = options.scales || previous?.rig.scales || previous?.hasRescaled();
    this.#noiseMetres = scaleNoise(options.maxError);

    this.#space = stage.space;
    this.#spins = nodes.map(
      (node) =>
        (previous && previous.#spins[previous.tree.bones.get(node)!]) ?? new SpinMeter(options.rate ?? DEFAULT_RATE),
    );

    for (const adapter of tree.adapters) adapter.read();
    const isUnscaled = maskTest(options.unscaled, object);
    nodes.forEach((node, bone) => {
      if (!isUnscaled(node)) return;
      // The topmost unscaled node may have been shrunk already, so it is sent with a scale of 1. The unscaled nodes
      // below it still have the scales that they were made with.
      const scale = this.sentScales.has(nodes[parents[bone]!]!)
        ? localTransform(node).scale.clone()
        : new Vector3(1, 1, 1);
      this.sentScales.set(node, previous?.sentScales.get(node) ?? scale);
    });
    this.#folds = nodes.map((node, bone) => {
      const { x, y, z } = this.#transformOf(bone).scale;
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

    const { radii, morphs } = measureExtents(object, stage, tree, this.#units, options.minRadius ?? DEFAULT_RADIUS);
    this.#levers = [...radii];
    for (let bone = nodes.length - 1; bone > 0; bone--) {
      const offset = Math.hypot(...rest.subarray(BONE_LENGTH * bone, BONE_LENGTH * bone + 3));
      this.#levers[parents[bone]!] = Math.max(this.#levers[parents[bone]!]!, offset + this.#levers[bone]!);
    }
    this.#drifts = new Float64Array(nodes.length);
    // Slightly uneven scales that come from the model's file are on the receiver's copy too. So they are allowed more
    // error than a later change is, before the rig has to carry scales.
    const scales = Boolean(carriedScales) || this.#scaleDrift() > options.maxError / 4;
    this.#firstScales.set(this.#scales);

    const budget = (this.budget = options.budget ?? divideError(options.maxError, morphs));
    const gains = new Map([...morphs].map(([mesh, reach]) => [mesh, morphGain(reach, budget.morphs)]));
    const weights = (this.#weights = new WeightReader(tree, gains, previous && previous.#weights));
    const { traits } = weights;
    nodes.forEach((node, bone) => {
      if (bone === 0 || this.#folds[bone] !== 1) weights.add(bone, 'scale', this.#folds[bone]!);
      for (const { standIn, size, signature } of tree.adapters)
        if (standIn === node) weights.add(bone, 'size', size, signature);
      if (this.sentScales.has(node)) weights.add(bone, 'unscaled', 1);
      if (options.visibility !== false) weights.addVisibility(bone, previous && previous.#weights);
      weights.addMorphs(bone);
    });
    checkCount('morph targets and visibility flags', traits.length, RIG_LIMITS.weights);
    this.#spinning = this.#countSpinning();
    this.#spins.forEach((spin, bone) => {
      if (spin.isSpinning && traits.length + 3 <= RIG_LIMITS.weights) weights.addSpin(bone, spin);
    });

    // The root rests at the origin, so that players who publish one model from different places share a rig.
    const rootPose = rest.slice(0, BONE_LENGTH);
    rest.set([0, 0, 0, 0, 0, 0, 1]);
    const restWeights = traits.map(({ kind }) => Number(kind === 'visible'));
    this.rig = defineRig({
      names,
      parents,
      radii,
      scales,
      weights: traits.map(traitName),
      rest: [...rest, ...(scales ? this.#scales : []), ...restWeights],
    });
    this.pose = this.rig.rest.slice();
    this.pose.set(rootPose);
  }

  /** Reads the tree into `pose`. `toParent` takes the room's space to the space that the root is sent in. */
  read(toParent: Matrix4): void {
    const { pose, rig } = this;
    for (const adapter of this.tree.adapters) adapter.read();
    this.#readBones(pose, toParent);
    if (rig.scales) pose.set(this.#scales, rig.scaleOffset);
    const broken = this.#weights.read(pose, rig.weightOffset);
    this.broken ??= broken;
  }

  /** The pose as a clip should have it. `read` must follow before it is sent. */
  readForClip(toParent: Matrix4): Pose {
    this.read(toParent);
    this.#weights.hideFromClip(this.pose, this.rig.weightOffset);
    return this.pose;
  }

  /**
   * Looks for spinning bones, other than the `ignored` ones. Call it in every frame, and not only in those that are
   * sent.
   */
  watch(toParent: Matrix4, elapsedMs: number, ignored?: ReadonlySet<number>): void {
    const { nodes, adapters } = this.tree;
    for (const adapter of adapters) adapter.read();
    for (let bone = 0; bone < nodes.length; bone++) {
      if (ignored?.has(bone)) continue;
      this.#spins[bone]!.observe(this.#transformOf(bone, toParent).quaternion, elapsedMs);
    }
  }

  /** Whether the last pose read has something that this rig cannot carry, or carries badly. */
  isOutgrown(): boolean {
    if (this.#weights.isOutgrown() || this.#countSpinning() > this.#spinning) return true;
    if (this.tree.adapters.some((adapter) => adapter.isOutgrown())) return true;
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

  #countSpinning(): number {
    return this.#spins.reduce((count, { isSpinning }) => count + Number(isSpinning), 0);
  }

  /** A node's transform relative to its parent in the rig, as it is sent. Only valid until the next call. */
  #transformOf(bone: number, toParent?: Matrix4): Transform {
    const { nodes, skins, hands } = this.tree;
    const node = nodes[bone]!;
    const skin = skins.size > 0 ? skins.get(node) : undefined;
    const scale = this.sentScales.size > 0 ? this.sentScales.get(node) : undefined;
    if (bone > 0 && !skin && !scale) return hands ? hands.transformOf(node) : localTransform(node);

    if (bone > 0 && !skin) matrix.identity();
    else this.#space.parentMatrixOf(node, skin, matrix);
    if (skin) matrix.premultiply(this.#space.matrixOf(skin, toMesh).invert());
    else if (bone === 0 && toParent) matrix.premultiply(toParent);
    const local = hands ? hands.transformOf(node) : localTransform(node);
    return transformBy(
      matrix,
      scale ? { position: local.position, quaternion: local.quaternion, scale } : local,
      result,
    );
  }

  #readBones(pose: Pose, toParent?: Matrix4): void {
    const { nodes, parents, names } = this.tree;
    for (let bone = 0; bone < nodes.length; bone++) {
      const transform = this.#transformOf(bone, toParent);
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
