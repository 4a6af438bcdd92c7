import { Quaternion, Vector3 } from 'three';
import { BONE_LENGTH, type Pose, type Rig, turnAmount } from '../../pose/index.js';
import type { Sample } from '../../room/index.js';
import { wrapTurns } from '../send/spin-meter.js';
import type { Trait } from '../tree/rig-traits.js';

/** A scale that is this small beside the other pose's hides its node. */
const HIDING_SHARE = 0.01;
/** A change of scale carries on the one before it if that was at least this share of it. */
const STEADY_SHARE = 0.2;

const start = /* @__PURE__ */ new Quaternion();
const end = /* @__PURE__ */ new Quaternion();
const spin = /* @__PURE__ */ new Quaternion();
const point = /* @__PURE__ */ new Vector3();
const other = /* @__PURE__ */ new Vector3();
const offset = /* @__PURE__ */ new Vector3();

/**
 * Blending takes each value along a straight line. This follows the paths that are not straight: spins, swings about a
 * pivot, flips and pops. It gives both poses of a sample the right value there, so that any blend of them has it too.
 */
export class CurvedPaths {
  readonly #rig: Rig;
  /** For each spinning bone, where its three counts of turns are in a pose. */
  readonly #spins: [bone: number, at: number][] = [];
  readonly #pivots: readonly [bone: number, metres: Vector3][];
  readonly #from: Pose;
  readonly #to: Pose;
  /** Each scale in the last sample's first pose, and the change that brought it there. */
  readonly #lastScales: Float32Array;
  readonly #lastChanges: Float32Array;

  /** Undefined when every path of the rig is straight, as with most characters. */
  static of(rig: Rig, traits: readonly Trait[], pivots: [number, Vector3][]): CurvedPaths | undefined {
    const isCurved = rig.scales || pivots.length > 0 || traits.some(({ kind }) => kind === 'spin');
    return isCurved ? new CurvedPaths(rig, traits, pivots) : undefined;
  }

  private constructor(rig: Rig, traits: readonly Trait[], pivots: [number, Vector3][]) {
    this.#rig = rig;
    this.#pivots = pivots;
    traits.forEach(({ bone, kind, name }, weight) => {
      if (kind === 'spin' && name === 'x' && traits[weight + 2]) this.#spins.push([bone, rig.weightOffset + weight]);
    });
    [this.#from, this.#to] = [rig.rest.slice(), rig.rest.slice()];
    this.#lastScales = new Float32Array(rig.weightOffset).fill(NaN);
    this.#lastChanges = new Float32Array(rig.weightOffset);
  }

  /** The result's poses are reused by the next call. */
  follow(sample: Sample): Sample {
    this.#from.set(sample.from);
    this.#to.set(sample.to);
    for (const [bone, at] of this.#spins) if (this.#isInOneSpace(bone, sample)) this.#spin(bone, at, sample);
    for (const [bone, pivot] of this.#pivots) if (this.#isInOneSpace(bone, sample)) this.#swing(bone, pivot, sample);
    if (this.#rig.scales) for (let bone = 0; bone < this.#rig.boneCount; bone++) this.#rescale(bone, sample);
    return { ...sample, from: this.#from, to: this.#to };
  }

  #isInOneSpace(bone: number, { fromParent, toParent }: Sample): boolean {
    return fromParent === toParent || this.#rig.parents[bone]! >= 0;
  }

  /** Turns a bone by its counted turns, and spreads any other rotation, such as steering, over the same time. */
  #spin(bone: number, at: number, { from, to, amount }: Sample): void {
    const turned = (axis: number): number => wrapTurns(to[at + axis]! - from[at + axis]!);
    const angle = 2 * Math.PI * point.set(turned(0), turned(1), turned(2)).length();
    if (angle === 0) return;
    const turnAt = BONE_LENGTH * bone + 3;
    end.fromArray(to, turnAt).multiply(spin.setFromAxisAngle(point.normalize(), -angle));
    start.fromArray(from, turnAt).slerp(end, turnAmount(start.dot(end), amount));
    start.multiply(spin.setFromAxisAngle(point, angle * amount));
    this.#fix(start, turnAt);
  }

  /** Swings a node about its pivot, so that the pivot is what moves in a straight line. */
  #swing(bone: number, pivot: Vector3, { from, to, amount }: Sample): void {
    const { scales, scaleOffset } = this.#rig;
    const at = BONE_LENGTH * bone;
    const toPivot = (pose: Pose, turn: Quaternion): Vector3 => {
      if (scales) offset.fromArray(pose, scaleOffset + 3 * bone).multiply(pivot);
      else offset.copy(pivot);
      return offset.applyQuaternion(turn);
    };
    point.fromArray(from, at).add(toPivot(from, start.fromArray(from, at + 3)));
    point.lerp(other.fromArray(to, at).add(toPivot(to, end.fromArray(to, at + 3))), amount);
    start.fromArray(this.#from, at + 3);
    end.fromArray(this.#to, at + 3);
    start.slerp(end, turnAmount(start.dot(end), amount)).normalize();
    other.copy(toPivot(from, start)).lerp(toPivot(to, start), amount);
    this.#fix(point.sub(other), at);
    this.#fix(start, at + 3);
  }

  /** A scale that changes its sign, or goes to or from nothing, does so at once, unless it was already on its way. */
  #rescale(bone: number, sample: Sample): void {
    const { from, to, amount } = sample;
    const first = this.#rig.scaleOffset + 3 * bone;
    for (let at = first; at < first + 3; at++) {
      const a = from[at]!;
      const b = to[at]!;
      if (a !== this.#lastScales[at]) this.#lastChanges[at] = a - this.#lastScales[at]!;
      this.#lastScales[at] = a;
      if (a === b) continue;
      // Extrapolated, a node that shrinks would turn inside out.
      if (amount > 1 && (a + (b - a) * amount) * b <= 0) this.#from[at] = this.#to[at] = 0;
      if (this.#lastChanges[at]! / (b - a) > STEADY_SHARE) continue;
      const hides = Math.min(Math.abs(a), Math.abs(b)) < HIDING_SHARE * Math.abs(b - a);
      if (hides ? Math.abs(b - a) > 0.5 : a * b < 0) {
        this.#step(first, 3, sample);
        if (!hides && this.#isInOneSpace(bone, sample)) this.#mirror(BONE_LENGTH * bone, sample);
      }
    }
  }

  /** A flip also mirrors the node's rotation and, where it is not at the centre of the flip, its position. */
  #mirror(first: number, sample: Sample): void {
    const { from, to } = sample;
    this.#step(first + 3, 4, sample);
    for (let at = first; at < first + 3; at++) if (from[at]! * to[at]! < 0) this.#step(at, 1, sample);
  }

  #step(first: number, count: number, { from, to, amount }: Sample): void {
    const nearer = amount < 0.5 ? from : to;
    for (let at = first; at < first + count; at++) this.#from[at] = this.#to[at] = nearer[at]!;
  }

  #fix(value: Vector3 | Quaternion, at: number): void {
    value.toArray(this.#from, at);
    value.toArray(this.#to, at);
  }
}
