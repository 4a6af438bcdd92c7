export type { HumanoidBones } from './bone-finder.js';
export { adaptHumanoid, type HumanoidOptions } from './humanoid-adapter.js';
export type { HumanoidBone } from './standard-bones.js';
