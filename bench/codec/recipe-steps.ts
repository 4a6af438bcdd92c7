import { Float16Array } from '@petamoriken/float16';
import { deflateSync } from 'fflate';
import type { Pose } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { mean } from '../statistics.js';
import { meanPacketBytes } from './stream-runs.js';

const KEYFRAME_INTERVAL = 30;
const STILL = 1e-4;

const deflatedBytes = ({ buffer, byteOffset, byteLength }: Float32Array | Float16Array): number =>
  deflateSync(new Uint8Array(buffer, byteOffset, byteLength)).length;

/** Half-float keyframes and float32 deltas against what the receiver holds, with rotations left as quaternions. */
function quaternionDeltaBytes({ frames }: PoseClip): number {
  let held: Pose;
  const sizes = frames.map((pose, tick) => {
    if (tick % KEYFRAME_INTERVAL === 0) {
      const halves = new Float16Array(pose);
      held = Float32Array.from(halves);
      return deflatedBytes(halves);
    }
    const deltas = pose.map((value, at) => (Math.abs(value - held[at]!) < STILL ? 0 : value - held[at]!));
    held = held.map((value, at) => value + deltas[at]!);
    return deflatedBytes(deltas);
  });
  return mean(sizes);
}

const eachPose =
  (size: (pose: Pose) => number) =>
  ({ frames }: PoseClip): number =>
    mean(frames.map(size));

/** The steps that lead from JSON to the two codecs. Each gives a clip's mean bytes an update. */
export const RECIPE_STEPS: Readonly<Record<string, (clip: PoseClip) => number>> = {
  JSON: eachPose((pose) => JSON.stringify([...pose]).length),
  'raw float32': eachPose((pose) => pose.byteLength),
  'raw, deflated': eachPose(deflatedBytes),
  'half floats, deflated': eachPose((pose) => deflatedBytes(new Float16Array(pose))),
  'half-float keyframes and float32 deltas, deflated': quaternionDeltaBytes,
  'the same with Euler angles: the delta codec': (clip) => meanPacketBytes(clip, { codec: 'delta' }),
  'the predictive codec': (clip) => meanPacketBytes(clip, {}),
};
