// The settings form, as values.
import type { CodecName, CodecOptions } from 'posewire/codec';
import { type Conditions, type PresetName, presets } from 'posewire/sim';
import { element, query } from '../common/dom.js';
import { presetOptions } from '../common/presets.js';
import { formatBandwidth } from './formats.js';

/** What a sender is created with, so that a change needs a new one. */
export interface StreamSettings extends CodecOptions {
  readonly codec: CodecName;
  readonly rate: number;
  readonly delivery: 'ordered' | 'lossy';
}

/** Everything that the form says. */
export interface Settings {
  readonly streams: Readonly<Record<CodecName, StreamSettings>>;
  /** The codecs that have a pane. */
  readonly shown: readonly CodecName[];
  readonly conditions: Conditions;
  readonly cut: boolean;
  readonly speed: number;
  readonly colours: 'off' | 'codec' | 'shown';
  readonly overlay: 'off' | 'aligned' | 'live';
  readonly closeUp: boolean;
}

/** In the order of their panes. */
export const CODECS: readonly CodecName[] = ['predictive', 'delta'];

interface Slider {
  readonly describe: (value: number) => string;
  /** For a slider that moves between chosen values: those values, and the one to start at. */
  readonly stops?: { readonly values: readonly number[]; readonly first: number };
}

const SLIDERS = {
  maxError: {
    stops: { values: [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05], first: 0.001 },
    describe: (metres) => `${1000 * metres} mm`,
  },
  keyframeInterval: {
    stops: { values: [0, 1, 2, 5, 10, 30, 60], first: 0 },
    describe: (updates) => (updates === 0 ? 'default' : `1 in ${updates}`),
  },
  grid: {
    stops: { values: [0, 2 ** -14, 2 ** -12, 2 ** -10, 2 ** -8], first: 0 },
    describe: (step) => (step === 0 ? 'off' : `1/${1 / step}`),
  },
  rate: { stops: { values: [5, 10, 15, 20, 30, 60], first: 30 }, describe: (rate) => `${rate} Hz` },
  latencyMs: { describe: (ms) => `${ms} ms` },
  jitterMs: { describe: (ms) => `±${ms} ms` },
  lossPercent: { describe: (percent) => `${percent}%` },
} satisfies Record<string, Slider>;

const FIRST_PRESET: PresetName = 'broadband';
const CUSTOM = 'custom';

const form = query<HTMLFormElement>('#settings');
const control = (name: string): HTMLInputElement => form.elements.namedItem(name) as HTMLInputElement;

function sliderValue(name: keyof typeof SLIDERS): number {
  const { stops }: Slider = SLIDERS[name];
  return stops ? stops.values[control(name).valueAsNumber]! : control(name).valueAsNumber;
}

function read(): Settings {
  const common = { rate: sliderValue('rate'), delivery: control('delivery').value as StreamSettings['delivery'] };
  const delta = { keyframeInterval: sliderValue('keyframeInterval') || undefined, grid: sliderValue('grid') };
  const custom = { latencyMs: sliderValue('latencyMs'), jitterMs: sliderValue('jitterMs') };
  return {
    streams: {
      predictive: { codec: 'predictive', maxError: sliderValue('maxError'), ...common },
      delta: { codec: 'delta', ...delta, ...common },
    },
    shown: CODECS.filter((codec) => [codec, 'both'].includes(control('codec').value)),
    conditions:
      control('preset').value === CUSTOM
        ? { ...presets.perfect, ...custom, loss: sliderValue('lossPercent') / 100 }
        : presets[control('preset').value as PresetName],
    cut: control('cut').checked,
    speed: Number(control('speed').value),
    colours: control('colours').value as Settings['colours'],
    overlay: control('overlay').value as Settings['overlay'],
    closeUp: control('closeUp').checked,
  };
}

function moveSlidersToPreset(): void {
  if (control('preset').value === CUSTOM) return;
  const { latencyMs, jitterMs, loss } = presets[control('preset').value as PresetName];
  control('latencyMs').valueAsNumber = latencyMs;
  control('jitterMs').valueAsNumber = jitterMs;
  control('lossPercent').valueAsNumber = 100 * loss;
}

function label({ conditions }: Settings): void {
  for (const name of Object.keys(SLIDERS) as (keyof typeof SLIDERS)[]) {
    const text = SLIDERS[name].describe(sliderValue(name));
    control(name).ariaValueText = text;
    query('output', control(name).parentElement!).textContent = text;
  }
  const extras = [
    conditions.burstLoss > 0 && `outages ${100 * conditions.burstLoss}% of the time`,
    conditions.duplicate > 0 && `${100 * conditions.duplicate}% duplicates`,
    conditions.reorder > 0 && `${100 * conditions.reorder}% reordering`,
    conditions.bytesPerSecond < Infinity && `a cap of ${formatBandwidth(conditions.bytesPerSecond)}`,
  ].filter(Boolean);
  Object.assign(query('#preset-extras'), { hidden: extras.length === 0, textContent: `Also ${extras.join(', ')}.` });
}

/** Sets the form up, and calls `onChange` whenever it changes. Returns the first settings. */
export function watchSettings(onChange: (settings: Settings) => void): Settings {
  for (const [name, { stops }] of Object.entries<Slider>(SLIDERS)) {
    if (stops) Object.assign(control(name), { max: stops.values.length - 1, value: stops.values.indexOf(stops.first) });
    // A label belongs to its first labelable child unless told otherwise, and that would be the output.
    control(name).id = control(name).closest('label')!.htmlFor = name;
  }
  control('preset').append(...presetOptions(), element('option', { value: CUSTOM }, 'Custom'));
  control('preset').value = FIRST_PRESET;

  const refresh = (): Settings => {
    moveSlidersToPreset();
    const settings = read();
    label(settings);
    return settings;
  };
  document.addEventListener('input', (event) => {
    const changed = event.target as HTMLInputElement;
    if (changed.form !== form) return;
    if (['latencyMs', 'jitterMs', 'lossPercent'].includes(changed.name)) control('preset').value = CUSTOM;
    onChange(refresh());
  });
  return refresh();
}
