import type { Rig } from '../pose/index.js';
import { DELTA_ID, DeltaCodec } from './delta/delta-codec.js';
import type { FrameCodec } from './frame-codec.js';
import { isPredictiveSetting, PREDICTIVE_ID, PredictiveCodec } from './predictive/predictive-codec.js';

/** Settings remembered per rig. A peer that cycles through more only makes us build a codec again. */
const MOST_CACHED = 4;
const cache = /* @__PURE__ */ new WeakMap<Rig, FrameCodec[]>();

/** The codec that all streams of a rig with these settings share. */
export function shareCodec(rig: Rig, id: number, setting: number, create: () => FrameCodec): FrameCodec {
  const known = cache.get(rig) ?? [];
  for (const codec of known) if (codec.id === id && codec.setting === setting) return codec;
  const codec = create();
  cache.set(rig, [codec, ...known.slice(0, MOST_CACHED - 1)]);
  return codec;
}

/** The shared codec for a rig and the settings in a keyframe, or undefined when there is no such plain codec. */
export function findCodec(rig: Rig, id: number, setting: number): FrameCodec | undefined {
  if (id === DELTA_ID && setting === 0) return shareCodec(rig, id, setting, () => new DeltaCodec(rig));
  if (id !== PREDICTIVE_ID || !isPredictiveSetting(setting)) return undefined;
  return shareCodec(rig, id, setting, () => new PredictiveCodec(rig, setting));
}
