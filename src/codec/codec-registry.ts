import type { Rig } from '../pose/index.js';
import { DELTA_ID, DeltaCodec } from './delta/delta-codec.js';
import type { FrameCodec } from './frame-codec.js';
import { LAYERED_ID, LayeredCodec } from './layered/layered-codec.js';
import { isPredictiveSetting, PREDICTIVE_ID, PredictiveCodec } from './predictive/predictive-codec.js';

/** Settings remembered per rig. A peer that cycles through more only makes us build a codec again. */
const MOST_CACHED = 4;
const cache = /* @__PURE__ */ new WeakMap<Rig, FrameCodec[]>();

/** The shared codec for a rig and the settings in a keyframe, or undefined when there is no such codec. */
export function findCodec(rig: Rig, id: number, setting: number): FrameCodec | undefined {
  const known = cache.get(rig) ?? [];
  for (const codec of known) if (codec.id === id && codec.setting === setting) return codec;

  let codec: FrameCodec;
  if (id === DELTA_ID && setting === 0) codec = new DeltaCodec(rig);
  else if (id === PREDICTIVE_ID && isPredictiveSetting(setting)) codec = new PredictiveCodec(rig, setting);
  else if (id === LAYERED_ID && isPredictiveSetting(setting)) codec = new LayeredCodec(rig, setting);
  else return undefined;
  cache.set(rig, [codec, ...known.slice(0, MOST_CACHED - 1)]);
  return codec;
}
