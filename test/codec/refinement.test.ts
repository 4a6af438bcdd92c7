import { createDecoder, createEncoder, defineRig } from 'posewire/codec';
import { expect, it } from 'vitest';
import { createErrorMeter } from '../../src/pose/index.js';

it('a pose is not refused because the one before it needed very fine steps', () => {
  const names = ['root', 'arm', 'hand', 'other'];
  const rest = names.flatMap(() => [0, 0.1, 0, 0, 0, 0, 1]);
  const rig = defineRig({ names, parents: [-1, 0, 1, 0], rest, scales: true });
  const grown = (bone: number, scale: number) => {
    const pose = rig.rest.slice();
    pose.set([0.3, 0.4, 0.5, Math.SQRT1_2], 7 * bone + 3);
    return pose.fill(scale, rig.scaleOffset + 3 * bone, rig.scaleOffset + 3 * bone + 3);
  };
  const [encoder, decoder, meter] = [createEncoder(rig), createDecoder(rig), createErrorMeter(rig)];
  const shown = rig.rest.slice();
  const far = rig.rest.slice().fill(3000, 21, 24);
  for (const pose of [grown(1, 1000), far]) {
    expect(decoder.decode(encoder.encode(pose), shown).ok).toBe(true);
    expect(meter.measure(pose, shown)).toBeLessThanOrEqual(0.001);
  }
});
