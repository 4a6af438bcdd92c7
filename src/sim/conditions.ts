import { checkChoice, checkNumber, describe } from '../base/index.js';

/** How bad one direction of a network is. A setting that you leave out is 0, unless it names another default. */
export interface Conditions {
  /** The one-way delay. A round trip takes twice this. */
  readonly latencyMs: number;
  /** Each packet's delay varies evenly by up to this much, either way. */
  readonly jitterMs: number;
  /** The chance that a packet is lost, whatever happens to its neighbours: 0 to 1. */
  readonly loss: number;
  /** The share of the time spent in outages that lose every packet: 0 to 1. */
  readonly burstLoss: number;
  /** The mean length of such an outage. 100 by default. */
  readonly burstMs: number;
  /** The chance that a packet arrives twice: 0 to 1. */
  readonly duplicate: number;
  /** The chance that a packet is held back by `reorderMs`, so that later ones overtake it: 0 to 1. */
  readonly reorder: number;
  /** How long a reordered packet is held back. 30 by default. */
  readonly reorderMs: number;
  /** The bandwidth, which is unlimited by default. Packets wait their turn in a queue. */
  readonly bytesPerSecond: number;
  /** The size of that queue. A datagram that does not fit is lost. 65,536 by default. */
  readonly queueBytes: number;
}

/** The name of a ready-made set of conditions. */
export type PresetName = 'perfect' | 'lan' | 'broadband' | 'wifi' | 'bad-wifi' | '4g' | '3g' | 'satellite' | 'hostile';

const PERFECT: Conditions = {
  latencyMs: 0,
  jitterMs: 0,
  loss: 0,
  burstLoss: 0,
  burstMs: 100,
  duplicate: 0,
  reorder: 0,
  reorderMs: 30,
  bytesPerSecond: Infinity,
  queueBytes: 65_536,
};

const preset = (changes: Partial<Conditions>): Conditions => Object.freeze({ ...PERFECT, ...changes });

/** Ready-made conditions, each for one direction. They are plausible, not measured. */
export const presets: Readonly<Record<PresetName, Conditions>> = {
  perfect: /* @__PURE__ */ preset({}),
  lan: /* @__PURE__ */ preset({ latencyMs: 1, jitterMs: 0.5 }),
  broadband: /* @__PURE__ */ preset({ latencyMs: 15, jitterMs: 2, loss: 0.001 }),
  wifi: /* @__PURE__ */ preset({ latencyMs: 25, jitterMs: 10, loss: 0.01 }),
  'bad-wifi': /* @__PURE__ */ preset({ latencyMs: 60, jitterMs: 40, loss: 0.03, burstLoss: 0.03, duplicate: 0.01 }),
  '4g': /* @__PURE__ */ preset({ latencyMs: 45, jitterMs: 15, loss: 0.01, reorder: 0.01, bytesPerSecond: 1_000_000 }),
  '3g': /* @__PURE__ */ preset({ latencyMs: 120, jitterMs: 40, loss: 0.02, burstLoss: 0.01, bytesPerSecond: 48_000 }),
  satellite: /* @__PURE__ */ preset({ latencyMs: 300, jitterMs: 20, loss: 0.01, bytesPerSecond: 250_000 }),
  hostile: /* @__PURE__ */ preset({ latencyMs: 1000, jitterMs: 100, loss: 0.25, duplicate: 0.25 }),
};

const HOUR_MS = 3_600_000;

const RANGES: Readonly<Record<keyof Conditions, readonly [min: number, max: number]>> = {
  latencyMs: [0, HOUR_MS],
  jitterMs: [0, HOUR_MS],
  loss: [0, 1],
  burstLoss: [0, 1],
  burstMs: [1, HOUR_MS],
  duplicate: [0, 1],
  reorder: [0, 1],
  reorderMs: [0, HOUR_MS],
  bytesPerSecond: [1, Infinity],
  queueBytes: [0, Infinity],
};

/** A preset by its name, or `current` with some settings changed. Throws on an unknown or out-of-range setting. */
export function resolveConditions(changes: PresetName | Partial<Conditions>, current = PERFECT): Conditions {
  if (typeof changes === 'string') return presets[checkChoice('preset', changes, Object.keys(presets) as PresetName[])];
  if (typeof changes !== 'object' || changes === null) {
    throw new TypeError(`conditions must be a preset's name or an object, got ${describe(changes)}`);
  }
  const resolved = { ...current };
  for (const [key, value] of Object.entries(changes)) {
    const name = checkChoice('a condition', key, Object.keys(RANGES) as (keyof Conditions)[]);
    if (value !== undefined) resolved[name] = checkNumber(name, value, ...RANGES[name]);
  }
  return Object.freeze(resolved);
}
