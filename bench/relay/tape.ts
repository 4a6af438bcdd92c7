import { createEncoder, type Pose, type Rig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { loadFixtures } from '../../fixtures/index.js';
import { createRandom } from '../../src/base/index.js';
import { type ClipTape, loadClipTapes } from './clip-tape.js';
import { MAX_ERROR, RATE, type Scenario } from './scenario.js';

/** All that one bot will send, encoded beforehand so that the bots leave the machine to the server. */
export interface Tape {
  readonly packets: readonly Uint8Array[];
  /** The fingerprint of the pose that a receiver rebuilds from each packet. */
  readonly fingerprints: Int32Array;
  /** Set for a bot that sends these in place of `packets`. */
  readonly clips?: ClipTape;
  /** When each packet was sent, for as many as have been. */
  readonly sentAtMs: number[];
  /** Writes the pose that a packet was made from into `out`. */
  source(frame: number, out: Pose): Pose;
}

/** A hash of a pose's exact bits. */
export function fingerprint(pose: Pose): number {
  const words = new Int32Array(pose.buffer, pose.byteOffset, pose.length);
  let hash = 0;
  for (let i = 0; i < words.length; i++) hash = Math.imul(hash ^ (hash >>> 15) ^ words[i]!, 0x9e3779b1);
  return hash;
}

/** `frames` of a clip, from a random moment and at a random place. At either end the clip turns round, so it never jumps. */
function recordTape(clip: PoseClip, frames: number, fieldMetres: number, random: () => number): Tape {
  const last = clip.frames.length - 1;
  const start = Math.floor(random() * last);
  const [x, z] = [(random() - 0.5) * fieldMetres, (random() - 0.5) * fieldMetres];
  const source = (frame: number, out: Pose): Pose => {
    out.set(clip.frames[last - Math.abs(((start + frame) % (2 * last)) - last)]!);
    out[0]! += x;
    out[2]! += z;
    return out;
  };
  const encoder = createEncoder(clip.rig, { maxError: MAX_ERROR });
  const pose = new Float32Array(clip.rig.poseLength);
  const fingerprints = new Int32Array(frames);
  const packets = Array.from({ length: frames }, (_, frame) => {
    const packet = encoder.encode(source(frame, pose));
    encoder.restore(pose);
    fingerprints[frame] = fingerprint(pose);
    return packet;
  });
  return { packets, fingerprints, sentAtMs: [], source };
}

/** A tape for each of a scenario's players, and how many frames they have. The floor's are empty. */
export async function prepareTapes(scenario: Scenario): Promise<{ rig: Rig; tapes: Tape[]; frames: number }> {
  const { players, warmUpSeconds, seconds, fieldMetres, traffic } = scenario;
  const clips = loadFixtures();
  const random = createRandom(1);
  const frames = (warmUpSeconds + seconds + 1) * RATE;
  const clipTapes = scenario.clipTapes && !traffic ? await loadClipTapes(scenario, frames) : undefined;
  const tapes = Array.from({ length: players }, (_, i) => ({
    ...recordTape(clips[i % clips.length]!, clipTapes || traffic ? 0 : frames, fieldMetres, random),
    clips: clipTapes?.[i],
  }));
  return { rig: clips[0]!.rig, tapes, frames };
}
