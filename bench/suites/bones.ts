import { createDecoder, createEncoder, decodeRig, defineRig, encodeRig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { loadFixture } from '../../fixtures/index.js';
import type { Suite } from '../suite.js';
import { fastestMicroseconds } from '../timing.js';

const FRAMES = 30;
const TIMES = 10;

/** One rig that holds `copies` of a clip's skeleton, each at another point of the clip. */
function multiply({ rig, frames }: PoseClip, copies: number): Pick<PoseClip, 'rig' | 'frames'> {
  const each = <T>(part: (copy: number) => Iterable<T>): T[] =>
    Array.from({ length: copies }, (_, copy) => [...part(copy)]).flat();
  return {
    rig: defineRig({
      names: each((copy) => rig.names.map((name) => `${name}${copy}`)),
      parents: each((copy) => Array.from(rig.parents, (parent) => (parent < 0 ? -1 : parent + copy * rig.boneCount))),
      rest: each(() => rig.rest),
    }),
    frames: Array.from({ length: FRAMES }, (_, frame) =>
      Float32Array.from(each((copy) => frames[100 + frame + 7 * copy]!)),
    ),
  };
}

/** Each piece of work, as a function to time. */
function worksFor({ rig, frames }: Pick<PoseClip, 'rig' | 'frames'>): Record<string, () => void> {
  const out = new Float32Array(rig.poseLength);
  const streams = (['predictive', 'delta'] as const).flatMap((codec) => {
    const [encoder, decoder] = [createEncoder(rig, { codec }), createDecoder(rig)];
    const packets = frames.map((pose) => encoder.encode(pose));
    const decodeAll = (): void => {
      decoder.reset();
      for (const packet of packets) decoder.decode(packet, out);
    };
    return [
      [`${codec}: encode ${FRAMES} poses`, () => frames.forEach((pose) => encoder.encode(pose))],
      [`${codec}: decode ${FRAMES} poses`, decodeAll],
    ] as const;
  });
  return {
    ...Object.fromEntries(streams),
    'send a rig and start a stream': () => createEncoder(decodeRig(encodeRig(rig))!),
  };
}

export const suite: Suite = {
  about: 'the cost of the codecs at ten times the bones',
  async run() {
    const clip = loadFixture('leaps');
    const [few, many] = [1, TIMES].map((copies) => worksFor(multiply(clip, copies)));
    const rows = Object.keys(few!).map((work) => {
      const times = fastestMicroseconds({ few: few![work]!, many: many![work]! }, 60);
      return {
        work,
        '72 bones, µs': times.few,
        '720 bones, µs': times.many,
        'per bone': times.many / TIMES / times.few,
      };
    });
    const measured = Math.max(...rows.map((row) => row['per bone']));
    return {
      tables: [
        {
          title: 'Ten times the bones',
          rows,
          note: 'The "leaps" fixture, alone and ten times in one rig. Best of 60.',
        },
      ],
      targets: [
        { name: 'the steepest cost a bone, at ten times the bones', unit: '×', measured, rule: '<=', limit: 1.5 },
      ],
    };
  },
};
