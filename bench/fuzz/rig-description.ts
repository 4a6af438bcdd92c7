import { createDecoder, createEncoder, decodeRig, encodeRig, type Rig } from 'posewire/codec';
import { createRandom } from '../../src/base/index.js';
import { rigBytes } from '../../src/pose/rig.js';
import { mutate } from './support/mutation.js';
import { sampleRig } from './support/sample-rig.js';
import { store } from './support/stored.js';

/** Mutated descriptions. One that is accepted must keep its hash, and give finite poses whatever packets follow. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  let source = sampleRig(random);
  let [plain, description] = [rigBytes(source), encodeRig(source)];
  let input = 0;
  for (; input < inputs; input++) {
    if (input % 50 === 49) {
      source = sampleRig(random);
      [plain, description] = [rigBytes(source), encodeRig(source)];
    }
    // Damage to deflated bytes seldom gets past inflating, so most inputs are damaged first and wrapped after.
    const bytes = random() < 0.2 ? mutate(description, random) : store(mutate(plain, random));
    const rig = decodeRig(bytes);
    // Using a rig costs far more than parsing one.
    const fault = rig && random() < 0.1 && faultIn(rig, source, random);
    if (fault) throw new Error(`seed ${seed}, input ${input}: ${fault}`);
  }
  return input;
}

function faultIn(rig: Rig, source: Rig, random: () => number): string | undefined {
  if (decodeRig(encodeRig(rig))?.hash !== rig.hash) return 'the rig changed its hash on the way';
  const pose = source.rest.map((value) => value + 0.3 * random());
  const keyframe = createEncoder(source).encode(pose);
  new DataView(keyframe.buffer).setUint32(3, rig.hash, true);
  const out = new Float32Array(rig.poseLength);
  createDecoder(rig).decode(keyframe, out);
  return out.every(Number.isFinite) ? undefined : 'a pose was not finite';
}
