import { type CodecName, defineRig, type Pose, type Rig } from 'posewire/codec';
import { createTrackEncoder, writeRecording } from '../../src/recording/index.js';

/** A three-bone arm with one weight. */
export const ARM: Rig = defineRig({
  names: ['shoulder', 'elbow', 'wrist'],
  parents: [-1, 0, 1],
  rest: [0, 1.5, 0, 0, 0, 0, 1, 0.25, 0, 0, 0, 0, 0, 1, 0.25, 0, 0, 0, 0, 0, 1],
  weights: ['grip'],
});

/** The arm, walking along x at a metre a second and waving. It uses only arithmetic that every engine does alike. */
export function armPose(seconds: number): Pose {
  const pose = ARM.rest.slice();
  const wave = Math.abs((seconds % 2) - 1) - 0.5;
  pose[0] = seconds;
  pose.set([0, 0, wave, Math.sqrt(1 - wave * wave)], 10);
  pose[ARM.weightOffset] = wave + 0.5;
  return pose;
}

/** A file with every kind of record: an avatar that does all that one can, and a lossless one beside it. */
export function writeSampleRoom(codec: CodecName): Uint8Array<ArrayBuffer> {
  return writeRecording((writer) => {
    const start = { peer: 'p1', rig: ARM, startMs: 5000 };
    const ada = writer.addTrack({ ...start, id: 'a', meta: { name: 'Åda' }, storage: 'packets' });
    const prop = writer.addTrack({ ...start, id: 'b', meta: {}, storage: 'lossless', rate: 10 });
    prop.frames([0, 0.1, 0.2, 0.3].map(armPose));
    const encode = createTrackEncoder(ARM, { codec });
    const parents = [null, null, { anchor: 'lift' }, { avatar: 'b', bone: 2 }, null, null];
    parents.forEach((parent, frame) => {
      ada.packet({ timeMs: 5000 + 100 * frame, parent, teleported: frame === 5, ...encode(armPose(frame / 10)) });
    });
    ada.meta(5200, { name: 'Ada' });
    ada.event(5250, 'wave', { to: 'b' });
    prop.leave(5400);
    writer.end(5600);
  });
}
