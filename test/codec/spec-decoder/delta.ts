// docs/formats/pose-packets.md, "The delta body"
import { inflate, Reader, times } from './bytes.js';
import { demand } from './refusal.js';
import type { SpecRig } from './rig.js';
import { multiply } from './vectors.js';

/** The channels of a frame. A keyframe has no reference. */
export function readDeltaFrame(rig: SpecRig, body: Uint8Array, reference?: number[]): number[] {
  const restExtras = [...(rig.hasScales ? rig.bones.flatMap((bone) => bone.scale) : []), ...rig.restWeights];
  const boneChannels = 6 * rig.bones.length;
  const outer = new Reader(body);
  const lead = outer.unsigned(3);
  const deflated = outer.rest();
  demand(deflated.length === lead % 2 ** 23);

  const deltaCount = boneChannels + (lead >= 2 ** 23 ? restExtras.length : 0);
  const reader = new Reader(inflate(deflated, (reference ? 0 : 2 * boneChannels) + 4 * deltaCount));
  const base = reference ?? [...times(boneChannels, () => reader.half()), ...restExtras];
  const channels = base.map((value, index) => Math.fround(value + (index < deltaCount ? reader.float32() : 0)));
  demand(channels.every((channel) => Math.abs(channel) <= 2e30));
  return channels;
}

/** The pose that a frame's channels stand for. */
export function deltaPose(rig: SpecRig, channels: number[]): Float32Array {
  const bones = rig.bones.flatMap((_, bone) => {
    const turns = times(3, (axis) => {
      const halfAngle = channels[6 * bone + 3 + axis] / 2;
      return [...times(3, (part) => (part === axis ? Math.sin(halfAngle) : 0)), Math.cos(halfAngle)];
    });
    return [...channels.slice(6 * bone, 6 * bone + 3), ...turns.reduce(multiply)];
  });
  return Float32Array.from([...bones, ...channels.slice(6 * rig.bones.length)]);
}
