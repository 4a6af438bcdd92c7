import { type PoseClip, readPoseClip, readRecording, type Recording } from 'posewire/recording';
import { createReplay } from 'posewire/replay';
import { loadFixture } from '../../fixtures/index.js';
import { writePoseClips } from '../../src/recording/index.js';
import type { Suite } from '../suite.js';
import { fastestMicroseconds } from '../timing.js';

const SHORT_FRAMES = 900;
const SEEKS = 20;

/** A fixture played to and fro, so that it has no cut. */
function stretch(clip: PoseClip, frameCount: number): PoseClip {
  const last = clip.frames.length - 1;
  const frames = Array.from({ length: frameCount }, (_, at) => clip.frames[last - Math.abs((at % (2 * last)) - last)]!);
  return { ...clip, frames };
}

function seekAround(recording: Recording): void {
  const replay = createReplay(recording);
  for (let seek = 0; seek < SEEKS; seek++) {
    replay.seek(((seek * 0.618) % 1) * recording.durationMs);
    replay.update(0);
    for (const avatar of replay.avatars.values()) avatar.sample(0);
  }
}

function measure(clip: PoseClip, storage: 'lossless' | 'packets'): Record<string, number> {
  const coding = storage === 'lossless' ? storage : {};
  const file = writePoseClips([clip], coding);
  const recording = readRecording(file);
  const { length } = clip.frames;
  const times = fastestMicroseconds(
    {
      write: () => writePoseClips([clip], coding),
      open: () => readRecording(file),
      read: () => readPoseClip(file),
      seek: () => seekAround(recording),
    },
    3,
  );
  return {
    frames: length,
    'B/frame': file.length / length,
    'write µs/frame': times.write / length,
    'open µs/frame': times.open / length,
    'read µs/frame': times.read / length,
    'seek µs': times.seek / SEEKS,
  };
}

export const suite: Suite = {
  about: 'The size and cost of .pose files, at two lengths',
  async run({ progress }) {
    const fixture = loadFixture('leaps');
    const pairs = (['packets', 'lossless'] as const).map((storage) => {
      progress(storage);
      const [short, long] = [1, 10].map((times) => measure(stretch(fixture, times * SHORT_FRAMES), storage));
      return { storage, short: short!, long: long! };
    });
    const costs = ['write µs/frame', 'open µs/frame', 'read µs/frame'];
    return {
      tables: [
        {
          title: 'Recordings',
          rows: pairs.flatMap(({ storage, short, long }) => [short, long].map((row) => ({ storage, ...row }))),
          note: 'The 72-bone "leaps" fixture played to and fro at 30 Hz; packets are predictive, within 1 mm. Bytes are of the whole file. Opening checks every record, reading also decodes every pose, and a seek lands anywhere. Best of 3.',
        },
      ],
      targets: pairs.map(({ storage, short, long }) => ({
        name: `${storage}: the steepest cost a frame, at ten times the length`,
        unit: '×',
        measured: Math.max(...costs.map((cost) => long[cost]! / short[cost]!)),
        rule: '<=',
        limit: 1.5,
      })),
    };
  },
};
