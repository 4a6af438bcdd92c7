import { createDecoder, createEncoder, type EncoderOptions, type Rig } from 'posewire/codec';
import { createRandom } from '../../src/base/index.js';
import { mutate } from './support/mutation.js';
import { sampleRig } from './support/sample-rig.js';

const INPUTS_PER_STREAM = 500;

/** Valid packets of both codecs and all deliveries, mutated, dropped and repeated. Afterwards the stream must work. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  let stream = 0;
  for (; stream * INPUTS_PER_STREAM < inputs; stream++) {
    const options: EncoderOptions = {
      codec: stream % 2 === 0 ? 'predictive' : 'delta',
      delivery: (['ordered', 'acked', 'lossy'] as const)[stream % 3]!,
      maxError: 0.0001 * 500 ** random(),
    };
    const fault = abuse(sampleRig(random), options, random);
    if (fault) throw new Error(`seed ${seed}, stream ${stream} (${JSON.stringify(options)}): ${fault}`);
  }
  return stream * INPUTS_PER_STREAM;
}

function abuse(rig: Rig, options: EncoderOptions, random: () => number): string | undefined {
  const encoder = createEncoder(rig, options);
  const decoder = createDecoder(rig, { acceptLate: random() < 0.5 });
  const [pose, out, before] = [rig.rest.slice(), rig.rest.slice(), rig.rest.slice()];
  const next = (): Uint8Array => {
    for (let i = 0; i < 5; i++) pose[Math.floor(random() * pose.length)]! += 0.1 * (random() - 0.5);
    return encoder.encode(pose);
  };

  const sent = [next()];
  for (let input = 0; input < INPUTS_PER_STREAM; input++) {
    if (random() < 0.3) sent.push(next());
    if (random() < 0.05) encoder.requestKeyframe();
    const packet = sent[sent.length - 1 - Math.floor(random() ** 8 * sent.length)]!;
    before.set(out);
    const result = decoder.decode(random() < 0.3 ? packet : mutate(packet, random), out);
    if (result.ok) encoder.acknowledge(result.sequence);
    if (!out.every(Number.isFinite)) return 'a pose was not finite';
    if (!result.ok && out.some((value, i) => value !== before[i])) return 'a refused packet changed the pose';
  }

  // Damage that parsed may have claimed sequence numbers ahead: at worst 1,024, which the stream has to catch up with.
  for (let tries = 0, inARow = 0; tries < 1200 && inARow < 70; tries++) {
    encoder.requestKeyframe();
    inARow = decoder.decode(next(), out).ok ? inARow + 1 : 0;
  }
  const result = decoder.decode(next(), out);
  encoder.restore(before);
  if (!result.ok) return `the stream did not recover: ${result.code}`;
  return out.some((value, i) => value !== before[i]) ? 'the stream recovered to a wrong pose' : undefined;
}
