import type { PresetName } from 'posewire/sim';
import { query } from '../common/dom.js';
import { presetOptions } from '../common/presets.js';

/** What the player has chosen. */
export interface Settings {
  readonly name: string;
  readonly transport: 'websocket' | 'webrtc' | 'local';
  readonly conditions: PresetName;
}

const NAMES = ['Otter', 'Heron', 'Lynx', 'Gecko', 'Finch', 'Bison', 'Koala', 'Tapir', 'Raven', 'Moose'];
/** The transports of the relay that `npm start` embeds. A static build has none. */
const OFFERED = [...(import.meta.env.VITE_RELAY_TRANSPORTS?.split(' ') ?? []), 'local'];

const EXPLANATIONS = {
  websocket: 'Everything goes through the relay in order, so one lost packet holds up the rest.',
  webrtc: 'Poses take an unordered data channel to the relay. Chat and shirts stay on the WebSocket.',
  local: 'The same server code runs inside this page, so other tabs cannot join.',
};
const NO_RELAY = 'This is a static build, with no relay to connect to. Run npm start for WebSocket and WebRTC.';
const NO_WEBRTC = 'WebRTC is off, because the relay could not load node-datachannel.';

const form = query<HTMLFormElement>('#settings');
const control = (name: string): HTMLInputElement => form.elements.namedItem(name) as HTMLInputElement;

/** Says what the chosen transport does, and why any other is missing. A `fallback` is why WebRTC is not in use. */
export function explainTransport(fallback?: string): void {
  const transport = control('transport').value as Settings['transport'];
  const missing = OFFERED.includes('websocket') ? !OFFERED.includes('webrtc') && NO_WEBRTC : NO_RELAY;
  const words = fallback ? [`Poses are on the WebSocket: ${fallback}.`] : [EXPLANATIONS[transport], missing];
  query('#transport-note').textContent = words.filter(Boolean).join(' ');
  query('#invitation').hidden = transport === 'local';
}

/** Sets the form up, and calls `onChange` whenever it changes. Returns the first settings, `last` if it can. */
export function watchSettings(onChange: (settings: Settings) => void, last?: Settings): Settings {
  const transport = OFFERED.find((offered) => offered === last?.transport) ?? OFFERED[0];
  const givenName = `${NAMES[Math.floor(Math.random() * NAMES.length)]} ${10 + Math.floor(Math.random() * 90)}`;
  for (const radio of form.querySelectorAll<HTMLInputElement>('[name="transport"]')) {
    radio.disabled = !OFFERED.includes(radio.value);
    radio.checked = radio.value === transport;
  }
  control('conditions').append(...presetOptions());
  if (last) for (const name of ['name', 'conditions'] as const) control(name).value = last[name];
  query<HTMLAnchorElement>('#invitation').href = location.href;

  const read = (): Settings => ({
    name: (control('name').value = control('name').value.trim() || givenName),
    transport: control('transport').value as Settings['transport'],
    conditions: control('conditions').value as PresetName,
  });
  form.addEventListener('change', () => onChange(read()));
  form.addEventListener('submit', (event) => event.preventDefault());
  return read();
}
