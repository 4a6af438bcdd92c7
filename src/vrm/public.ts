export { adaptVrm } from './vrm-adapter.js';
export type { VrmModel } from './vrm-model.js';
