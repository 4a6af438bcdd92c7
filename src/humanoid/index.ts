export { listBlendShapes, nameShapes, shapeKey } from './blend-shapes.js';
export { Body, type Build } from './body.js';
export { findBones as findHumanoidBones, type HumanoidBones } from './bone-finder.js';
export { isHumanoid } from './humanoid.js';
export { createPoseCopier, type Performer, type PoseCopier } from './pose-copier.js';
export { Retargeter } from './retargeter.js';
export { type HumanoidBone, PARENTS } from './standard-bones.js';
