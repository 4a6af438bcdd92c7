import { Matrix4, type Object3D, Quaternion, Vector3 } from 'three';
import { createTransform, isUsable, localTransform, setLocalTransform, type Transform } from '../three/index.js';
import { transformOf } from './frames.js';
import { lineage } from './lineage.js';

const ONE = new Vector3(1, 1, 1);
const [matrix, outer, step] = [new Matrix4(), new Matrix4(), new Matrix4()];
const turn = new Quaternion();
const solved = createTransform();

/** A node of the model, and the axes that its stand-in has: a rotation and a scale, in the node's own space. */
export interface Frame {
  readonly node: Object3D;
  readonly axes: Matrix4;
}

/** Axes as a rotation and one positive scale, which is what nearly all are. */
interface Similarity {
  readonly turn: Quaternion;
  readonly inverse: Quaternion;
  readonly scale: number;
}

function similarityOf(axes: Matrix4): Similarity | undefined {
  const { position, quaternion, scale } = transformOf(axes);
  const plain = step.compose(position.setScalar(0), quaternion.normalize(), scale.setScalar(scale.y)).elements;
  const isSame = axes.elements.every((value, at) => Math.abs(value - plain[at]!) <= 1e-5 * scale.y);
  return isSame ? { turn: quaternion, inverse: quaternion.clone().invert(), scale: scale.y } : undefined;
}

/**
 * Takes one node's transform between the model, where it is relative to its real parent, and the stand-in, where it is
 * relative to `base`. Other nodes may lie between the two, and `base` need not be above it at all.
 */
export class Link {
  readonly node: Object3D;
  /** The nodes from `base` up to the one that it shares with the node's parent, and from that parent up to the same. */
  readonly aboveBase: readonly Object3D[];
  readonly between: readonly Object3D[];
  readonly #scale: Vector3;
  readonly #baseAxes: Matrix4;
  readonly #toBase: Matrix4;
  readonly #axes: Matrix4;
  readonly #toAxes: Matrix4;
  /** The two sets of axes, where the node hangs straight from `base` and quaternions can do the work of matrices. */
  readonly #direct: { readonly base: Similarity; readonly own: Similarity } | undefined;

  /** `scale` is the node's scale when its stand-in's is 1. */
  constructor(root: Object3D, base: Frame, { node, axes }: Frame, scale: Vector3 = ONE) {
    const [ofBase, ofNode] = [lineage(base.node, root), lineage(node.parent, root)];
    this.node = node;
    this.aboveBase = ofBase.filter((each) => !ofNode.includes(each));
    this.between = ofNode.filter((each) => !ofBase.includes(each));
    this.#scale = scale;
    this.#baseAxes = base.axes;
    this.#toBase = base.axes.clone().invert();
    this.#axes = new Matrix4().scale(scale).multiply(axes);
    this.#toAxes = this.#axes.clone().invert();
    const [ofBaseAxes, own] = [similarityOf(base.axes), similarityOf(this.#axes)];
    this.#direct = node.parent === base.node && ofBaseAxes && own ? { base: ofBaseAxes, own } : undefined;
  }

  /** Puts the node's transform into `out`. Its own scale stays out of the matrices, so that a zero there loses nothing. */
  read(out: Transform): void {
    if (!this.#direct) this.#span(this.#toBase, this.aboveBase, this.between, matrix);
    const { position, quaternion, scale } = localTransform(this.node);
    turn.copy(quaternion).normalize();
    if (this.#direct) {
      const { base, own } = this.#direct;
      out.position.copy(position).applyQuaternion(base.inverse).divideScalar(base.scale);
      out.quaternion.copy(turn.premultiply(base.inverse).multiply(own.turn));
      out.scale.setScalar(own.scale / base.scale);
    } else {
      matrix.multiply(step.compose(position, turn, ONE)).multiply(this.#axes);
      if (matrix.determinant() === 0) return void out.scale.setScalar(0);
      matrix.decompose(out.position, turn, out.scale);
      out.quaternion.copy(turn.normalize());
    }
    out.scale.multiply(scale).divide(this.#scale);
  }

  /** Turns the node, and moves it if told where. One that is moved can be scaled too. */
  write(quaternion: Quaternion, position?: Vector3, scale?: Vector3): void {
    if (this.#direct) {
      const { base, own } = this.#direct;
      solved.quaternion.multiplyQuaternions(base.turn, quaternion).multiply(own.inverse);
      if (position) solved.position.copy(position).applyQuaternion(base.turn).multiplyScalar(base.scale);
      solved.scale.setScalar(base.scale / own.scale);
    } else {
      matrix.compose(position ?? ONE, quaternion, ONE).multiply(this.#toAxes);
      matrix.premultiply(this.#baseAxes).premultiply(this.#span(undefined, this.between, this.aboveBase, outer));
      if (!(Math.abs(matrix.determinant()) > 0)) return;
      matrix.decompose(solved.position, solved.quaternion, solved.scale);
      solved.quaternion.normalize();
    }
    const own = localTransform(this.node);
    // Most bones only turn, and a crowd's cost is in fetching their other parts from memory.
    if (!position && own === this.node) {
      if (!own.quaternion.equals(solved.quaternion)) own.quaternion.copy(solved.quaternion);
      return;
    }
    if (!position) solved.position.copy(own.position);
    if (scale) solved.scale.multiply(scale).multiply(this.#scale);
    else solved.scale.copy(own.scale);
    if (!isUsable(solved)) return;
    setLocalTransform(this.node, solved);
    this.node.matrixWorldAutoUpdate = true;
  }

  /** `out` = `first` × the inverse of the run `undone` × the run `done`. */
  #span(first: Matrix4 | undefined, undone: readonly Object3D[], done: readonly Object3D[], out: Matrix4): Matrix4 {
    out.identity();
    for (const node of undone) out.premultiply(localMatrix(node));
    if (undone.length > 0) out.invert();
    for (let at = done.length - 1; at >= 0; at--) out.multiply(localMatrix(done[at]!));
    return first ? out.premultiply(first) : out;
  }
}

function localMatrix(node: Object3D): Matrix4 {
  const { position, quaternion, scale } = localTransform(node);
  return step.compose(position, quaternion, scale);
}

/** Orders steps so that each comes after those that move the nodes which it is worked out from. */
export function inWritingOrder<Step extends { readonly link: Link }>(steps: readonly Step[]): Step[] {
  const waiting = new Map(steps.map((each) => [each.link.node, each]));
  const ordered: Step[] = [];
  const add = (node: Object3D): void => {
    const next = waiting.get(node);
    if (!next) return;
    waiting.delete(node);
    for (const other of [...next.link.aboveBase, ...next.link.between]) add(other);
    ordered.push(next);
  };
  for (const { link } of steps) add(link.node);
  return ordered;
}
