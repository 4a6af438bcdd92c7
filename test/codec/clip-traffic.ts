import { sampleClip, sampleMixer } from '../../bench/fuzz/support/sample-mix.js';
import { createRandom } from '../../src/base/index.js';
import { createMixEncoder } from '../../src/codec/index.js';
import { sendFrames } from '../support/pose-traffic.js';

/** Three clips, and a function that sends `count` frames of a restless mixer over a link as `sendFrames` has it. */
export function clipTraffic(rig, seed: number, count: number, options) {
  const random = createRandom(seed);
  const clips = [0, 1, 2].map(() => sampleClip(random));
  const play = sampleMixer(rig, clips, random);
  const encoder = createMixEncoder(rig, options);
  const withMix = {
    encode() {
      const { mix, timeMs, pose } = play();
      encoder.setMix(mix, timeMs, (clip) => clips.indexOf(clip));
      return encoder.encode(pose);
    },
    acknowledge: (sequence: number) => encoder.acknowledge(sequence),
    requestKeyframe: () => encoder.requestKeyframe(),
  };
  return {
    clips,
    send: (link, receive) =>
      sendFrames(rig, Array(count).fill(rig.rest), options, { ...link, encoder: withMix }, receive),
  };
}

/** The places where two poses differ by more than the last bits of a float32. */
export function looseDifferences(actual: ArrayLike<number>, expected: ArrayLike<number>): string[] {
  return Array.from(expected).flatMap((value, at) =>
    Math.abs(actual[at] - value) <= 1e-6 * Math.max(1, Math.abs(value)) ? [] : [`[${at}] ${actual[at]} ≠ ${value}`],
  );
}
