import { defineRig } from 'posewire/codec';
import { createRandom } from '../../src/base/index.js';

const IDENTITY = [0, 0, 0, 1];

/**
 * A rig whose lattice hangs on the last bit of a double. The root's axis has z = 0 but for rounding, and bone 1 has two
 * tips of one length, rotated differently.
 */
export function knifeEdgeRig(seed: number) {
  const random = createRandom(seed);
  const signed = (count: number) => Array.from({ length: count }, () => 2 * random() - 1);
  const [a, b, c, d] = signed(4).map((value) => Math.ceil(3 * Math.abs(value)));
  const whole = [a * b, a * c, b * d, c * d];
  // For most seeds float32 holds each product exactly, and the length is near enough 1 to be stored as it is.
  const grain = 2 ** (Math.floor(-Math.log2(Math.hypot(...whole))) - 20);
  const factor = Math.round(1 / Math.hypot(...whole) / grain) * grain;
  const limb = signed(3).map((value) => 0.3 * value);
  const joint = () => [0, 0, 0, ...signed(4), ...limb, ...IDENTITY];
  return defineRig({
    names: ['root', 'fork', 'left', 'leftTip', 'right', 'rightTip'],
    parents: [-1, 0, 1, 2, 1, 4],
    rest: [0, 0, 0, ...whole.map((value) => value * factor), 0, 0.1, 0, ...IDENTITY, ...joint(), ...joint()],
  });
}
