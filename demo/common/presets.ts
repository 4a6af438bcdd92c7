import type { PresetName } from 'posewire/sim';
import { element } from './dom.js';

const PRESET_TITLES: Record<PresetName, string> = {
  perfect: 'Perfect',
  lan: 'LAN',
  broadband: 'Broadband',
  wifi: 'Wi-Fi',
  'bad-wifi': 'Bad Wi-Fi',
  '4g': '4G',
  '3g': '3G',
  satellite: 'Satellite',
  hostile: 'Hostile',
};

/** The simulator's presets, for a select. */
export function presetOptions(): HTMLOptionElement[] {
  return Object.entries(PRESET_TITLES).map(([value, title]) => element('option', { value }, title));
}
