// docs/formats/predictive.md, "The lattice"
import type { SpecRig } from './rig.js';
import { cross, divide, inverse, multiply, norm, normalise, rotate } from './vectors.js';

/** A frame's triples by part, with both kinds of move in one list. */
export interface LatticePoint {
  turns: number[][];
  moves: number[][];
  scales: number[][];
  weights: number[][];
  refinement: number;
}

interface Shape {
  length: number;
  width: number;
  reach: number;
  align: number[];
}

/** One bone's share of the lattice, at one refinement. */
export interface Steps {
  align: number[];
  moveStep: number;
  swingStep: number;
  twistStep: number;
  scaleStep: number;
}

const UP = [0, 1, 0];

function boneShapes({ bones }: SpecRig): Shape[] {
  const tips: number[][][] = bones.map(() => []);
  const reaches = bones.map((bone) => bone.radius);
  const shapes: Shape[] = [];
  for (let index = bones.length - 1; index >= 0; index--) {
    const { parent, position, rotation } = bones[index];
    const offset = position.map((part) => part * (bones[parent]?.unit ?? 1));
    const restRotation = normalise(rotation);
    const furthest = tips[index].reduce((best, tip) => (norm(tip) > norm(best) ? tip : best), [0, 0, 0]);
    const length = norm(furthest);
    const axis = parent < 0 ? rotate(UP, inverse(restRotation)) : length > 0.01 ? divide(furthest, length) : UP;
    const width = Math.max(0, ...tips[index].map((tip) => norm(cross(tip, axis))));
    const [x, y, z] = axis;
    const align = normalise(z < 0 ? [y, -x, 0, 1 - z] : [-y, x, 0, 1 + z]);
    shapes[index] = { length, width, reach: reaches[index], align };
    if (parent < 0) continue;
    reaches[parent] = Math.max(reaches[parent], norm(offset) + reaches[index]);
    tips[parent].push(offset);
    if (norm(offset) < 0.01 && length > 0) tips[parent].push(rotate(furthest, restRotation));
  }
  return shapes;
}

/** Every bone's steps for a keyframe's setting. `isLayered` makes a root's finer, as clips.md says. */
export function latticeSteps(rig: SpecRig, setting: number, refinement: number, isLayered = false): Steps[] {
  const E = setting / 1e6;
  let f = 1;
  for (let i = 0; i < refinement; i++) f *= 0.75;
  return boneShapes(rig).map(({ length, width, reach, align }, index) => {
    const { radius, parent } = rig.bones[index];
    const [root, leaf] = [parent < 0, length === 0];
    const bulk = Math.min(1, Math.max(0, (radius - 0.03) / 0.12));
    const share = leaf ? 0.44 + 0.22 * bulk : 0.32 + 0.16 * bulk;
    const within = Math.min(0.25, (share * E) / (0.866 * radius));
    const swing = Math.min(within, ((root ? 0.48 : 0.75) * E) / Math.min(length, 2));
    const twist = Math.min(within * (leaf ? 1 : 1.2), (0.4 * E) / Math.min(width, 2), 5 * swing);
    const worst = Math.sqrt(2 * swing * swing + twist * twist) / 2;
    const move = Math.min((root ? 0.6 : 0.7) * E, (0.97 * E - radius * worst) / 0.866);
    let scale = 1 / 256;
    while (scale * reach > 0.5 * E && scale > 2 ** -20) scale /= 2;
    const turn = isLayered && root ? (0.6 * E) / Math.min(reach, 16) : Infinity;
    return {
      align,
      moveStep:
        ((isLayered && root ? Math.min(move, 0.5 * E) : move) / (rig.bones[parent]?.unit ?? 1)) *
        (root ? Math.max(f, 0.125) : f),
      swingStep: (Math.min(swing, turn) / 4) * f,
      twistStep: (Math.min(twist, 2 * turn) / 4) * f,
      scaleStep: scale / 2 ** (refinement >> 1),
    };
  });
}

/** "From frame to pose". */
export function latticePose(rig: SpecRig, setting: number, point: LatticePoint, isLayered = false): Float32Array {
  const steps = latticeSteps(rig, setting, point.refinement, isLayered);
  const places = rig.bones.flatMap(({ position, rotation }, bone) => {
    const { align, moveStep, swingStep, twistStep } = steps[bone];
    const [a, b, c] = point.turns[bone].map((value, axis) => value * (axis < 2 ? swingStep : twistStep));
    const S = divide([2 * a, 2 * b, 0, 1 - a * a - b * b], 1 + a * a + b * b);
    const T = divide([0, 0, 2 * c, 1 - c * c], 1 + c * c);
    return [
      ...position.map((rest, axis) => rest + point.moves[bone][axis] * moveStep),
      ...[normalise(rotation), align, S, T, inverse(align)].reduce(multiply),
    ];
  });
  const scales = point.scales.flatMap(([x, yLessX, zLessX], bone) => {
    const counts = [x, x + yLessX, x + zLessX];
    return rig.bones[bone].scale.map((rest, axis) => rest + counts[axis] * steps[bone].scaleStep * (rest || 1));
  });
  const values = point.weights.flat();
  const weights = rig.restWeights.map((rest, index) => (Math.round(rest * 256) + values[index]) / 256);
  return Float32Array.from([...places, ...scales, ...weights]);
}
