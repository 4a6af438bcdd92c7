import { Box3, type BufferAttribute, type Mesh, type Object3D, Vector3 } from 'three';
import type { Units } from './motion.js';

/** The CMU motion capture database gives lengths in inches, scaled by 0.45. */
const CMU_METRES = 0.056444;
const PERSON_METRES = 1.7;

const COMMON_UNITS = [
  { metres: 1, name: 'metres' },
  { metres: 0.01, name: 'centimetres' },
  { metres: 0.001, name: 'millimetres' },
  { metres: 0.0254, name: 'inches' },
  { metres: 0.3048, name: 'feet' },
  { metres: 0.1, name: 'decimetres' },
  { metres: CMU_METRES, name: 'the unit of the CMU database' },
] as const;

/** What a conversion between metres and centimetres leaves when it is made twice, or the wrong way. */
const CONVERSION_SLIPS = [
  { metres: 100, name: 'a hundredfold scale' },
  { metres: 0.0001, name: 'a hundredth of a centimetre' },
] as const;

/** A mesh's own bounds would reach as far as all of its morph targets together. */
function restBox(mesh: Mesh): Box3 {
  const position = mesh.geometry.getAttribute('position') as BufferAttribute | undefined;
  return position ? new Box3().setFromBufferAttribute(position).applyMatrix4(mesh.matrixWorld) : new Box3();
}

/** The longest side of the box around the joints. A root with one child marks the floor, and may lie far from the body. */
function skeletonSize(bones: readonly Object3D[]): number {
  const all = new Set(bones);
  const body = bones.filter((bone) => bones.length < 4 || all.has(bone.parent!) || bone.children.length !== 1);
  const box = new Box3().setFromPoints(body.map((bone) => bone.getWorldPosition(new Vector3())));
  // A single joint has no size, so what it carries is measured.
  if (bones.length === 1) {
    bones[0]!.updateWorldMatrix(true, true);
    for (const mesh of bones[0]!.getObjectsByProperty('isMesh', true) as Mesh[]) box.union(restBox(mesh));
  }
  return Math.max(...box.getSize(new Vector3()).toArray());
}

/**
 * Works out a file's unit. What the file states stands unless it makes the skeleton absurd; then come the marks of a
 * known convention; and last, whichever common unit brings the skeleton nearest to the size of a person.
 */
export function inferUnits(bones: readonly Object3D[], stated: Units | undefined): Units {
  const size = skeletonSize(bones);
  if (!(size > 0)) return stated ?? { metresPerUnit: 1, reason: 'assumed: the skeleton has no size to go by' };
  const has = (pattern: RegExp): boolean => bones.some((bone) => pattern.test(bone.name));
  const within = (metresPerUnit: number, least: number, most: number): boolean =>
    size * metresPerUnit >= least && size * metresPerUnit <= most;
  const across = (metresPerUnit: number): string => `${Number((size * metresPerUnit).toPrecision(3))} m across`;
  const answer = (metresPerUnit: number, why: string): Units => {
    const overruled = stated && metresPerUnit !== stated.metresPerUnit;
    const instead = overruled ? `, where the file's own unit makes it ${across(stated.metresPerUnit)}` : '';
    return { metresPerUnit, reason: `${why}; the skeleton is then ${across(metresPerUnit)}${instead}` };
  };

  if (has(/LHipJoint$/i) && has(/RHipJoint$/i) && !(stated && within(stated.metresPerUnit, 1, 2.3))) {
    const cmu = [CMU_METRES, CMU_METRES / 100].find((metres) => within(metres, 0.8, 2.3));
    if (cmu) return answer(cmu, 'assumed from the joint names and size of a CMU capture');
  }
  const humanoid = has(/hip|pelvis/i) && has(/head/i) && has(/hand|wrist/i);
  if (stated && (humanoid ? within(stated.metresPerUnit, 0.1, 12) : within(stated.metresPerUnit, 0.01, 50))) {
    return answer(stated.metresPerUnit, stated.reason);
  }
  const misfit = ({ metres }: { metres: number }): number => Math.abs(Math.log((size * metres) / PERSON_METRES));
  const unit =
    COMMON_UNITS.slice(0, 2).find(({ metres }) => within(metres, 0.9, 3.5)) ??
    [...COMMON_UNITS, ...(stated ? CONVERSION_SLIPS : [])].sort((a, b) => misfit(a) - misfit(b))[0]!;
  return answer(unit.metres, `assumed ${unit.name} from the skeleton's size`);
}
