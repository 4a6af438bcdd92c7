import { BONE_LENGTH, restScales, type Rig } from '../../pose/index.js';

type Vector = readonly [number, number, number];
type Quaternion = readonly [number, number, number, number];
type Basis = readonly [Quaternion, Quaternion, Quaternion, Quaternion];

/** What a bone's place in the rest pose says about how its error spreads. Lengths are in metres. */
export interface BoneShape {
  readonly isRoot: boolean;
  /** Metres per unit of its parent's space. */
  readonly parentUnit: number;
  readonly radius: number;
  /** The way to its furthest child, in its own space: the axis of its twist. */
  readonly axis: Vector;
  /** How far that child is: the lever of a swing. */
  readonly length: number;
  /** How far any child is from the axis: the lever of a twist. */
  readonly width: number;
  /** How far anything that it carries can be: the lever of its scale. */
  readonly reach: number;
  /** Its rest position, in its parent's units. */
  readonly rest: Vector;
  /** The columns of the matrix from a rotation relative to rest, with `axis` as z, to the bone's local quaternion. */
  readonly basis: Basis;
}

/** A child this close is at the same joint. */
const SAME_JOINT_METRES = 0.01;

const lengthOf = ([x, y, z]: Vector): number => Math.sqrt(x * x + y * y + z * z);
const inverse = ([x, y, z, w]: Quaternion): Quaternion => [-x, -y, -z, w];

function normalize([x, y, z, w]: Quaternion): Quaternion {
  const length = Math.sqrt(x * x + y * y + z * z + w * w);
  return [x / length, y / length, z / length, w / length];
}

function multiply([ax, ay, az, aw]: Quaternion, [bx, by, bz, bw]: Quaternion): Quaternion {
  return [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ];
}

function rotate(q: Quaternion, v: Vector): Vector {
  const [x, y, z] = multiply(multiply(q, [...v, 0]), inverse(q));
  return [x, y, z];
}

/** The matrix of q ↦ rest × align × q × align⁻¹, where `align` is the least turn from z to the line of `axis`. */
function basisOf(rest: Quaternion, [x, y, z]: Vector): Basis {
  const align = normalize(z < 0 ? [y, -x, 0, 1 - z] : [-y, x, 0, 1 + z]);
  const left = multiply(rest, align);
  const column = (...unit: Quaternion): Quaternion => multiply(multiply(left, unit), inverse(align));
  return [column(1, 0, 0, 0), column(0, 1, 0, 0), column(0, 0, 1, 0), column(0, 0, 0, 1)];
}

export function measureBones(rig: Rig): BoneShape[] {
  const { rest, parents, radii } = rig;
  const units = restScales(rig);
  const tips: Vector[][] = rig.names.map(() => []);
  const reaches = Array.from(radii);
  const shapes: BoneShape[] = [];
  for (let bone = rig.boneCount - 1; bone >= 0; bone--) {
    const at = BONE_LENGTH * bone;
    const parent = parents[bone]!;
    const parentUnit = parent < 0 ? 1 : units[parent]!;
    const offset: Vector = [rest[at]! * parentUnit, rest[at + 1]! * parentUnit, rest[at + 2]! * parentUnit];
    const turn = normalize([rest[at + 3]!, rest[at + 4]!, rest[at + 5]!, rest[at + 6]!]);

    const furthest = tips[bone]!.reduce((best, tip) => (lengthOf(tip) > lengthOf(best) ? tip : best), [0, 0, 0]);
    const length = lengthOf(furthest);
    // A leaf, and a root, which mostly turns on the spot, twist about their parent's y axis.
    const alongChild = length > SAME_JOINT_METRES && parent >= 0;
    const axis: Vector = alongChild
      ? [furthest[0] / length, furthest[1] / length, furthest[2] / length]
      : parent < 0
        ? rotate(inverse(turn), [0, 1, 0])
        : [0, 1, 0];
    const [x, y, z] = axis;
    const offAxis = ([a, b, c]: Vector): number => lengthOf([b * z - c * y, c * x - a * z, a * y - b * x]);
    const width = Math.max(0, ...tips[bone]!.map(offAxis));
    const reach = reaches[bone]!;
    shapes[bone] = {
      isRoot: parent < 0,
      parentUnit,
      radius: radii[bone]!,
      axis,
      length,
      width,
      reach,
      rest: [rest[at]!, rest[at + 1]!, rest[at + 2]!],
      basis: basisOf(turn, axis),
    };

    if (parent < 0) continue;
    reaches[parent] = Math.max(reaches[parent]!, lengthOf(offset) + reach);
    tips[parent]!.push(offset);
    if (lengthOf(offset) < SAME_JOINT_METRES && length > 0) tips[parent]!.push(rotate(turn, furthest));
  }
  return shapes;
}
