// How alike two humanoids' poses are. It goes by world positions alone, so it shares nothing with the retargeter.
import { MathUtils, type Object3D, type SkinnedMesh, Vector3 } from 'three';
import {
  armOf,
  type BoneMap,
  fingerOf,
  FINGERS,
  type HumanoidBone,
  legOf,
  SIDES,
} from '../../src/humanoid/standard-bones.js';

/** A model, and the nodes that are its standard bones. */
export interface Figure {
  readonly model: Object3D;
  readonly bones: BoneMap<Object3D>;
}

/** The greatest angles between the two, in degrees. */
export interface Angles {
  readonly limbs: number;
  readonly fingers: number;
  readonly palms: number;
  /** From ankle to toes. Feet that are both level differ here by as much as their ankles' heights do. */
  readonly feet: number;
}

type Segment = readonly [HumanoidBone, HumanoidBone];

const segments = (chain: readonly HumanoidBone[]): Segment[] => chain.slice(1).map((bone, at) => [chain[at]!, bone]);
const LIMBS = SIDES.flatMap((side) => [...segments(armOf(side)), ...segments(legOf(side))]);
const FINGER_JOINTS = SIDES.flatMap((side) => FINGERS.flatMap((finger) => segments(fingerOf(side, finger))));
const FEET = SIDES.map((side): Segment => [`${side}Foot`, `${side}Toes`]);

const placeOf = (node: Object3D): Vector3 => new Vector3().setFromMatrixPosition(node.matrixWorld);

function span({ bones }: Figure, [from, to]: Segment): Vector3 | undefined {
  return bones.has(from) && bones.has(to) ? placeOf(bones.get(to)!).sub(placeOf(bones.get(from)!)) : undefined;
}

/** Both models' world matrices must be up to date, here and below. */
export function anglesBetween(a: Figure, b: Figure): Angles {
  const worst = <T>(parts: readonly T[], direction: (figure: Figure, part: T) => Vector3 | undefined): number => {
    const pairs = parts.map((part) => [direction(a, part), direction(b, part)]);
    return MathUtils.radToDeg(Math.max(0, ...pairs.map(([one, other]) => (one && other ? one.angleTo(other) : 0))));
  };
  const palm = (figure: Figure, side: (typeof SIDES)[number]): Vector3 | undefined => {
    const along = span(figure, [`${side}Hand`, `${side}MiddleProximal`]);
    return along && span(figure, [`${side}LittleProximal`, `${side}IndexProximal`])?.cross(along);
  };
  return {
    limbs: worst(LIMBS, span),
    fingers: worst(FINGER_JOINTS, span),
    palms: worst(SIDES, palm),
    feet: worst(FEET, span),
  };
}

/** The lengths of its limbs, fingers and feet, in metres. */
export function lengthsOf(figure: Figure): number[] {
  return [...LIMBS, ...FINGER_JOINTS, ...FEET].flatMap((segment) => span(figure, segment)?.length() ?? []);
}

/** The greatest change from `lengths`, as a share. */
export function stretchOf(figure: Figure, lengths: readonly number[]): number {
  return Math.max(...lengthsOf(figure).map((length, at) => Math.abs(length / lengths[at]! - 1) || 0));
}

/** Returns the function that gives the height of the lowest point of the feet: a vertex, or with no skin a joint. */
export function watchSoles({ model, bones }: Figure): () => number {
  const joints = FEET.flat().flatMap((bone) => bones.get(bone) ?? []);
  const vertices = (model.getObjectsByProperty('isSkinnedMesh', true) as SkinnedMesh[]).flatMap((mesh) => {
    const { skinIndex } = mesh.geometry.attributes;
    const all = Array.from({ length: skinIndex!.count }, (_, index) => ({ mesh, index }));
    return all.filter(({ index }) => joints.includes(mesh.skeleton.bones[skinIndex!.getX(index)]!));
  });
  const sample = vertices.filter((_, at) => at % Math.ceil(vertices.length / 300) === 0);
  const point = new Vector3();
  if (sample.length === 0) return () => Math.min(...joints.map((joint) => placeOf(joint).y));
  return () =>
    Math.min(...sample.map(({ mesh, index }) => mesh.getVertexPosition(index, point).applyMatrix4(mesh.matrixWorld).y));
}
