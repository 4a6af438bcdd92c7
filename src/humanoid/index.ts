export { isNamedShape, listBlendShapes, nameShapes, shapeKey } from './blend-shapes.js';
export { Body, type Build } from './body.js';
export { findBones as findHumanoidBones } from './bone-finder.js';
export { isHumanoid } from './humanoid.js';
export { descendants } from './lineage.js';
export { createPoseCopier, type Performer } from './pose-copier.js';
export { Retargeter } from './retargeter.js';
export { PARENTS } from './standard-bones.js';
