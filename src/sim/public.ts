export { type Conditions, type PresetName, presets } from './conditions.js';
export {
  createSimulatedLink,
  type SimulatedLink,
  type SimulatedLinkOptions,
  type SimulatedLinkStats,
} from './simulated-link.js';
