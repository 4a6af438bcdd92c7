import { createRandom } from '../../src/base/index.js';
import { ByteReader, inflateExactly } from '../../src/bits/index.js';
import { basePose, CLIP_LIMITS, type Clip, decodeClip, ENTRY_LENGTH, keyOf, PackedMix } from '../../src/clip/index.js';
import { mutate } from './support/mutation.js';
import { sampleClip } from './support/sample-mix.js';
import { sampleRig } from './support/sample-rig.js';
import { store } from './support/stored.js';

/** A damaged copy of a clip. Damage to deflated bytes seldom gets past inflating, so most is done before wrapping. */
export function damageClip({ bytes }: Clip, random: () => number): Uint8Array {
  if (random() < 0.2) return mutate(bytes, random);
  const reader = new ByteReader(bytes.subarray(1));
  const size = reader.varint();
  return Uint8Array.of(bytes[0]!, ...store(mutate(inflateExactly(reader.blob(), size)!, random)));
}

/** Mutated clips. One that is accepted must be within the limits, and give finite poses on any rig in any mix. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  const mix = new PackedMix();
  let [source, rig] = [sampleClip(random), sampleRig(random)];
  let input = 0;
  for (; input < inputs; input++) {
    if (input % 100 === 99) [source, rig] = [sampleClip(random), sampleRig(random)];
    const clip = decodeClip(damageClip(source, random));
    if (!clip) continue;
    mix.count = 3;
    for (let i = 0; i < mix.count; i++) {
      const key = keyOf(0, Math.floor(3 * random()), Math.floor(3 * random()), 0);
      mix.entries.set([key, 6 * random() - 2, 1, 1024 * random() ** 10], ENTRY_LENGTH * i);
    }
    const pose = rig.rest.slice();
    basePose(rig, [clip], mix, pose);
    const isFinite = pose.every(Number.isFinite);
    const fault = !isFinite
      ? 'a pose was not finite'
      : clip.memoryBytes > CLIP_LIMITS.memoryBytes && 'a clip was too large';
    if (fault) throw new Error(`seed ${seed}, input ${input}: ${fault}`);
  }
  return input;
}
