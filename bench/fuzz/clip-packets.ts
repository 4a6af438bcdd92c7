import { isDeepStrictEqual } from 'node:util';
import { createRandom } from '../../src/base/index.js';
import { evaluatePose, LayeredPose } from '../../src/clip/index.js';
import { createMixEncoder, type EncoderOptions, FrameStore, KEYFRAME, planOf } from '../../src/codec/index.js';
import { mutate } from './support/mutation.js';
import { sampleClip, sampleMixer } from './support/sample-mix.js';
import { sampleRig } from './support/sample-rig.js';

const INPUTS_PER_STREAM = 500;

/**
 * Packets that are coded against clips, mutated, dropped and repeated. Whatever is accepted must give finite poses, and
 * come through a relay's recoding unchanged. Afterwards the stream must work.
 */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  let stream = 0;
  for (; stream * INPUTS_PER_STREAM < inputs; stream++) {
    const options = {
      delivery: (['ordered', 'acked', 'lossy'] as const)[stream % 3]!,
      maxError: 0.0001 * 500 ** random(),
    };
    const fault = abuse(options, random);
    if (fault) throw new Error(`seed ${seed}, stream ${stream} (${JSON.stringify(options)}): ${fault}`);
  }
  return stream * INPUTS_PER_STREAM;
}

function abuse(options: EncoderOptions, random: () => number): string | undefined {
  const rig = sampleRig(random);
  const clips = Array.from({ length: 3 }, () => sampleClip(random));
  const everyIndex = Array.from({ length: 64 }, (_, index) => clips[index % 3]);
  const [encoder, play] = [createMixEncoder(rig, options), sampleMixer(rig, clips, random)];
  const store = new FrameStore(rig, { acceptLate: random() < 0.5, keepAll: true });
  const [last, layers, relayed] = [new LayeredPose(rig), new LayeredPose(rig), new LayeredPose(rig)];
  const [out, expected] = [rig.rest.slice(), rig.rest.slice()];
  const next = (): Uint8Array => {
    const { mix, timeMs, pose } = play();
    encoder.setMix(mix, timeMs, (clip) => clips.indexOf(clip));
    return encoder.encode(pose);
  };

  /** A viewer that is sent an earlier frame as a keyframe, and then the newest against that. */
  const survivesRecoding = (): boolean => {
    const viewer = new FrameStore(rig);
    const age = 1 + Math.floor(8 * random());
    const key = store.recode(store.accepted - age, KEYFRAME);
    if (key && viewer.accept(key)) return false;
    if (viewer.accept(store.recode(store.accepted, key ? planOf(1, age, 0) : KEYFRAME)!)) return false;
    relayed.copy(layers);
    viewer.restoreLayered(viewer.accepted, layers);
    return (
      isDeepStrictEqual(
        [layers.pose, layers.states, layers.mix.count],
        [relayed.pose, relayed.states, relayed.mix.count],
      ) && relayed.mix.entries.subarray(0, 5 * layers.count).every((value, at) => value === layers.mix.entries[at])
    );
  };

  const sent = [next()];
  for (let input = 0; input < INPUTS_PER_STREAM; input++) {
    if (random() < 0.3) sent.push(next());
    if (random() < 0.05) encoder.requestKeyframe();
    const packet = sent[sent.length - 1 - Math.floor(random() ** 8 * sent.length)]!;
    if (store.accept(random() < 0.3 ? packet : mutate(packet, random))) continue;
    encoder.acknowledge(store.accepted % 16_384);
    store.restoreLayered(store.accepted, layers);
    evaluatePose(rig, everyIndex, last, layers, 4 * random() ** 2, random() < 0.5 ? 0 : 1e4 * random(), out);
    if (!out.every(Number.isFinite)) return 'a pose was not finite';
    if (store.recodes && !survivesRecoding()) return 'recoding changed a frame';
    last.copy(layers);
  }

  // Damage that parsed may have claimed sequence numbers ahead: at worst 1,024, which the stream has to catch up with.
  for (let tries = 0, inARow = 0; tries < 1200 && inARow < 70; tries++) {
    encoder.requestKeyframe();
    inARow = store.accept(next()) ? 0 : inARow + 1;
  }
  const code = store.accept(next());
  if (code) return `the stream did not recover: ${code}`;
  store.restore(store.accepted, out, clips);
  encoder.restore(expected);
  return isDeepStrictEqual(out, expected) ? undefined : 'the stream recovered to a wrong pose';
}
