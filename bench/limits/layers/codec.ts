import assert from 'node:assert/strict';
import {
  type CodecName,
  createDecoder,
  createEncoder,
  decodeRig,
  defineRig,
  encodeRig,
  type Pose,
  type Rig,
} from 'posewire/codec';
import type { Limit } from '../limit.js';
import { chain, isNear, stir } from '../samples.js';

/** A stream to a receiver that has the rig from its description. It gives the pose that arrives. */
function openStream(rig: Rig, codec: CodecName = 'predictive'): (pose: Pose) => Pose {
  const encoder = createEncoder(rig, { codec });
  const decoder = createDecoder(decodeRig(encodeRig(rig))!);
  return (pose) => {
    const shown = new Float32Array(rig.poseLength);
    assert(decoder.decode(encoder.encode(pose), shown).ok);
    return shown;
  };
}

function playRig(rig: Rig): void {
  const [predictive, delta] = [openStream(rig), openStream(rig, 'delta')];
  for (let frame = 0; frame < 10; frame++) {
    const pose = stir(rig);
    assert(isNear(rig, pose, predictive(pose)));
    assert(delta(pose).every((value, at) => Math.abs(value - pose[at]!) < 0.01));
  }
}

/** Sets some values of a pose to the size, on one stream. */
const reach = (rig: Rig, places: number[]) => () => {
  const carry = openStream(rig);
  return (size: number) => {
    const pose = rig.rest.map((value, at) => (places.includes(at) ? size : value));
    assert(isNear(rig, pose, carry(pose)));
  };
};

const LARGEST = { bones: 1024, weights: 1024, nameBytes: 255, scales: true };

export const limits: Limit[] = [
  {
    what: 'bones of the largest rig',
    most: 1024,
    refusal: /names.length .* 1024/,
    open: () => (bones) => playRig(chain({ ...LARGEST, bones })),
  },
  {
    what: 'weights',
    most: 1024,
    refusal: /weights.length .* 1024/,
    open: () => (weights) => playRig(chain({ weights })),
  },
  {
    what: "bytes of a bone's name",
    most: 255,
    refusal: /names\[0\] .* 255/,
    open: () => (nameBytes) => playRig(chain({ nameBytes })),
  },
  {
    what: 'metres of a radius',
    most: 1000,
    refusal: /radii\[0\] .* 1000/,
    open: () => (radius) => playRig(defineRig({ ...chain(), radii: [radius] })),
  },
  {
    what: 'metres from the origin, at 1 mm',
    most: 4000,
    tooMuch: 4001,
    refusal: /within 4000 m/,
    open: reach(chain(), [0, 1, 2]),
  },
  {
    what: 'a weight, from rest',
    most: 10_000,
    refusal: /weight/,
    open: reach(chain({ weights: 1 }), [7]),
  },
  {
    what: 'keyframeInterval, with lossy',
    most: 63,
    refusal: /keyframeInterval .* 63/,
    open: () => (keyframeInterval) => {
      const rig = chain({ bones: 2 });
      const encoder = createEncoder(rig, { delivery: 'lossy', keyframeInterval });
      const decoder = createDecoder(rig);
      for (let frame = 0; frame < 200; frame++) assert(decoder.decode(encoder.encode(stir(rig)), stir(rig)).ok);
    },
  },
];
