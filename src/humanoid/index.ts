export type { HumanoidBones } from './bone-finder.js';
export { isHumanoid } from './humanoid.js';
export { createPoseCopier, type Performer, type PoseCopier } from './pose-copier.js';
