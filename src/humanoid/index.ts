export { listBlendShapes, shapeKey } from './blend-shapes.js';
export { findBones as findHumanoidBones, type HumanoidBones } from './bone-finder.js';
export { isHumanoid } from './humanoid.js';
export { createPoseCopier, type Performer, type PoseCopier } from './pose-copier.js';
export { PARENTS } from './standard-bones.js';
