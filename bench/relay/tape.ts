import { createEncoder, type Pose } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import type { ClipTape } from './clip-tape.js';
import { MAX_ERROR } from './scenario.js';

/** All that one bot will send, encoded beforehand so that the bots leave the machine to the server. */
export interface Tape {
  readonly packets: readonly Uint8Array[];
  /** The fingerprint of the pose that a receiver rebuilds from each packet. */
  readonly fingerprints: Int32Array;
  /** Set for a bot that sends these in place of `packets`. Its poses are counted, but not compared. */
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
export function recordTape(clip: PoseClip, frames: number, fieldMetres: number, random: () => number): Tape {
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
